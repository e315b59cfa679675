/* What carries out a plan. The hub starts, signals and ends steps only through this table. A back
 * end never calls the hub: what it has to tell, beside the nodes' own messages, is a queued event.
 */
#ifndef HUB_BACKEND_BACKEND_H
#define HUB_BACKEND_BACKEND_H

#include "launcher/hub/step.h"

enum backend_event_kind {
    BACKEND_NOTE,         /* `text`, of the kind `note` */
    BACKEND_OUTPUT,       /* `text` is a line for the command's standard output */
    BACKEND_OUTPUT_LOST,  /* `text` says why */
    BACKEND_FAULT,        /* likewise; it does not count if the step is being ended anyway */
    BACKEND_CANCELLED,    /* Slurm has ended the step */
    BACKEND_NODE_VACATED, /* `node` has no tasks any more */
    BACKEND_NODE_DONE,
};

struct backend_event {
    enum backend_event_kind kind;
    uint32_t step; /* its id, as it may be gone by the time of the review */
    size_t node;   /* among the step's */
    enum note_kind note;
    char *text; /* the event's own; may be NULL */
};

static inline void backend_queue(const struct step *step, struct backend_event event)
{
    event.step = step->info.id;
    buffer_append(&step->hub->backend_events, &event, sizeof event);
    hub_review(step->hub);
}

struct backend {
    const char *name;
    /* Every node of the step must come to NODE_DONE or be lost, whatever goes wrong. */
    void (*launch)(struct step *step);
    void (*signal)(struct step *step, const struct signal_order *order);
    /* May be NULL. Sees a node's message first, and returns whether to keep it from the hub. */
    bool (*intercept)(struct step_node *node, const struct message *message);
    /* The hub is about to forget a step that was launched. */
    void (*end)(struct step *step);
};

/* pxrun's own: a step server on each node. */
extern const struct backend agents_backend;
/* The same, but the ranks are in a step of Slurm's. */
extern const struct backend srun_backend;

#endif
