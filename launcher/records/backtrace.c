#include "launcher/records/backtrace.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LIST_WIDTH = 200, MAX_THREADS_SHOWN = 10 };

static int compare_stacks(const struct rank_report *a, const struct rank_report *b,
                          const void *context)
{
    (void)context;
    if (a->is_further_thread != b->is_further_thread)
        return a->is_further_thread - b->is_further_thread;
    const int order = strcmp(a->text, b->text);
    if (order != 0 || *a->text)
        return order;
    return (int)a->state - (int)b->state;
}

/* A rank is in a group once for each of its workers. */
static size_t count_ranks(const struct rank_group *group)
{
    size_t count = 1;
    for (size_t i = 1; i < group->count; i++)
        count += group->ranks[i]->report.rank != group->ranks[i - 1]->report.rank ||
                 group->ranks[i]->step != group->ranks[i - 1]->step;
    return count;
}

static void add_numbers(struct buffer *name, const char *noun, const struct rank_group *group,
                        enum number_kind which)
{
    char *list = rank_group_numbers(group, which, LIST_WIDTH);
    buffer_printf(name, "%s%s %s", noun, strpbrk(list, ",-") ? "s" : "", list);
    free(list);
}

/* "ranks 0-3 (4) on n[1-2]", or "spawned rank 1 of step 1000001 on n2". The caller frees it. */
static char *name_group(const struct reports *reports, const struct rank_group *group)
{
    const struct reported_rank *first = group->ranks[0];
    struct buffer name = {0};
    add_numbers(&name, first->is_spawned ? "spawned rank" : "rank", group, NUMBER_OF_RANK);
    if (first->line)
        add_numbers(&name, " of line", group, NUMBER_OF_LINE);
    else if (reports->has_several_steps)
        add_numbers(&name, " of step", group, NUMBER_OF_STEP);
    if (count_ranks(group) > 1)
        buffer_printf(&name, " (%zu)", count_ranks(group));
    char *nodes = rank_group_nodes(group, LIST_WIDTH);
    buffer_printf(&name, " on %s", nodes);
    free(nodes);
    return buffer_take(&name);
}

static void print_stack(FILE *out, const char *name, const struct rank_group *group)
{
    const struct rank_report *first = &group->ranks[0]->report;
    if (!*first->text) {
        fprintf(out, "%s: %s\n", name, first->state == RANK_STARTING ? "not started" : "ended");
        return;
    }
    fprintf(out, "%s%s, ", first->is_further_thread ? "a thread of " : "", name);
    if (group->count > count_ranks(group))
        fprintf(out, "%zu processes, ", group->count);
    fprintf(out, "%s %u:\n", group->count == 1 ? "process" : "the first is process", first->pid);
    struct strings frames = {0};
    strings_split(&frames, first->text, "\n");
    for (size_t i = 0; i < frames.count; i++)
        fprintf(out, "    %s\n", frames.items[i]);
    strings_free(&frames);
}

/* Libraries keep the same threads in every process. One that most processes lack is of interest. */
static void print_odd_threads(FILE *out, const struct reports *reports,
                              const struct rank_groups *all, size_t process_count)
{
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct rank_group *group = &all->groups[i];
        const bool is_odd = process_count == 1 || 2 * group->count <= process_count;
        if (!group->ranks[0]->report.is_further_thread || !is_odd || ++count > MAX_THREADS_SHOWN)
            continue;
        char *name = name_group(reports, group);
        fputs("\n", out);
        print_stack(out, name, group);
        free(name);
    }
    if (count > MAX_THREADS_SHOWN)
        fprintf(out, "\nand %zu more kinds of thread\n", count - MAX_THREADS_SHOWN);
}

bool backtrace_print(FILE *out, FILE *problems, const struct reports *reports)
{
    struct rank_groups all = rank_groups_create(reports, compare_stacks, NULL);
    size_t printed = 0, process_count = 0;
    bool is_whole = true;
    for (size_t i = 0; i < all.count; i++) {
        const struct rank_group *group = &all.groups[i];
        const struct rank_report *first = &group->ranks[0]->report;
        if (first->is_further_thread)
            continue;
        char *name = name_group(reports, group);
        if (first->has_problem) {
            is_whole = false;
            fprintf(problems, "pxrun: no stack of %s: %s\n", name, first->text);
        } else {
            fputs(printed++ > 0 ? "\n" : "", out);
            print_stack(out, name, group);
            process_count += *first->text ? group->count : 0;
        }
        free(name);
    }
    print_odd_threads(out, reports, &all, process_count);
    rank_groups_free(&all);
    return is_whole;
}

const struct reported_rank *backtrace_odd_rank(const struct reports *reports)
{
    struct rank_groups all = rank_groups_create(reports, compare_stacks, NULL);
    const struct rank_group *rarest[2] = {NULL, NULL};
    for (size_t i = 0; i < all.count && !rarest[1]; i++)
        if (!all.groups[i].ranks[0]->report.is_further_thread)
            rarest[rarest[0] != NULL] = &all.groups[i];
    const bool stands_out = rarest[1] && rarest[0]->count < rarest[1]->count;
    const struct reported_rank *odd = stands_out ? rarest[0]->ranks[0] : NULL;
    rank_groups_free(&all);
    return odd;
}
