/* A plan as people see it: groups of equal nodes, each shown by its first. */
#ifndef PREVIEW_PLAN_VIEW_H
#define PREVIEW_PLAN_VIEW_H

#include "placement/plan.h"

#include <stdio.h>

/* The nodes that share one layout. */
struct node_group {
    const struct layout *layout;
    const struct node *first;
    uint32_t *ranks;       /* of the first's slots */
    struct strings others; /* the names of the rest */
};

struct plan_view {
    const struct plan *plan;
    struct node_group *groups; /* one for each layout */
    size_t shown_count;        /* the rest would not fit a screen or two */
    bool has_components;
    bool abridged, coloured;
};

/* `complete` shows everything, however long. */
void plan_view_init(struct plan_view *view, const struct plan *plan,
                    const struct allocation *allocation, bool complete, bool coloured);
void plan_view_free(struct plan_view *view);

/* Each prints whole lines, or nothing if it has nothing to say. */
void print_totals(FILE *out, const struct plan_view *view);
void print_other_nodes(FILE *out, const struct node_group *group);
void print_groups_not_shown(FILE *out, const struct plan_view *view);

/* The three forms of --dry-run. */
void print_table(FILE *out, const struct plan_view *view);
void print_map(FILE *out, const struct plan_view *view);
void print_json(FILE *out, const struct plan *plan, const struct allocation *allocation);

/* Of one slot, as ranges. The caller frees the text. */
char *slot_cores(const struct slot *slot, const struct machine *machine);
char *slot_domains(const struct slot *slot, const struct machine *machine);
/* In the task's order, with commas between them. */
char *slot_gpus(const struct slot *slot);
/* The names of the nearest NICs, each between two of `quote`, with commas between them. */
char *slot_nics(const struct slot *slot, const struct machine *machine, const char *quote);

#endif
