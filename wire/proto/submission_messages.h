/* A command's step as the client asks for it. */
#ifndef PROTO_SUBMISSION_MESSAGES_H
#define PROTO_SUBMISSION_MESSAGES_H

#include "common/error.h"
#include "placement/request/request.h"
#include "wire/proto/backend_messages.h"
#include "wire/proto/launch.h"

enum bad_exit {
    BAD_EXIT_ENDS_MPI,  /* no -K */
    BAD_EXIT_ENDS_STEP, /* -K1 */
    BAD_EXIT_IGNORED,   /* -K0 */
    BAD_EXIT_COUNT
};

enum open_mode { OPEN_NOT_GIVEN, OPEN_TRUNCATE, OPEN_APPEND, OPEN_MODE_COUNT };

/* For where neither the command nor Slurm says. */
enum { DEFAULT_KILL_WAIT = 30 };

/* When a step ends, and what its client wants to hear. Times are in seconds. */
struct policy {
    enum bad_exit bad_exit;
    bool no_kill;           /* a lost node ends only its own tasks */
    uint32_t oom_ends_step; /* 1 if a task that runs out of memory ends the others; or NOT_GIVEN */
    uint32_t kill_wait;     /* from SIGTERM to SIGKILL; may be NOT_GIVEN */
    uint32_t wait;          /* -W; 0 for none; may be NOT_GIVEN */
    uint32_t time_limit;
    uint32_t hang_timeout; /* 0 for none */
    uint32_t retries;
    uint32_t lease;         /* how long a node may be out of reach while a spare is ready */
    bool input_rewinds;     /* the client can read its input again */
    bool grants_last_words; /* when a task fails, the others get a moment before they are killed */
    bool errors_are_filed;  /* by the client, so that nobody has seen them */
    bool immediate;
    uint32_t immediate_wait;
    bool explain, verbose;
    bool confirm;         /* the client has things to do between placement and launch */
    bool has_log;         /* the client keeps the records */
    bool returns_refusal; /* it has another way to run a step that does not fit the job */
    bool in_list; /* one of many from its connection: it waits quietly, and behind other commands */
    uint64_t line_number; /* in that list */
    uint32_t gpu_sharers; /* how many such may have the same GPU; 0 for none */
};

/* What one program of `a : b` asks of placement. */
struct part_settings {
    size_t count;
    struct setting *settings;
};

/* The hub fills in what is not given from Slurm's configuration, and then sets the launch's
 * `append` and `kill_wait`. */
struct submission {
    struct policy policy;
    char *label;        /* what messages call the step: its -J name, or else its program */
    char *state_folder; /* where the hub keeps the job's records; NULL to keep none of this step */
    enum open_mode open_mode;
    char *prolog, *epilog; /* the client runs them; NULL if not given, "" for none */
    uint64_t outer_step;   /* the number of the step whose task is the client; 0 for none */
    char *client_node;     /* where that task runs */
    size_t part_count;
    struct part_settings *parts; /* one for each of the launch's programs */
    struct backend_request backend;
    struct launch launch;
};

extern const struct schema submission_schema;

void submission_free(struct submission *submission);

/* Lists a request's settings, whose texts stay the request's. */
struct part_settings part_settings_of(const struct request *request);
/* The reverse. Returns NULL if a setting is malformed. */
struct request *part_settings_to_request(const struct part_settings *part, struct error *error);

#endif
