#include "launcher/front/actions.h"

#include "common/memory.h"
#include "launcher/client/run.h"
#include "launcher/client/submission.h"
#include "launcher/each/each.h"
#include "launcher/front/all_jobs.h"
#include "launcher/front/job.h"
#include "launcher/front/login_node.h"
#include "launcher/front/other_job.h"
#include "launcher/inspect/queries.h"
#include "launcher/preview/preview.h"
#include "launcher/slurm/hub_socket.h"

static int work_in_job(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    if (options->each.file)
        return run_list(loop, options, job);
    if (options->action == ACTION_RUN)
        return run_step(loop, options, job);
    return query_hub(loop, options, job);
}

static int preview_from_file(const struct options *options)
{
    if (options->each.file) {
        struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
        const int status = run_list(loop, options, NULL);
        ev_loop_destroy(loop);
        return status;
    }
    struct error error;
    struct allocation *allocation = preview_load_allocation(options, &error);
    const bool shown = allocation && preview(options, allocation, &error);
    allocation_destroy(allocation);
    return shown ? 0 : front_fail(&error);
}

/* This also gives a preview its count of tasks. */
static bool check_multi_prog(const struct options *options, struct error *error)
{
    struct launch launch = {0};
    const bool good = !options->multi_prog || submission_read_multiprog(options, &launch, error);
    launch_free(&launch);
    return good;
}

/* Agents that --bootstrap=local started on a login node come before the user's jobs. */
static int ask_on_login_node(struct ev_loop *loop, const struct options *options,
                             const struct job *job)
{
    const int fd = hub_socket_call(job, true);
    hub_socket_offer(fd);
    if (fd >= 0 || options->action == ACTION_STOP ||
        (options->action == ACTION_LIST_STEPS && options->log))
        return query_hub(loop, options, job);
    if (options->action == ACTION_LIST_STEPS)
        return all_jobs_list_steps(options);
    struct error error;
    fail(&error, "there is no job here to ask; add --jobid=JOB, as 'pxrun --steps' shows it");
    return front_fail(&error);
}

/* A mistake in a file is found first, so that it costs no wait in the queue. */
static int run_on_login_node(const struct options *options)
{
    struct error error;
    if (!check_multi_prog(options, &error) ||
        (options->each.file && !list_check_file(options, &error)))
        return front_fail(&error);
    return login_node_run(options, work_in_job);
}

int act_on_anything(const struct options *options)
{
    struct error error;
    if (options->action == ACTION_PREVIEW && !check_multi_prog(options, &error))
        return front_fail(&error);
    if (options->action == ACTION_PREVIEW && (options->allocation_file || options->topology_file))
        return preview_from_file(options);
    if (other_job_is_meant(options))
        return other_job_run(options, work_in_job);
    if (!job_needs_allocation(options) || options->action == ACTION_PREVIEW)
        return front_in_job(options, work_in_job);
    if (options->action == ACTION_RUN)
        return run_on_login_node(options);
    return front_in_job(options, ask_on_login_node);
}
