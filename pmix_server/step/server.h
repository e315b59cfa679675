/* What the parts of a step server share: the step, its tasks on this node, and the way to the
 * hub. All of it lives as long as the step does. docs/step-server.md has the whole picture. */
#ifndef STEP_SERVER_H
#define STEP_SERVER_H

#include "pmix_server/host.h"
#include "pmix_server/step/variable_list.h"
#include "wire/transport/channel.h"

/* A server only moves forward. A step that is ended before its tasks start skips to CLEARING. */
enum server_state {
    SERVER_NEW,       /* waits for its layout */
    SERVER_PREPARING, /* waits for the plugins to be ready, and for files to open */
    SERVER_RUNNING,   /* waits for the tasks and their epilogs */
    SERVER_CLEARING,  /* waits for what the tasks left running */
    SERVER_DRAINING,  /* waits for the last output to leave */
    SERVER_DONE,      /* waits for the plugins to let it exit */
};

/* Whether pxrun is ending the step. This too only moves forward. */
enum server_ending {
    ENDING_NONE,
    ENDING_ASKED,  /* the tasks have had a signal, and may save their work */
    ENDING_FORCED, /* whatever lives is to be killed */
};

enum task_state {
    TASK_NEW,
    TASK_IN_PROLOG, /* its process exists, and waits for its environment */
    TASK_STARTING,  /* it has been told to exec */
    TASK_RUNNING,
    TASK_IN_EPILOG,
    TASK_ENDED,
};

struct task {
    struct server *server;
    uint32_t rank, local_rank;
    const struct slot *slot;
    enum task_state state;
    pid_t pid;          /* and its process group; stays when it has ended */
    pid_t script_pid;   /* of the prolog or epilog that runs now, or 0 */
    bool is_shell;      /* it passes no signal on, so its group gets them */
    bool has_failed;    /* by itself */
    double last_output; /* when output of its own was last read, or when it started */
    struct variables environment;
    struct helper *helper; /* forks its processes if srun carries out the plan; or else NULL */
};

struct server {
    struct ev_loop *loop;
    struct channel *agent; /* NULL once it no longer leads to the hub */
    struct calls *calls;   /* the way to the hub for questions, and for other threads */
    struct output *output;
    struct files *files;
    struct worker *worker; /* for calls that may block */
    struct host *host;
    uint32_t agent_number;
    char *folder;    /* the name of a folder for the step's files; see server_make_folder */
    int folder_lock; /* -1 while there is no folder */

    enum server_state state;
    enum server_ending ending;
    bool job_is_ending;      /* Slurm has sent the tasks SIGTERM, and will kill them */
    bool tasks_are_paused;   /* by Ctrl-Z, or because the job is suspended */
    int tasks_oom_score_adj; /* 0 leaves theirs as the server's */

    struct launch launch;
    struct step_info info;
    /* These three come with the layout. */
    uint32_t node_number; /* in the step */
    struct layout layout;
    struct task *tasks; /* by local rank */
};

void server_set_state(struct server *server, enum server_state state);
/* Does nothing if the ending has come that far already. */
void server_set_ending(struct server *server, enum server_ending ending);

/* Sends to the hub, if the agent is still there. */
void server_send(struct server *server, const struct message *message);
void server_note(struct server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The step cannot go on: tells the hub why, and has the tasks killed. */
void server_fault(struct server *server, const struct error *error);

/* Makes the step's folder, unless it is there. It goes with the step, however that ends. */
bool server_make_folder(struct server *server, struct error *error);
void server_remove_folder(struct server *server);

/* The task of that rank, if it is on this node. */
struct task *server_task(const struct server *server, uint32_t rank);

void task_set_state(struct task *task, enum task_state state);
/* Whether its own process exists. */
bool task_is_alive(const struct task *task);
const struct program *task_program(const struct task *task);
/* MPI_APPNUM: its part, or its line of a --multi-prog file. */
uint32_t task_appnum(const struct task *task);
/* Appends its program and arguments. */
void task_command(const struct task *task, struct strings *argv);
/* The file that a pattern of --input, --output or --error names for it. The caller frees it. */
char *task_filename(const struct task *task, const char *pattern);
/* Whether the tasks are spawned children, and their relatives have written to that file. */
bool server_inherits_file(const struct server *server, const char *pattern);

#endif
