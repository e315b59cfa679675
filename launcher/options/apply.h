/* What each option does to struct options. The table says which function serves which option. */
#ifndef OPTIONS_APPLY_H
#define OPTIONS_APPLY_H

#include "common/memory.h"
#include "launcher/options/choices.h"
#include "launcher/options/options.h"

#include <stdlib.h>

#define UNUSED __attribute__((unused))

struct parser {
    struct options *options;
    struct part *part; /* the one being filled in */
    const struct strings *environment;
    const struct choice *action; /* the option that set options->action, if any */
    bool needs_srun;             /* the failure is one that --fallback=srun mends */
};

static inline void replace_text(char **field, const char *text)
{
    free(*field);
    *field = text ? xstrdup(text) : NULL;
}

/* Into the row's field. */
apply_function apply_flag, apply_text, apply_name, apply_script, apply_seconds, apply_timeout;

/* Into the part. */
apply_function apply_setting, apply_hosts, apply_host_file, apply_exclusive, apply_accelerators,
    apply_torch;
apply_function apply_export, apply_directory;

/* Something else to do than to run a step. */
apply_function apply_dry_run, apply_steps, apply_cancel, apply_stop;
apply_function apply_help, apply_usage, apply_version, apply_complete, apply_forms;

/* How the step runs. */
apply_function apply_open_mode, apply_pty, apply_propagate, apply_mpi, apply_bad_exit;
apply_function apply_time_limit, apply_ignored_signals, apply_immediate, apply_verbose, apply_quiet;
apply_function apply_bootstrap, apply_tree_width, apply_port_range, apply_debug_directory;

/* What pxrun leaves to Slurm. */
apply_function apply_new_job, apply_job_id, apply_note, apply_refusal, apply_fallback;

#endif
