#include "launcher/front/login_node.h"

#include "common/memory.h"
#include "launcher/inspect/queries.h"
#include "launcher/slurm/new_job.h"
#include "launcher/slurm/variables.h"
#include "placement/request/setting_value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* As srun does. A -J comes later on the line, and wins. */
static void name_job(const struct options *options, struct strings *words)
{
    const char *name = options->each.file ? options->each.file : options->parts[0].argv.items[0];
    strings_adopt(words, xasprintf("--job-name=%s", basename(name)));
}

/* The options are read again, now with the job's variables. The agents are then stopped, or Slurm
 * would record that it had to kill them. */
static int run_in_new_job(const struct options *outside, work_function *work)
{
    struct error error;
    const struct strings *words = &outside->salloc;
    struct options *options = options_parse((int)(words->count - outside->salloc_pxrun),
                                            words->items + outside->salloc_pxrun, environ, &error);
    if (!options)
        return front_fail(&error);
    const int status = front_in_job(options, work);
    options->action = ACTION_STOP;
    front_in_job(options, query_hub);
    options_destroy(options);
    return status;
}

int login_node_run(const struct options *options, work_function *work)
{
    struct strings words = {0};
    name_job(options, &words);
    /* The file of --multi-prog may have given it. */
    const struct setting_value *count = request_strongest(options->parts[0].request, SET_NTASKS);
    if (options->multi_prog && is_explicit(count))
        strings_adopt(&words, xasprintf("-n%" PRIu64, count->number));
    for (size_t i = 0; i < options->salloc_pxrun; i++)
        strings_add(&words, options->salloc.items[i]);
    int status;
    struct new_job *job = new_job_get(&words, &status);
    strings_free(&words);
    if (job) {
        if (options->verbose)
            fprintf(stderr, "pxrun: running in jobid %s\n", slurm_job_id());
        status = run_in_new_job(options, work);
        new_job_release(job, status);
    }
    return status;
}
