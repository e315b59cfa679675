#include "launcher/hub/failures.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_KINDS = 5, LONGEST_RANK_LIST = 100 };

/* The tasks that failed in the same way. */
struct kind {
    char *how;
    bool spawned;
    uint32_t first_rank;
    const char *first_node;
    hwloc_bitmap_t other_ranks;
    struct strings tail; /* lines about the first rank's standard error */
};

struct failures {
    size_t kind_count;
    struct kind kinds[MAX_KINDS];
    size_t unlisted;
    size_t killed;
};

struct failures *failures_create(void)
{
    return xcalloc(1, sizeof(struct failures));
}

void failures_destroy(struct failures *failures)
{
    for (size_t i = 0; failures && i < failures->kind_count; i++) {
        free(failures->kinds[i].how);
        strings_free(&failures->kinds[i].tail);
        hwloc_bitmap_free(failures->kinds[i].other_ranks);
    }
    free(failures);
}

static char *describe_failure(const struct task_end *end)
{
    if (*end->start_failure)
        return xasprintf("failed to start (%s)", end->start_failure);
    char *how = describe_end(end->wait_status);
    if (!*end->cause)
        return how;
    char *with_cause = xasprintf("%s: %s", how, end->cause);
    free(how);
    return with_cause;
}

void failures_add(struct failures *failures, const struct task_end *end, const char *node,
                  bool spawned)
{
    if (end->killed_by_pxrun) {
        failures->killed++;
        return;
    }
    char *how = describe_failure(end);
    struct kind *kind = failures->kinds;
    const struct kind *end_of_kinds = failures->kinds + failures->kind_count;
    while (kind < end_of_kinds && (kind->spawned != spawned || strcmp(kind->how, how) != 0))
        kind++;
    if (kind < end_of_kinds) {
        hwloc_bitmap_set(kind->other_ranks, end->rank);
    } else if (failures->kind_count < MAX_KINDS) {
        failures->kinds[failures->kind_count++] =
            (struct kind){how, spawned, end->rank, node, must(hwloc_bitmap_alloc()), {0}};
        return;
    } else {
        failures->unlisted++;
    }
    free(how);
}

void failures_take_tail(struct failures *failures, const struct error_tail *tail, bool spawned)
{
    struct kind *first = failures->kinds;
    if (failures->kind_count == 0 || first->first_rank != tail->rank || first->spawned != spawned)
        return;
    if (*tail->file)
        strings_adopt(&first->tail,
                      xasprintf("the standard error of rank %u is in %s%s", tail->rank, tail->file,
                                *tail->lines ? ", and ends with:" : ""));
    else if (*tail->lines)
        strings_adopt(&first->tail, xasprintf("rank %u last wrote:", tail->rank));
    struct strings lines = {0};
    strings_split(&lines, tail->lines, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        strings_adopt(&first->tail, xasprintf("| %s", lines.items[i]));
    for (size_t i = 0; i < first->tail.count; i++)
        make_printable(first->tail.items[i]);
    strings_free(&lines);
}

bool failures_are_several(const struct failures *failures)
{
    return failures->kind_count > 1 ||
           (failures->kind_count == 1 && !hwloc_bitmap_iszero(failures->kinds[0].other_ranks));
}

const char *failures_first_node(const struct failures *failures)
{
    return failures->kind_count > 0 ? failures->kinds[0].first_node : NULL;
}

void failures_blame_latest(struct failures *failures)
{
    if (failures->kind_count == 0)
        return;
    const struct kind latest = failures->kinds[failures->kind_count - 1];
    memmove(failures->kinds + 1, failures->kinds, (failures->kind_count - 1) * sizeof latest);
    failures->kinds[0] = latest;
}

char *describe_ranks(hwloc_const_bitmap_t ranks)
{
    char list[LONGEST_RANK_LIST];
    const int count = hwloc_bitmap_weight(ranks);
    if (hwloc_bitmap_list_snprintf(list, sizeof list, ranks) < (int)sizeof list)
        return xasprintf("%s %s", count == 1 ? "rank" : "ranks", list);
    return xasprintf("ranks %.*s,... (%d in all)", (int)(strrchr(list, ',') - list), list, count);
}

static char *describe_kind(const struct kind *kind)
{
    struct buffer line = {0};
    const bool alone = hwloc_bitmap_iszero(kind->other_ranks);
    buffer_printf(&line, "%srank %u on %s %s", kind->spawned ? "spawned " : "", kind->first_rank,
                  kind->first_node, kind->how);
    if (!alone) {
        char *others = describe_ranks(kind->other_ranks);
        buffer_printf(&line, "; likewise %s", others);
        free(others);
    }
    return buffer_take(&line);
}

char *failures_report_first(const struct failures *failures)
{
    char *failure = describe_kind(failures->kinds);
    char *text = xasprintf("%s; the other tasks go on (-K ends them)", failure);
    free(failure);
    return text;
}

void failures_summarize(const struct failures *failures, const char *consequence,
                        struct strings *lines)
{
    for (size_t i = 0; i < failures->kind_count; i++) {
        const struct kind *kind = &failures->kinds[i];
        strings_adopt(lines, describe_kind(kind));
        if (i == 0)
            strings_add_all(lines, kind->tail.items);
    }
    if (failures->unlisted > 0)
        strings_adopt(lines, xasprintf("%zu more failed in other ways", failures->unlisted));
    if (failures->killed > 0 && consequence)
        strings_adopt(lines, xasprintf("killed the %zu remaining task%s, because %s",
                                       failures->killed, plural(failures->killed), consequence));
}
