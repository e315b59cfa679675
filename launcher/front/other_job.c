/* The job's hub is looked for on this host, and then through the job's first node, which has an
 * agent whenever there is a hub. That takes a step of Slurm's, of which a job has only so many. So
 * squeue is asked first whether there are agents at all, and --steps reads the hubs' bulletins. A
 * step that finds no hub starts one of its own (launcher/slurm/hub_socket.c). */
#include "launcher/front/other_job.h"

#include "common/memory.h"
#include "launcher/front/job.h"
#include "launcher/hub/bulletin.h"
#include "launcher/inspect/steps.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/relay.h"
#include "launcher/slurm/user_jobs.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_in_another_job(const struct options *options)
{
    return options->job_id && slurm_job_id() && strcmp(options->job_id, slurm_job_id()) != 0;
}

bool other_job_is_meant(const struct options *options)
{
    if (is_in_another_job(options) || (options->job_id && !slurm_job_id()))
        return true;
    const enum bootstrap_method method = options->hub.bootstrap;
    return (method == BOOTSTRAP_AUTO || method == BOOTSTRAP_SRUN) && user_job_is_only_named();
}

static bool needs_running_job(const struct options *options)
{
    return options->action == ACTION_RUN || options->action == ACTION_PREVIEW;
}

/* The records of a job are there whatever its state. */
static bool check_state(const struct options *options, const char *id, enum job_state state,
                        struct error *error)
{
    if (state == JOB_IS_RUNNING || options->action == ACTION_STOP ||
        (options->action == ACTION_LIST_STEPS && state != JOB_IS_SUSPENDED))
        return true;
    if (state == JOB_IS_PENDING)
        return fail(error, "job %s has not started yet; try again when squeue shows it running",
                    id);
    if (state == JOB_IS_SUSPENDED)
        return fail(error, "job %s is suspended, and nothing in it can answer until it is resumed",
                    id);
    return fail(error, "job %s has ended, or never was; --jobid=%s --steps=all shows what it ran",
                id, id);
}

/* How a command gets at the job's steps. */
struct way_in {
    struct relay relay;
    json_t *listing;      /* if that answers the command, and no hub is needed */
    struct strings steps; /* of Slurm's, in which agents run */
};

/* Agents that ssh has started are in no step, so the option must be given here too. */
static bool reach_agents(const struct options *options, const struct job *job,
                         const struct user_job *found, struct way_in *way, struct error *error)
{
    if (!user_job_list_agents(job->id, &way->steps, error))
        return false;
    const bool has_agents = way->steps.count > 0 || job->options.bootstrap == BOOTSTRAP_SSH;
    if (way->steps.count > 0 && options->action == ACTION_LIST_STEPS)
        way->listing = bulletins_read(job, &way->steps);
    return !has_agents || way->listing ||
           relay_open(job, found, !needs_running_job(options), &way->relay, error);
}

/* The hub on this host may be only a visitor's. */
static void look_for_other_hubs(const struct options *options, const struct job *job,
                                struct way_in *way)
{
    if (user_job_list_agents(job->id, &way->steps, &(struct error){0}) && way->steps.count > 1 &&
        options->action == ACTION_LIST_STEPS)
        way->listing = bulletins_read(job, &way->steps);
}

static bool find_hub(const struct options *options, const struct job *job, struct way_in *way,
                     struct error *error)
{
    const bool only_asks = !needs_running_job(options);
    const int fd = hub_socket_call(job, only_asks);
    hub_socket_offer(fd);
    if (only_asks && !slurm_is_configured())
        return true;
    if (fd >= 0 && only_asks)
        look_for_other_hubs(options, job, way);
    if (fd >= 0)
        return true;
    struct user_job found;
    const bool good = user_job_find(job->id, &found, error) &&
                      check_state(options, job->id, found.state, error) &&
                      (!found.first_node || reach_agents(options, job, &found, way, error));
    free(found.first_node);
    return good;
}

static bool fail_for_other_hubs(const struct job *job, const struct strings *steps,
                                struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; i < steps->count; i++)
        buffer_printf(&names, "%s%s.%s", i > 0 ? ", " : "", job->id, steps->items[i]);
    fail(error,
         "job %s has %zu hubs, and this reached only one; their agents are Slurm's steps %.500s, "
         "and "
         "scancel on one of those ends all that it runs",
         job->id, steps->count, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static int reach_and_work(const struct options *options, work_function *work)
{
    struct error error;
    struct job job;
    struct way_in way = {.relay.fd = -1};
    bool good = job_find(options, &job, &error) && find_hub(options, &job, &way, &error);
    int status = 0;
    if (good && way.listing)
        good = steps_print(options, job.id, way.listing, &error);
    else if (good)
        status = front_in_job(options, work);
    if (good && way.steps.count > 1 && !needs_running_job(options) &&
        (status != 0 || options->action == ACTION_STOP))
        good = fail_for_other_hubs(&job, &way.steps, &error);
    json_decref(way.listing);
    strings_free(&way.steps);
    job_free(&job);
    relay_close(&way.relay);
    return good ? status : front_fail(&error);
}

int other_job_run(const struct options *options, work_function *work)
{
    const bool had_other_defaults = is_in_another_job(options);
    if (options->job_id)
        user_job_enter(options->job_id);
    if (!had_other_defaults)
        return reach_and_work(options, work);

    struct error error;
    const struct strings *words = &options->command_line;
    struct options *again = options_parse((int)words->count, words->items, environ, &error);
    if (again) {
        free(again->job_id); /* it may be an array's */
        again->job_id = xstrdup(options->job_id);
    }
    const int status = again ? reach_and_work(again, work) : front_fail(&error);
    options_destroy(again);
    return status;
}
