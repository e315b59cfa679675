/* Every plugin, in the order in which its hooks run. A later one's variables win. */
#include "pmix_server/step/plugin.h"

extern const struct plugin gpu_plugin;
extern const struct plugin nic_plugin;
extern const struct plugin pmix_plugin;
extern const struct plugin pmi_plugin;
extern const struct plugin pals_plugin;
extern const struct plugin mpi_plugin;
extern const struct plugin torch_plugin;
extern const struct plugin verbose_plugin;
extern const struct plugin node_check_plugin;
extern const struct plugin try_lease_plugin;
extern const struct plugin hang_watch_plugin;
extern const struct plugin line_job_plugin;
extern const struct plugin line_shell_plugin;
extern const struct plugin wrap_plugin;
extern const struct plugin usage_plugin;
extern const struct plugin memory_limit_plugin;
extern const struct plugin inspect_plugin;
extern const struct plugin oom_plugin;
extern const struct plugin blocked_plugin;

const struct plugin *const plugins[] = {
    &gpu_plugin,          /* the vendors' visibility variables */
    &nic_plugin,          /* --accel-bind=n */
    &pmix_plugin,         /* for Open MPI */
    &pmi_plugin,          /* for MPICH and its relatives */
    &pals_plugin,         /* for Cray MPICH */
    &mpi_plugin,          /* what those share; after them, to report what they heard last */
    &torch_plugin,        /* --torch */
    &verbose_plugin,      /* --cpu-bind=verbose and the like */
    &node_check_plugin,   /* --node-check */
    &try_lease_plugin,    /* --retries */
    &hang_watch_plugin,   /* --hang-timeout */
    &line_job_plugin,     /* a list's line is the job of what it starts */
    &line_shell_plugin,   /* the script around such a line */
    &wrap_plugin,         /* --wrap */
    &usage_plugin,        /* what the tasks use, and what they waste */
    &memory_limit_plugin, /* --enforce-mem */
    &inspect_plugin,      /* --ranks, --backtrace and debuggers */
    &oom_plugin,          /* says when the kernel killed a task for lack of memory */
    &blocked_plugin,      /* says whether a task waits for an inner pxrun */
    NULL,
};
