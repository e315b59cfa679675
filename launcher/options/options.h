/* Everything that a pxrun command asks for, from its arguments, variables and files. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "common/strings.h"
#include "placement/request/request.h"
#include "pmix_server/proto/job.h"
#include "pmix_server/proto/submission.h"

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
enum mpi_offer { OFFER_ALL, OFFER_NONE }; /* pmix and pmi2 both mean all */

/* One program of `a : b`. Strings that were not given are NULL, here and below. */
struct part {
    struct request *request;
    struct strings argv;
    char *export; /* as typed */
    char *directory;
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
    enum open_mode open_mode;
    bool label, unbuffered, pty;

    char *job_name;
    char *propagate; /* as typed; "ALL" for a bare --propagate */
    char *prolog, *epilog, *task_prolog, *task_epilog;
    bool preserve_env, torch;
    enum mpi_offer mpi;

    enum bad_exit bad_exit;
    bool interrupt_quits, interrupt_passes; /* --quit-on-interrupt, -X */
    uint64_t ignored_signals;               /* bit N-1 for signal N */
    unsigned kill_wait;                     /* seconds from TERM to KILL; may be NOT_GIVEN */
    unsigned time_limit;                    /* -t in seconds; 0 for none */
    unsigned wait;                          /* -W in seconds; 0 for none; may be NOT_GIVEN */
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
