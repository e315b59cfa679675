/* What the nodes have answered about the ranks of some steps, and the sets of ranks that are shown
 * as one.
 */
#ifndef RECORDS_REPORTS_H
#define RECORDS_REPORTS_H

#include "common/strings.h"
#include "wire/proto/inspect_messages.h"

struct reported_rank {
    struct rank_report report; /* its text is filled in, and printable but for newlines */
    const char *node;
    uint64_t step, line; /* the line is 0 outside a list */
    bool is_spawned;
};

/* A zeroed one is empty. */
struct reports {
    uint64_t step; /* the lowest */
    bool has_several_steps;
    size_t count;
    struct reported_rank *ranks;
    struct strings texts; /* those that the ranks point to */
};

void reports_add(struct reports *reports, const struct node_inspection *node);
void reports_free(struct reports *reports);
void reports_sort(struct reports *reports);

/* Ranks that are alike, in ascending order of steps and then of ranks. All or none are spawned. */
struct rank_group {
    size_t count;
    const struct reported_rank **ranks;
};

/* Puts together the ranks that `compare` finds equal, the smallest group first. */
struct rank_groups {
    size_t count;
    struct rank_group *groups;
    const struct reported_rank **sorted;
};
typedef int rank_comparison(const struct rank_report *a, const struct rank_report *b,
                            const void *context);
struct rank_groups rank_groups_create(const struct reports *reports, rank_comparison *compare,
                                      const void *context);
void rank_groups_free(struct rank_groups *groups);

/* "0-3,8" and "n[1-2]", cut short with "..." to at most `width` bytes. The caller frees them. */
enum number_kind { NUMBER_OF_RANK, NUMBER_OF_STEP, NUMBER_OF_LINE };
char *rank_group_numbers(const struct rank_group *group, enum number_kind which, size_t width);
char *rank_group_nodes(const struct rank_group *group, size_t width);

#endif
