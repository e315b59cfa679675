/* A task's process between fork and exec. It makes system calls and nothing else: it takes no lock
 * and allocates nothing. So it is safe beside libpmix's threads, and can be a vfork. pxrun-task
 * forks such processes too, so this needs no library but C's. */
#ifndef STEP_FORKED_H
#define STEP_FORKED_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

/* For tasks whose directory or TMPDIR is not to be had on their node. */
#define FALLBACK_DIRECTORY "/tmp"
#define VARIABLE_TASK_PID "SLURM_TASK_PID"

enum {
    /* A descriptor that is passed to a task gets a number in this range: above those that shell
     * scripts choose by hand. */
    FIRST_PASSED_FD = 31,
    LAST_PASSED_FD = 34,
};

/* The places in a setup's `fds`, after the standard three. */
enum {
    FORKED_FIRST_PASSED = 3,
    FORKED_PAUSE = FORKED_FIRST_PASSED + LAST_PASSED_FD - FIRST_PASSED_FD + 1,
    FORKED_FD_COUNT,
};

struct kernel_mask {
    size_t word_count; /* 0 for no binding */
    unsigned long *words;
};

struct binding {
    struct kernel_mask cpus, memory_nodes;
    bool memory_is_preferred; /* and not the only memory that it may have */
};

struct forked_setup {
    pid_t parent;
    pid_t server; /* may trace it, where Yama lets only ancestors do that */
    /* -1 for /dev/null among the first three, and for none after. With a socket at FORKED_PAUSE it
     * waits before the exec for a bool: whether to go on. */
    int fds[FORKED_FD_COUNT];
    bool takes_terminal;
    const char *directory;
    mode_t umask;
    struct binding binding;
    struct rlimit limits[RLIM_NLIMITS];
    bool sets_limit[RLIM_NLIMITS];
    bool sets_nice;
    int nice;
    char oom_score_adj[8]; /* as text; empty to leave it */
    bool writes_pid;       /* over the value of VARIABLE_TASK_PID, which is long enough */
    bool hold;             /* it stops before the program's first instruction */
    char **argv;           /* with room for one more word before the first */
};

enum forked_failure {
    FAILED_NOT,
    FAILED_ORPHANED,
    FAILED_DIRECTORY,
    FAILED_DESCRIPTORS,
    FAILED_CPUS,
    FAILED_MEMORY,
    FAILED_HOLD,
    FAILED_EXEC,
    FAILED_INTERPRETER,
};

/* Memory that the process shares with the step server. Where that is a mapping, this is its start,
 * and what the server has copied for the process follows. */
struct forked_shared {
    enum forked_failure failure;
    int cause;                  /* errno */
    const char *address;        /* of this struct in the server, for which all pointers are meant */
    char **environment;         /* read only once any pause is over */
    struct forked_setup *setup; /* for a helper */
};

/* Where something that the server has copied is in this process. The second takes a list that ends
 * in NULL, and corrects its items as well, so it is for one call. */
void *forked_locate(struct forked_shared *shared, const void *in_server);
char **forked_locate_texts(struct forked_shared *shared, char **in_server);

/* Execs, or says in `shared` why not and exits with a fitting status. */
_Noreturn void forked_run(const struct forked_setup *setup, struct forked_shared *shared);

#endif
