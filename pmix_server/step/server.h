/* What the parts of a step server share. It all lives as long as the process does. */
#ifndef STEP_SERVER_H
#define STEP_SERVER_H

#include "pmix_server/host.h"
#include "pmix_server/wire/channel.h"
#include "pmix_server/wire/facts.h"
#include "pmix_server/wire/launch.h"

enum task_state { TASK_NEW, TASK_RUNNING, TASK_IN_EPILOG, TASK_ENDED };

/* Above the descriptors that shell scripts choose by hand. */
enum { PMI_DESCRIPTOR = 31 };

struct task {
    struct server *server;
    uint32_t rank, local_rank;
    const struct slot *slot;
    enum task_state state;
    pid_t pid;                  /* and its session and process group */
    _Atomic enum mpi_state mpi; /* libpmix's thread sets it too */
};

/* The task's ends of its streams, between their making and its fork. -1 means /dev/null. */
struct task_descriptors {
    int standard[3];
    int pmi;
};

struct server {
    struct ev_loop *loop;
    struct channel *agent; /* NULL once it is lost */
    struct host *host;
    uint32_t agent_number;
    const char *folder;

    struct launch launch;
    struct step_facts facts;
    uint32_t node_number; /* in the step */
    struct layout layout;
    struct task *tasks; /* NULL until the layout has come */
    char *master_address;
    uint32_t master_port;

    struct children *children;
    struct output *output;
    struct input *input;
    struct calls *calls;
    struct pmi *pmi;
    struct gate *gate;

    _Atomic bool joined; /* a task has used PMIx or PMI */
    bool killing;        /* deaths from now on are pxrun's doing */
    bool vacated, done, released;
};

/* Sends to the hub, and frees the payload, which may be NULL. */
void server_send(struct server *server, enum message type, struct buffer *payload);
void server_note(struct server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The step cannot go on: tells the hub why, and kills the tasks. */
void server_fault(struct server *server, const struct error *error);
/* Finishes if all processes and all output have ended. */
void server_consider_finishing(struct server *server);

/* The task of that rank, if it is on this node. */
struct task *server_task(const struct server *server, uint32_t rank);
const struct program *task_program(const struct task *task);
/* MPI_APPNUM: its part, or its line of a --multi-prog file. */
uint32_t task_appnum(const struct task *task);
/* The file that a pattern of --input, --output or --error names for it. The caller frees it. */
char *task_filename(const struct task *task, const char *pattern);
/* Any thread may call these two. A task that aborts either `waits` to be killed or
 * exits by itself. `message` may be NULL. */
void task_set_mpi_state(struct task *task, enum mpi_state state);
void task_abort(const struct task *task, int status, bool waits, const char *message);

#endif
