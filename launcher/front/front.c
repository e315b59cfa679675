#include "launcher/front/front.h"

#include "common/log.h"
#include "common/memory.h"
#include "launcher/client/run.h"
#include "launcher/front/job.h"
#include "launcher/front/srun_name.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/hand_over.h"
#include "launcher/slurm/user_jobs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int front_fail(const struct error *error)
{
    fprintf(stderr, "pxrun: %s\n", error->text);
    return status_of_error(error);
}

int front_in_job(const struct options *options, work_function *work)
{
    struct error error;
    struct job job;
    struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    const int status =
        job_find(options, &job, &error) ? work(loop, options, &job) : front_fail(&error);
    job_free(&job);
    ev_loop_destroy(loop);
    return status;
}

/* Otherwise a socket could take a closed stream's number, and get its output. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

/* setenv() and unsetenv() change the array, and never the texts that the process started with. */
static char **copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return memcpy(xcalloc(count + 1, sizeof *environ), environ, count * sizeof *environ);
}

static int hand_over(char *const arguments[], char *const environment[])
{
    struct error error;
    slurm_hand_over(arguments, environment, &error);
    fail(&error, "this line is for Slurm's own srun, but %s", error.text);
    return front_fail(&error);
}

static int carry_out(struct options *options, act_function *act, char *const environment[])
{
    struct error error;
    /* As srun, a step's notes wait until it is certain that pxrun runs it. */
    for (size_t i = 0; !options->quiet && !options->as_srun && i < options->notes.count; i++)
        fprintf(stderr, "pxrun: note: %s\n", options->notes.items[i]);
    if (options->action == ACTION_FALLBACK)
        return hand_over(options->srun.items + 1, environment);
    if (options->action == ACTION_PRINT) {
        fputs(options->text, stdout);
        return 0;
    }
    if (options->hub.debug_directory) {
        if (!log_open(options->hub.debug_directory, "client", false, &error))
            return front_fail(&error);
        log_crashes(NULL);
    }
    return user_job_resolve_array(&options->job_id, &error) ? act(options) : front_fail(&error);
}

static int run_line(int argc, char *argv[], act_function *act, char *const environment[])
{
    const bool as_srun = srun_name_applies(argv);
    if (as_srun && !srun_name_may_run())
        return RUN_REFUSED;
    job_leave_outer_step();
    struct error error = {0};
    struct options *options = options_parse(argc, argv, environ, &error);
    if (!options)
        return as_srun && !error.is_policy ? RUN_REFUSED : front_fail(&error);
    options->as_srun = as_srun;
    const int status =
        as_srun && !srun_name_runs(options) ? RUN_REFUSED : carry_out(options, act, environment);
    options_destroy(options);
    return status;
}

int front_main(int argc, char *argv[], act_function *act)
{
    if (slurm_answer_probe(argv))
        return 0;
    fill_closed_streams();
    signal(SIGCHLD, SIG_DFL);
    char **untouched = copy_environment();
    int status = run_line(argc, argv, act, untouched);
    if (status == RUN_REFUSED)
        status = hand_over(argv + 1, untouched);
    free(untouched);
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        struct error error;
        fail_errno(&error, "cannot write to standard output");
        return front_fail(&error);
    }
    return status;
}
