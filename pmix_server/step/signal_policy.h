/* What a signal means for a step's tasks on one node. This is a function from events and their
 * times to actions: it has no clock, and signals nobody. */
#ifndef STEP_SIGNAL_POLICY_H
#define STEP_SIGNAL_POLICY_H

#include "wire/proto/node_messages.h"

enum signal_way {
    SIGNAL_BY_ORDER,  /* from the hub */
    SIGNAL_AT_AGENT,  /* the agent got it */
    SIGNAL_AT_SERVER, /* the step server got it, and so did the tasks */
    SIGNAL_DEADLINE,  /* no signal: the time of signal_policy_deadline has come */
};

struct signal_event {
    enum signal_way way;
    double now;
    struct signal_order order; /* only the number, unless it is by order */
    bool tasks_have_started;
};

enum signal_action_kind {
    SIGNAL_GROUPS,     /* send `number` to each task's process group */
    SIGNAL_TASKS,      /* to the tasks' own processes, as Slurm would */
    SIGNAL_ASKS_END,   /* the tasks' deaths are pxrun's doing from now on */
    SIGNAL_FORCES_END, /* kill whatever lives */
    SIGNAL_ENDS_JOB,   /* Slurm is ending the job */
};

struct signal_action {
    enum signal_action_kind kind;
    int number;
};

/* `kill_wait` is the site's. */
struct signal_policy *signal_policy_create(bool in_slurm_step, uint32_t kill_wait);
void signal_policy_destroy(struct signal_policy *policy);

void signal_policy_apply(struct signal_policy *policy, const struct signal_event *event);
/* Takes the oldest action that is due. Returns false if there is none. */
bool signal_policy_next_action(struct signal_policy *policy, struct signal_action *action);
/* INFINITY for never. */
double signal_policy_deadline(const struct signal_policy *policy);

#endif
