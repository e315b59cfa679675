/* What is known of a step and of a list, from which launcher/records makes the lines of a log. */
#ifndef PROTO_RECORD_MESSAGES_H
#define PROTO_RECORD_MESSAGES_H

#include "wire/proto/usage_messages.h"

enum step_result {
    RESULT_OK,
    RESULT_FAILED,
    RESULT_TIMEOUT,
    RESULT_CANCELLED,
    RESULT_INTERRUPTED, /* Slurm ended the job, or warned of that */
    RESULT_LOST,        /* a node was */
    RESULT_HUNG,
    STEP_RESULT_COUNT,
};

struct step_record {
    uint64_t number, inside; /* of the step, and of the one around it; 0 for none */
    char *job;               /* NULL with no job */
    char *name, *label;
    struct strings command;
    uint64_t start_ms; /* since 1970; its end, if it was never launched */
    uint64_t wait_ms;  /* from its submission until then */

    /* Only if it was launched. */
    char *backend, *nodes;
    uint32_t tasks;
    uint32_t try_number; /* 0 unless the hub may try it again */
    uint64_t cpus, gpus;
    struct step_usage usage; /* so far */
    struct strings notes;    /* on what it wastes */

    /* Only once it has ended. */
    uint64_t end_ms;
    enum step_result result;
    uint32_t status;
    char *failure;     /* the first thing that went wrong, or NULL */
    char *failed_node; /* where, if that is known */
    char *stacks;      /* if it hung */
};

/* A step that the hub has recorded as ok has failed in the client. */
struct record_amendment {
    char *state_folder;
    struct step_record record;
};

enum list_state {
    LIST_RUNNING,
    LIST_ENDED,
    LIST_KILLED, /* or so it seems from its log */
    LIST_STATE_COUNT
};

struct line_failure {
    uint64_t line;
    char *text, *failure, *error_tail;
};

struct list_progress {
    char *name; /* its -J name, or else its file */
    char *file;
    enum list_state state;
    uint64_t lines;
    bool may_grow;        /* it comes from a pipe that is still open */
    uint64_t ok, skipped; /* the second are among the first: an earlier run did them */
    uint64_t failed, running;
    uint64_t milliseconds;
    uint64_t job_cpus;
    uint64_t busy_millicpus; /* that its lines hold; at the end, the mean */
    size_t failure_count;
    struct line_failure *failures; /* the first few */
};

extern const struct schema step_record_schema, record_amendment_schema, list_progress_schema;

#endif
