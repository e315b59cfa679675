/* Everything that a pxrun command asks for, from its arguments, variables and files. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "common/strings.h"
#include "placement/request/request.h"
#include "wire/proto/job_messages.h"
#include "wire/proto/submission_messages.h"

#include <stdint.h>

enum action {
    ACTION_RUN,     /* one step, or with `each.file` a list of them */
    ACTION_PREVIEW, /* --dry-run, --test-only or --save-allocation */
    ACTION_STOP,
    ACTION_LIST_STEPS,
    ACTION_CANCEL,
    ACTION_LIST_RANKS,
    ACTION_BACKTRACE,
    ACTION_PRINT,    /* --help, --version and the like: `text` is all there is to do */
    ACTION_FALLBACK, /* only srun can do this, and --fallback=srun allows it */
};

enum format { FORMAT_NONE, FORMAT_TABLE, FORMAT_MAP, FORMAT_JSON };
enum mpi_option {
    MPI_OPTION_NOT_GIVEN,
    MPI_OPTION_NONE,
    MPI_OPTION_PMIX,
    MPI_OPTION_PMI2,
    MPI_OPTION_CRAY
};
enum backend_option { BACKEND_OPTION_AUTO, BACKEND_OPTION_AGENTS, BACKEND_OPTION_SRUN };

/* One program of `a : b`. In a heterogeneous job there is a part for each component that the step
 * uses, in the components' order. Strings that were not given are NULL, here and below. */
struct part {
    struct request *request;
    struct strings argv;
    char *export; /* as typed */
    char *directory;
    char *output, *error; /* with the component's number for %j */
};

/* The step that --cancel, --ranks or --backtrace names. */
struct step_option {
    char *text;      /* its number or its -J name, without any "JOB." */
    bool is_number;  /* but -J may have given a step a number as its name */
    uint64_t number; /* if so */
};

enum resume { RESUME_NOT, RESUME_SAME_COMMAND, RESUME_ANYWAY };

struct each_options {
    char *file;                    /* "-" for standard input; NULL without --each */
    unsigned max_running;          /* 0 for no limit */
    unsigned max_failures;         /* 0 for no limit */
    enum resume resume;            /* unless not, `log` names a file */
    struct choices *line_defaults; /* for options_for_line() */

    /* These are only in the options of a line. */
    bool has_one_task;    /* for certain */
    unsigned gpu_sharers; /* how many lines may have its GPU; 0 if it is its own */
};

struct options {
    enum action action;
    struct strings command_line; /* as options_parse() got it */
    char *text;                  /* ACTION_PRINT */
    struct strings srun;         /* ACTION_FALLBACK: the command to run */
    struct strings notes;        /* for standard error, unless quiet */
    struct strings salloc;       /* the arguments that run the same command inside a new job */
    size_t salloc_pxrun;         /* which of them is pxrun */
    char *salloc_line;           /* all of that, quoted for a shell */
    bool wants_new_job;          /* -p, -A or -q was given */
    char *job_id; /* --jobid: a number, once front_main() has looked up an ARRAY_INDEX */

    size_t part_count;
    struct part *parts; /* with --each there is one, and its argv may be empty */
    bool multi_prog;    /* parts[0].argv starts with the file */
    struct each_options each;
    struct hub_options hub;

    enum format format; /* of --dry-run, --steps or --ranks */
    bool explain;
    char *topology_file, *allocation_file, *save_allocation_file;
    bool ended_steps; /* --steps=all */
    struct step_option step;
    int cancel_signal; /* --signal beside --cancel; 0 to end the step */
    char *log;         /* as typed, with its patterns; NULL for the default file */
    bool no_log;       /* --log=none; `log` is then NULL */

    enum backend_option backend;
    /* Options that only a step of Slurm's can serve, each one word such as "--network=x". There
     * are none under --backend=agents, which refuses them or leaves a note. */
    struct strings srun_options;
    char *srun_reason; /* the first of those as the user gave it, or --bcast, for messages */
    char *bcast;       /* "" for a bare --bcast, which is not among `srun_options` */
    struct strings bcast_options; /* --compress, --send-libs and --bcast-exclude */

    char *input; /* as typed */
    enum open_mode open_mode;
    bool label, unbuffered, pty;

    char *job_name;
    char *propagate; /* as typed; "ALL" for a bare --propagate */
    char *prolog, *epilog, *task_prolog, *task_epilog;
    bool preserve_env;
    enum mpi_option mpi_type;
    char *mpi_name; /* as typed, for srun: "pmix_v4" */
    struct plugin_settings plugin_settings;

    enum bad_exit bad_exit;
    bool no_kill;
    char *oom_kill_step;                    /* "0" or "1" */
    bool interrupt_quits, interrupt_passes; /* --quit-on-interrupt, -X */
    uint64_t ignored_signals;               /* bit N-1 for signal N */
    unsigned kill_wait;                     /* seconds from TERM to KILL; may be NOT_GIVEN */
    unsigned time_limit;                    /* -t in seconds; 0 for none */
    unsigned hang_timeout;                  /* in seconds; 0 for none */
    unsigned retries;
    unsigned wait; /* -W in seconds; 0 for none; may be NOT_GIVEN */
    bool immediate;
    unsigned immediate_wait; /* seconds that --immediate still waits */

    bool as_srun; /* pxrun was called by that name; not set by options_parse() */
    bool quiet;
    unsigned verbose;
};

/* What the words of a line show before anything else is read. */
struct options_glance {
    bool has_own_option; /* one that srun lacks, other than --fallback */
    bool is_question;    /* --help and the like */
    bool is_plain_step;  /* it asks to run one step in the present job, if it is well formed */
};
struct options_glance options_glance(char *const words[]);

/* Reads the arguments, `environment` and the pxrun.conf files. */
struct options *options_parse(int argc, char *const argv[], char *const environment[],
                              struct error *error);

/* The options of one line of the list that `command` runs. `text` is what stands before the line's
 * " -- ", or "". Its options come on top of the command's, and those on top of a line's defaults:
 * one task on one core, no GPU and no input, whatever the job's counts. The result has one part,
 * with no program, and `notes` only about `text`. It reads no configuration and no variables. */
struct options *options_for_line(const struct options *command, const char *text,
                                 struct error *error);

/* What the variables of one component of this job ask of placement, for a saved allocation. */
struct request *options_job_variables(size_t component, struct error *error);

void options_destroy(struct options *options);

#endif
