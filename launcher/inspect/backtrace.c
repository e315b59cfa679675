#include "launcher/inspect/backtrace.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LIST_WIDTH = 200 };

static int compare_stacks(const struct rank_report *a, const struct rank_report *b,
                          const void *context)
{
    (void)context;
    const int order = strcmp(a->text, b->text);
    if (order != 0 || *a->text)
        return order;
    return (int)a->state - (int)b->state;
}

/* "ranks 0-3 on n[1-2]". The caller frees it. */
static char *name_group(const struct rank_group *group)
{
    char *ranks = rank_group_ranks(group, LIST_WIDTH), *nodes = rank_group_nodes(group, LIST_WIDTH);
    char *name = group->count == 1 ? xasprintf("rank %s on %s", ranks, nodes)
                                   : xasprintf("ranks %s (%zu) on %s", ranks, group->count, nodes);
    free(ranks);
    free(nodes);
    return name;
}

static void print_stack(FILE *out, const char *name, const struct rank_group *group)
{
    const struct rank_report *first = &group->ranks[0]->report;
    if (!*first->text) {
        fprintf(out, "%s: %s\n", name, first->state == RANK_STARTING ? "not started" : "ended");
        return;
    }
    fprintf(out, "%s, %s %u:\n", name, group->count == 1 ? "process" : "the first is process",
            first->pid);
    struct strings frames = {0};
    strings_split(&frames, first->text, "\n");
    for (size_t i = 0; i < frames.count; i++)
        fprintf(out, "    %s\n", frames.items[i]);
    strings_free(&frames);
}

bool backtrace_print(FILE *out, FILE *problems, const struct reports *reports)
{
    struct rank_groups all = rank_groups_create(reports, compare_stacks, NULL);
    size_t printed = 0;
    for (size_t i = 0; i < all.count; i++) {
        const struct rank_group *group = &all.groups[i];
        const struct rank_report *first = &group->ranks[0]->report;
        char *name = name_group(group);
        if (first->has_problem) {
            fprintf(problems, "pxrun: no stack of %s: %s\n", name, first->text);
        } else {
            fputs(printed++ > 0 ? "\n" : "", out);
            print_stack(out, name, group);
        }
        free(name);
    }
    const bool is_whole = printed == all.count;
    rank_groups_free(&all);
    return is_whole;
}
