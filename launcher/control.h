/* What a client tells the hub: how to start the agents, and a step to run. */
#ifndef LAUNCHER_CONTROL_H
#define LAUNCHER_CONTROL_H

#include "launcher/options/options.h"
#include "pmix_server/wire/launch.h"

/* The hub is pxrun itself, started under this name. */
#define HUB_PROGRAM_NAME "pxrun-hub"

/* The hub's options with nothing left open: the bootstrap is chosen, and `hosts` is the
 * allocation. */
struct job {
    struct hub_options options;
    char *id;          /* NULL where there is no job */
    char *socket_name; /* the hub's; the agents' adds AGENT_SOCKET_SUFFIX */
};

#define AGENT_SOCKET_SUFFIX "/agent"

void job_pack(struct buffer *buffer, const struct job *job);
void job_unpack(struct reader *reader, struct job *job);
void job_free(struct job *job);

/* When a step ends, and what its client wants to hear. Times are in seconds. */
struct policy {
    enum bad_exit bad_exit;
    uint32_t kill_wait, time_limit, wait;
    bool immediate;
    uint32_t immediate_wait;
    bool explain;
    bool confirm; /* the client has things to do between placement and launch */
};

struct submission {
    struct policy policy;
    uint64_t outer_step;       /* the number of the step whose task is the client; 0 for none */
    struct request **requests; /* one for each of the launch's programs */
    struct launch launch;
};

void submission_pack(struct buffer *buffer, const struct submission *submission);
/* Fills a zeroed submission, which must be freed even on failure. */
bool submission_unpack(struct reader *reader, struct submission *submission, struct error *error);
void submission_free(struct submission *submission);

/* Equal bytes mean equal placement. */
void requests_pack(struct buffer *buffer, struct request *const requests[], size_t count);

#endif
