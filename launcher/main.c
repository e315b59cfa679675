/* The command that people type. Loading libraries would be a third of a small step's time, so this
 * program holds only what running a step in the present job takes. For anything else it becomes
 * pxrun-full, before it has read any file that could be a pipe. */
#include "common/own_programs.h"
#include "launcher/client/run.h"
#include "launcher/front/front.h"
#include "launcher/front/srun_name.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/user_jobs.h"

#include <stdlib.h>
#include <unistd.h>

static int become_full_program(char *const argv[])
{
    struct error error;
    char *path = own_program_find(FULL_PROGRAM_NAME, &error);
    if (path) {
        execv(path, argv);
        fail_errno(&error, "cannot run %s", path);
    }
    free(path);
    return front_fail(&error);
}

static int run_plain_step(const struct options *options)
{
    return front_in_job(options, run_step);
}

static bool is_enough_for(char *const argv[])
{
    const struct options_glance line = options_glance(argv + 1);
    if (line.is_question || (srun_name_applies(argv) && !srun_name_may_run()))
        return true;
    return line.is_plain_step && (user_job_surrounds_process() || !slurm_is_configured());
}

/* It encrypts nothing, so it spares itself sodium_init(), which picks the fastest ciphers. */
int main(int argc, char *argv[])
{
    if (argc > 1 && is_enough_for(argv))
        return front_main(argc, argv, run_plain_step);
    return become_full_program(argv);
}
