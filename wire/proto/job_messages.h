/* The job as a client describes it to the hub: where its nodes are, and how to start agents. */
#ifndef PROTO_JOB_MESSAGES_H
#define PROTO_JOB_MESSAGES_H

#include "wire/proto/schema.h"

/* The hub is pxrun itself, started under this name. */
#define HUB_PROGRAM_NAME "pxrun-hub"
#define AGENT_SOCKET_SUFFIX "/agent"

enum bootstrap_method {
    BOOTSTRAP_AUTO,
    BOOTSTRAP_SRUN,
    BOOTSTRAP_SSH,
    BOOTSTRAP_LOCAL,
    BOOTSTRAP_METHOD_COUNT
};

enum {
    DEFAULT_LINGER = 30,
    DEFAULT_TREE_WIDTH = 32,
    DEFAULT_START_TIMEOUT = 60,
};

/* What the first command of a job fixes for the hub that it starts. Times are in seconds. */
struct hub_options {
    enum bootstrap_method bootstrap;
    char *hosts;                    /* -w, perhaps with repeats: the nodes where there is no job */
    unsigned first_port, last_port; /* --port-range; 0 for any port */
    char *debug_directory;          /* absolute; NULL for no logs */
    /* Each of these may be NOT_GIVEN. */
    unsigned linger, tree_width, start_timeout, node_timeout;
};

/* The bootstrap is chosen by now. `options.hosts` is the allocation, or empty where Slurm says. */
struct job {
    struct hub_options options;
    char *id;           /* NULL where there is no job */
    char *socket_name;  /* the hub's; the agents' adds AGENT_SOCKET_SUFFIX */
    char *installation; /* the client's release and folder, in words; its connection sets it */
};

extern const struct schema job_schema;

void job_free(struct job *job);

#endif
