/* What carries out a plan. The hub starts, signals and ends steps only through this table, and
 * hears of them through the NODE_ messages that a back end gives to dispatch.h. */
#ifndef HUB_BACKEND_BACKEND_H
#define HUB_BACKEND_BACKEND_H

#include "launcher/hub/step.h"

struct backend {
    const char *name;
    /* Every node of the step must come to NODE_DONE or be lost, whatever goes wrong. */
    void (*launch)(struct step *step);
    void (*signal)(struct step *step, const struct signal_order *order);
    /* Any other STEP_ message, for some of its nodes. The agents are in ascending order. */
    void (*send)(struct step *step, const uint32_t agents[], size_t count,
                 const struct message *message);
    /* May be NULL. Sees a node's message first, and returns whether to keep it from the hub. */
    bool (*intercept)(struct step_node *node, const struct message *message);
    /* The hub is about to forget a step that was launched. */
    void (*end)(struct step *step);
};

/* pxrun's own: a step server on each node. */
extern const struct backend agents_backend;
/* The same, but the ranks are in a step of Slurm's. */
extern const struct backend srun_backend;

/* Sets the back end of a command's own step, or says why none can run it. */
bool backend_choose(struct step *step, struct error *error);
/* Has the last word once the step has its plan, and tells the user who asked. Fails if the back
 * end cannot carry out that plan. */
bool backend_settle(struct step *step, struct error *error);

#endif
