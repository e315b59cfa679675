/* Everything that a pxrun command asks for, from its arguments, variables and files. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "common/strings.h"
#include "placement/request/request.h"

#include <stdint.h>

enum action {
    ACTION_RUN,
    ACTION_PREVIEW, /* --dry-run, --test-only or --save-allocation */
    ACTION_STOP,
    ACTION_LIST_STEPS,
    ACTION_CANCEL,
    ACTION_PRINT,    /* --help, --version and the like: `text` is all there is to do */
    ACTION_FALLBACK, /* only srun can do this, and --fallback=srun allows it */
};

enum format { FORMAT_NONE, FORMAT_TABLE, FORMAT_MAP, FORMAT_JSON };
enum bootstrap_method { BOOTSTRAP_AUTO, BOOTSTRAP_SRUN, BOOTSTRAP_SSH, BOOTSTRAP_LOCAL };
enum mpi_offer { OFFER_ALL, OFFER_NONE }; /* pmix and pmi2 both mean all */
enum bad_exit { BAD_EXIT_ENDS_MPI, BAD_EXIT_ENDS_STEP, BAD_EXIT_IGNORED }; /* default, -K1, -K0 */

/* One program of `a : b`. Strings that were not given are NULL, here and below. */
struct part {
    struct request *request;
    struct strings argv;
    char *export; /* as typed */
    char *directory;
};

enum {
    DEFAULT_LINGER = 30,
    DEFAULT_TREE_WIDTH = 32,
    DEFAULT_START_TIMEOUT = 60,
    DEFAULT_NODE_TIMEOUT = 30,
};

/* What the first command of a job fixes for the hub that it starts. Times are in seconds. */
struct hub_options {
    enum bootstrap_method bootstrap;
    char *hosts;         /* -w, perhaps with repeats: the allocation where there is no job */
    unsigned linger;     /* 30 */
    unsigned tree_width; /* 32 */
    unsigned first_port; /* --port-range; 0 for any port */
    unsigned last_port;
    unsigned start_timeout; /* 60 */
    unsigned node_timeout;  /* 30 */
};

struct options {
    enum action action;
    char *text;           /* ACTION_PRINT */
    struct strings srun;  /* ACTION_FALLBACK: the command to run */
    struct strings notes; /* for standard error, unless quiet */
    char *salloc_line;    /* the same command inside a new job, quoted for a shell */
    bool wants_new_job;   /* -p, -A or -q was given */

    size_t part_count;
    struct part *parts;
    bool multi_prog; /* parts[0].argv starts with the file */
    struct hub_options hub;

    enum format format; /* of --dry-run or --steps */
    bool explain;
    char *topology_file, *allocation_file, *save_allocation_file;
    uint64_t step_to_cancel;

    char *input, *output, *error; /* as typed */
    bool append, label, unbuffered, pty;

    char *job_name;
    char *propagate; /* as typed; "ALL" for a bare --propagate */
    char *prolog, *epilog, *task_prolog, *task_epilog;
    bool preserve_env, torch;
    enum mpi_offer mpi;

    enum bad_exit bad_exit;
    bool interrupt_quits, interrupt_passes; /* --quit-on-interrupt, -X */
    uint64_t ignored_signals;               /* bit N-1 for signal N */
    unsigned kill_wait;                     /* seconds from TERM to KILL: 5 */
    unsigned time_limit;                    /* -t in seconds; 0 for none */
    unsigned wait;                          /* -W in seconds; 0 for none */
    bool immediate;
    unsigned immediate_wait; /* seconds that --immediate still waits */

    bool quiet;
    unsigned verbose;
};

/* Reads the arguments, `environment` and the pxrun.conf files. */
struct options *options_parse(int argc, char *const argv[], char *const environment[],
                              struct error *error);
void options_destroy(struct options *options);

#endif
