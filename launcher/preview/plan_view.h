/* A plan as people see it: kinds of node, each shown by its first. */
#ifndef PREVIEW_PLAN_VIEW_H
#define PREVIEW_PLAN_VIEW_H

#include "placement/plan.h"

#include <stdio.h>

/* The nodes that share one layout. */
struct kind {
    const struct layout *layout;
    const struct node *first;
    uint32_t *ranks;       /* of the first's slots */
    struct strings others; /* the names of the rest */
};

struct view {
    const struct plan *plan;
    struct kind *kinds; /* one for each layout */
    size_t shown_count; /* the rest would not fit a screen or two */
    bool abridged, coloured;
};

/* `complete` shows everything, however long. */
void view_init(struct view *view, const struct plan *plan, const struct allocation *allocation,
               bool complete, bool coloured);
void view_free(struct view *view);

/* Each prints whole lines, or nothing if it has nothing to say. */
void print_totals(FILE *out, const struct view *view);
void print_other_nodes(FILE *out, const struct kind *kind);
void print_kinds_not_shown(FILE *out, const struct view *view);

/* The three forms of --dry-run. */
void print_table(FILE *out, const struct view *view);
void print_map(FILE *out, const struct view *view);
void print_json(FILE *out, const struct plan *plan, const struct allocation *allocation);

/* Of one slot, as ranges. The caller frees the text. */
char *slot_cores(const struct slot *slot, const struct machine *machine);
char *slot_domains(const struct slot *slot, const struct machine *machine);
/* In the task's order, with commas between them. */
char *slot_gpus(const struct slot *slot);

#endif
