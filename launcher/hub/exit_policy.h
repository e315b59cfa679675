/* When a command's tasks must be cut short, and with what status it ends. This is a function
 * from a state and an event to actions: it has no clock, and sends nothing. The hub decides it,
 * so that it holds while the client is stopped or blocked. */
#ifndef HUB_EXIT_POLICY_H
#define HUB_EXIT_POLICY_H

#include "wire/proto/message.h"

/* The states only advance, though they may skip. */
enum exit_state {
    EXIT_WAITING,  /* no task has been launched */
    EXIT_RUNNING,  /* and nothing is being done about them */
    EXIT_ABORTING, /* a rank has aborted; SIGKILL follows in a moment */
    EXIT_ENDING,   /* the tasks have been asked to end, by pxrun or by Slurm */
    EXIT_KILLING,  /* SIGKILL is on its way */
    EXIT_OVER,     /* there is nothing more to wait for */
};

/* What the policy keeps of each of a command's steps: its own, and any that ranks spawned. The
 * caller sets the first three. */
struct exit_step {
    uint32_t id;
    uint32_t parent_id;  /* 0 unless it was spawned */
    bool is_interactive; /* --pty: the shell must outlive the MPI programs that fail in it */
    bool joined_mpi;
    bool has_early_exit;
    struct early_exit {
        uint32_t rank;
        const char *node;
        int wait_status;
        enum mpi_state mpi;
        bool under_wrapper; /* only its MPI process is gone */
    } early_exit;           /* the worst end of a rank that had not finalized */
};

enum exit_event_kind {
    EVENT_MUST_WAIT,   /* the step does not fit now */
    EVENT_LAUNCHED,    /* `step` has `count` tasks */
    EVENT_JOINED,      /* a rank of `step` uses MPI */
    EVENT_TASK_ENDED,  /* `end`, of `step` on `node` */
    EVENT_UNWANTED,    /* `count` tasks of a failed spawn have ended */
    EVENT_RANK_LOST,   /* `rank` of `step` on `node` has died under a wrapper */
    EVENT_RANK_ABSENT, /* or has ended, and now misses a further MPI program */
    EVENT_ABORT,       /* `abort`, of `step` on `node` */
    EVENT_PEER_FAILED, /* the step that `text` names, to which MPI had connected this one */
    EVENT_OUTPUT_LOST, /* `text` says where and why */
    EVENT_ERROR_TAIL,  /* `tail`, of a task of `step` that has failed */
    EVENT_HUNG,        /* `node` is that of the odd `rank`, or NULL */
    EVENT_FAULT,       /* likewise: it cannot go on, and fails with `status` */
    EVENT_NODE_LOST,   /* likewise, but the fault is a node's */
    EVENT_SHARE_LOST,  /* a line has lost a node on which only its inner steps may still run */
    EVENT_SIGNALLED,   /* the tasks get `signal`, and pxrun ends nothing because of it */
    EVENT_END,         /* the user wants it ended, with `signal` */
    EVENT_JOB_ENDING,  /* Slurm is ending the tasks, and kills them in `count` seconds */
    EVENT_DEADLINE,    /* the time of exit_policy_deadline has come */
};

struct exit_event {
    enum exit_event_kind kind;
    double now; /* on a clock that stands while the job is suspended */
    struct exit_step *step;
    const char *node; /* must outlive the policy */
    const char *text;
    size_t count;
    uint32_t rank;
    int status;
    const struct task_end *end;
    const struct rank_abort *abort;
    const struct error_tail *tail;
    struct signal_order signal;
    /* For EVENT_DEADLINE. `text` then says what the step waits for, in the queue or on nodes. */
    bool parent_waits; /* the step of exit_policy_awaited_parent is looking up a name */
};

struct exit_actions {
    bool sends_signal; /* to all of the command's tasks */
    struct signal_order signal;
    bool gives_up;    /* end the command now: it has no tasks, or they cannot be reached */
    bool fails_peers; /* MPI jobs that are connected to it would wait for ever */
    char *message;    /* for the user, to be freed; may be NULL */
};

/* The policy has nothing NOT_GIVEN. Nodes get `node_timeout` seconds to obey SIGKILL. */
struct exit_policy *exit_policy_create(const struct policy *policy, uint32_t node_timeout);
void exit_policy_destroy(struct exit_policy *exit);

struct exit_actions exit_policy_apply(struct exit_policy *exit, const struct exit_event *event);
/* When EVENT_DEADLINE is due; INFINITY for never. */
double exit_policy_deadline(const struct exit_policy *exit);
/* The step whose spawned child has ended without MPI, or 0. */
uint32_t exit_policy_awaited_parent(const struct exit_policy *exit);

enum exit_state exit_policy_state(const struct exit_policy *exit);
/* Whether the tasks are being ended, or soon will be. */
bool exit_policy_is_doomed(const struct exit_policy *exit);
/* Whether it will end the step in a bounded time, whatever the tasks do. */
bool exit_policy_has_bound(const struct exit_policy *exit);

struct exit_summary {
    int status;
    enum step_result result;
    bool gave_up_waiting;
    bool was_signalled;        /* from outside, so that it should not be tried again */
    bool only_lost_output;     /* the work is done, so another try would only repeat it */
    bool is_followed;          /* by another try; for the caller to set */
    const char *failed_node;   /* of the first failure, or NULL */
    const char *first_failure; /* the policy's or one of `lines`; NULL if there was none */
    const char *lead;          /* to put before the first of these */
    struct strings lines;      /* for the user, and the caller's to free */
};

/* For when the command's steps have ended. */
struct exit_summary exit_policy_summarize(const struct exit_policy *exit);

#endif
