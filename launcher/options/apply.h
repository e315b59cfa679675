/* What each option does to struct options. The table says which function serves which option. */
#ifndef OPTIONS_APPLY_H
#define OPTIONS_APPLY_H

#include "common/memory.h"
#include "launcher/options/choices.h"
#include "launcher/options/options.h"

#include <stdlib.h>

#define UNUSED __attribute__((unused))

enum { MAX_SECONDS = 366 * 24 * 60 * 60 };

struct parser {
    struct options *options;
    const struct strings *environment;
    const struct choices
        *choices;        /* all that are being applied, for an option that needs another */
    struct part *part;   /* the one being filled in */
    size_t written_part; /* which side of the command's ':' that comes from */
    const char *action;  /* the name of the option that set options->action, if any */
    bool external_launcher;
    bool needs_srun; /* the failure is one that --fallback=srun mends */
};

static inline void replace_text(char **field, const char *text)
{
    free(*field);
    *field = text ? xstrdup(text) : NULL;
}

/* apply_field.c: into the row's field. */
apply_function apply_flag, apply_text, apply_any_text, apply_script, apply_number, apply_word;

/* apply_field.c: for a plugin of the step server, under the option's name. */
apply_function apply_plugin_value, apply_plugin_command;

/* apply_part.c: into the part. */
apply_function apply_setting, apply_hosts, apply_host_file, apply_exclusive, apply_accelerators,
    apply_external_launcher, apply_torch, apply_constraint, apply_resources, apply_node_shape,
    apply_socket_count, apply_export, apply_output, apply_error, apply_directory;

/* apply_action.c: something else to do than to run a step. */
apply_function apply_dry_run, apply_steps, apply_cancel, apply_signal, apply_ranks, apply_backtrace,
    apply_stop;

/* apply_step.c: how the step runs. */
apply_function apply_open_mode, apply_pty, apply_propagate, apply_mpi, apply_log, apply_resume;
apply_function apply_bad_exit, apply_no_kill, apply_oom_kill_step, apply_time_limit,
    apply_hang_timeout, apply_ignored_signals, apply_immediate;
apply_function apply_verbose, apply_quiet;
apply_function apply_bootstrap, apply_tree_width, apply_port_range, apply_debug_directory;

/* apply_slurm.c: what pxrun leaves to Slurm. */
apply_function apply_new_job, apply_job_id, apply_srun_option, apply_srun_option_or_note;
apply_function apply_bcast, apply_bcast_option, apply_note, apply_refusal, apply_fallback;
/* Has a step of Slurm's carry out the plan, with this word on its line. */
bool pass_to_srun(struct parser *parser, const struct choice *choice, const char *word,
                  struct error *error);
/* Fails in a way that --fallback=srun mends. */
bool refuse_for_srun(struct parser *parser, const struct choice *choice, const char *reason,
                     struct error *error);

#endif
