/* pxrun: reads the options and does what they ask. */
#include "common/log.h"
#include "launcher/client/queries.h"
#include "launcher/client/run.h"
#include "launcher/client/submission.h"
#include "launcher/hub/hub.h"
#include "launcher/preview/preview.h"
#include "launcher/slurm/command.h"
#include "launcher/slurm/job.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int report(const struct error *error)
{
    fprintf(stderr, "pxrun: %s\n", error->text);
    return status_of_error(error);
}

/* Otherwise a socket could take a closed stream's number, and get its output. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static int act_in_job(const struct options *options)
{
    struct error error;
    struct job job;
    struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    const int status = !job_find(options, &job, &error) ? report(&error)
                       : options->action == ACTION_RUN  ? run_step(loop, options, &job)
                                                        : query_hub(loop, options, &job);
    job_free(&job);
    ev_loop_destroy(loop);
    return status;
}

static int act_in_preview(const struct options *options)
{
    struct error error;
    struct launch launch = {0};
    const bool counted =
        !options->multi_prog || submission_read_multiprog(options, &launch, &error);
    launch_free(&launch);
    if (!counted)
        return report(&error);
    if (!options->allocation_file && !options->topology_file)
        return act_in_job(options);
    struct allocation *allocation = preview_load_allocation(options, &error);
    const bool shown = allocation && preview(options, allocation, &error);
    allocation_destroy(allocation);
    return shown ? 0 : report(&error);
}

static int act(const struct options *options)
{
    struct error error;
    for (size_t i = 0; !options->quiet && i < options->notes.count; i++)
        fprintf(stderr, "pxrun: note: %s\n", options->notes.items[i]);
    const char *debug_directory = options->hub.debug_directory;
    if (debug_directory && options->action != ACTION_PRINT) {
        if (!log_open(debug_directory, "client", false, &error))
            return report(&error);
        log_crashes(NULL);
    }

    switch (options->action) {
    case ACTION_PRINT:
        fputs(options->text, stdout);
        return 0;
    case ACTION_FALLBACK:
        slurm_exec_srun(options->srun.items + 1, &error);
        fail(&error, "--fallback=srun: %s", error.text);
        return report(&error);
    case ACTION_PREVIEW:
        return act_in_preview(options);
    default:
        return act_in_job(options);
    }
}

int main(int argc, char *argv[])
{
    struct error error = {.status = STATUS_FAILED, .text = "cannot start libsodium"};
    if (slurm_answer_probe())
        return 0;
    fill_closed_streams();
    signal(SIGCHLD, SIG_DFL);
    if (sodium_init() < 0)
        return report(&error);
    if (argc == 1 && strcmp(argv[0], HUB_PROGRAM_NAME) == 0)
        return hub_main();

    job_leave_outer_step();
    struct options *options = options_parse(argc, argv, environ, &error);
    const int status = options ? act(options) : report(&error);
    options_destroy(options);
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        fail_errno(&error, "cannot write to standard output");
        return report(&error);
    }
    return status;
}
