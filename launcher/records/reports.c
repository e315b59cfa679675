#include "launcher/records/reports.h"

#include "common/buffer.h"
#include "common/hostlist.h"
#include "common/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *keep_text(struct reports *reports, const char *text)
{
    char *copy = xstrdup(text);
    for (char *next = copy; *next; next++)
        if (iscntrl((unsigned char)*next) && *next != '\n')
            *next = '?';
    strings_adopt(&reports->texts, copy);
    return copy;
}

void reports_add(struct reports *reports, const struct node_inspection *node)
{
    reports->has_several_steps |= reports->count > 0 && reports->step != node->step;
    reports->step = reports->count > 0 ? MIN(reports->step, node->step) : node->step;
    reports->ranks =
        xreallocarray(reports->ranks, reports->count + node->rank_count, sizeof *reports->ranks);
    const char *name = keep_text(reports, node->node), *text = "";
    for (size_t i = 0; i < node->rank_count; i++) {
        struct reported_rank *rank = &reports->ranks[reports->count++];
        *rank =
            (struct reported_rank){node->ranks[i], name, node->step, node->line, node->is_spawned};
        if (!rank->report.same_text)
            text = keep_text(reports, rank->report.text);
        rank->report.text = text;
    }
}

void reports_free(struct reports *reports)
{
    free(reports->ranks);
    strings_free(&reports->texts);
}

static int compare_ranks(const struct reported_rank *a, const struct reported_rank *b)
{
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    if (a->report.rank == b->report.rank)
        return (a->report.pid > b->report.pid) - (a->report.pid < b->report.pid);
    return (a->report.rank > b->report.rank) - (a->report.rank < b->report.rank);
}

static int order_by_rank(const void *a, const void *b)
{
    return compare_ranks(a, b);
}

void reports_sort(struct reports *reports)
{
    if (reports->count > 0)
        qsort(reports->ranks, reports->count, sizeof *reports->ranks, order_by_rank);
}

struct likeness {
    rank_comparison *compare;
    const void *context;
};

static int compare_likeness(const struct reported_rank *a, const struct reported_rank *b,
                            const struct likeness *likeness)
{
    if (a->is_spawned != b->is_spawned)
        return a->is_spawned - b->is_spawned;
    return likeness->compare(&a->report, &b->report, likeness->context);
}

static int order_by_likeness(const void *left, const void *right, void *context)
{
    const struct reported_rank *a = *(const struct reported_rank *const *)left;
    const struct reported_rank *b = *(const struct reported_rank *const *)right;
    const int order = compare_likeness(a, b, context);
    return order ? order : compare_ranks(a, b);
}

static int order_by_rarity(const void *left, const void *right)
{
    const struct rank_group *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return compare_ranks(a->ranks[0], b->ranks[0]);
}

struct rank_groups rank_groups_create(const struct reports *reports, rank_comparison *compare,
                                      const void *context)
{
    const size_t pointer_size = sizeof(const struct reported_rank *);
    struct rank_groups all = {.groups = xcalloc(reports->count, sizeof *all.groups),
                              .sorted = xcalloc(reports->count, pointer_size)};
    for (size_t i = 0; i < reports->count; i++)
        all.sorted[i] = &reports->ranks[i];
    struct likeness likeness = {compare, context};
    qsort_r(all.sorted, reports->count, pointer_size, order_by_likeness, &likeness);

    for (size_t i = 0; i < reports->count; i++) {
        if (i == 0 || compare_likeness(all.sorted[i - 1], all.sorted[i], &likeness) != 0)
            all.groups[all.count++].ranks = &all.sorted[i];
        all.groups[all.count - 1].count++;
    }
    qsort(all.groups, all.count, sizeof *all.groups, order_by_rarity);
    return all;
}

void rank_groups_free(struct rank_groups *groups)
{
    free(groups->groups);
    free(groups->sorted);
}

/* Cuts after a comma, so that no number is left looking like a smaller one. */
static char *cut_short(char *list, size_t width)
{
    static const char rest[] = "...";
    if (strlen(list) <= width)
        return list;
    const char *comma = memrchr(list, ',', width - strlen(rest));
    const size_t kept = comma ? (size_t)(comma + 1 - list) : width - strlen(rest);
    memcpy(list + kept, rest, sizeof rest);
    return list;
}

static int order_by_value(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

char *rank_group_numbers(const struct rank_group *group, enum number_kind which, size_t width)
{
    uint64_t *numbers = xcalloc(group->count, sizeof *numbers);
    for (size_t i = 0; i < group->count; i++) {
        const struct reported_rank *rank = group->ranks[i];
        const uint64_t its[] = {[NUMBER_OF_RANK] = rank->report.rank,
                                [NUMBER_OF_STEP] = rank->step,
                                [NUMBER_OF_LINE] = rank->line};
        numbers[i] = its[which];
    }
    qsort(numbers, group->count, sizeof *numbers, order_by_value);

    struct buffer list = {0};
    for (size_t next = 0; next < group->count && list.length <= width;) {
        const uint64_t first = numbers[next++];
        uint64_t last = first;
        for (; next < group->count && numbers[next] <= last + 1; next++)
            last = numbers[next];
        buffer_printf(&list, "%s%" PRIu64, list.length > 0 ? "," : "", first);
        if (last > first)
            buffer_printf(&list, "-%" PRIu64, last);
    }
    free(numbers);
    return cut_short(buffer_take(&list), width);
}

static int order_by_name(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

char *rank_group_nodes(const struct rank_group *group, size_t width)
{
    const char **names = xcalloc(group->count, sizeof *names);
    for (size_t i = 0; i < group->count; i++)
        names[i] = group->ranks[i]->node;
    qsort(names, group->count, sizeof *names, order_by_name);
    struct strings distinct = {0};
    for (size_t i = 0; i < group->count; i++)
        if (i == 0 || strcmp(names[i - 1], names[i]) != 0)
            strings_add(&distinct, names[i]);
    char *list = hostlist_fold(&distinct);
    strings_free(&distinct);
    free(names);
    return cut_short(list, width);
}
