#include "launcher/front/srun_name.h"

#include "launcher/slurm/executables.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_disabled(void)
{
    const char *value = getenv("PXRUN_DISABLE");
    return value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "no") != 0;
}

bool srun_name_applies(char *const argv[])
{
    if (!argv[0] || strcmp(basename(argv[0]), SLURM_SRUN) != 0)
        return false;
    return is_disabled() || !options_glance(argv + 1).has_own_option;
}

bool srun_name_may_run(void)
{
    return !is_disabled() && slurm_job_id();
}

bool srun_name_runs(const struct options *options)
{
    if (options->job_id && strcmp(options->job_id, slurm_job_id()) != 0)
        return false;
    return options->action == ACTION_RUN || options->action == ACTION_FALLBACK;
}
