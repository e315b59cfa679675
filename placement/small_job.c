#include "placement/small_job.h"

#include "common/memory.h"
#include "placement/request/setting_value.h"

#include <stdio.h>
#include <stdlib.h>

/* From any weaker source, a number of nodes would only be a wish. The caller destroys the result.
 */
static struct request *with_number(const struct request *request, enum setting_key key,
                                   size_t number)
{
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%zu", number);
    struct request *copy = request_copy_without(request, SETTING_KEY_COUNT);
    request_add(copy, &(struct setting){key, text, {FROM_COMMAND_LINE, "--each"}},
                &(struct error){0});
    return copy;
}

/* The number of its nodes in an idle job. 0 if it is refused, or if tasks would share CPUs. */
static size_t count_nodes(struct request *request, const struct allocation *allocation)
{
    const struct placement_input input = {
        .part_count = 1, .parts = &request, .allocation = allocation};
    struct plan *plan;
    if (plan_create(&input, &plan, &(struct error){0}) != PLAN_PLACED)
        return 0;
    size_t count = plan->node_count;
    for (size_t i = 0; i < plan->layout_count; i++)
        if (plan->layouts[i].oversubscribed)
            count = 0;
    plan_destroy(plan);
    return count;
}

static bool fits_on(const struct request *request, const struct allocation *allocation,
                    size_t nodes)
{
    struct request *narrowed = with_number(request, SET_NODES, nodes);
    const bool fits = count_nodes(narrowed, allocation) > 0;
    request_destroy(narrowed);
    return fits;
}

/* 0 if there is nothing to narrow. */
static size_t fewest_nodes(struct request *request, const struct allocation *allocation)
{
    const struct setting_value *tasks = request_strongest(request, SET_NTASKS);
    if (request_strongest(request, SET_NODES) || request_strongest(request, SET_NODELIST) ||
        (tasks && tasks->number == 1))
        return 0;
    if (fits_on(request, allocation, 1))
        return 1;
    size_t too_few = 1, enough = count_nodes(request, allocation);
    while (too_few + 1 < enough) {
        const size_t middle = (too_few + enough) / 2;
        if (fits_on(request, allocation, middle))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}

static void work_out(struct small_job *job, const struct request *asked,
                     const struct allocation *allocation)
{
    const bool may_choose =
        allocation->component_count > 1 && !request_strongest(asked, SET_HET_GROUP);
    job->count = may_choose ? allocation->component_count : 1;
    job->requests = xcalloc(job->count, sizeof(struct request *));
    for (size_t i = 0; i < job->count; i++) {
        struct request *request = may_choose ? with_number(asked, SET_HET_GROUP, i)
                                             : request_copy_without(asked, SETTING_KEY_COUNT);
        const size_t nodes = fewest_nodes(request, allocation);
        job->requests[i] = nodes > 0 ? with_number(request, SET_NODES, nodes) : request;
        if (nodes > 0)
            request_destroy(request);
    }
}

void small_job_free(struct small_job *job)
{
    for (size_t i = 0; i < job->count; i++)
        request_destroy(job->requests[i]);
    free(job->requests);
    *job = (struct small_job){0};
}

enum plan_status small_job_plan(struct small_job *job, const struct placement_input *input,
                                struct plan **plan, struct error *error)
{
    if (job->count == 0)
        work_out(job, input->parts[0], input->allocation);
    struct placement_input choice = *input;
    choice.parts = job->requests;
    enum plan_status best = plan_create(&choice, plan, error);
    for (size_t i = 1; best != PLAN_PLACED && i < job->count; i++) {
        struct error reason;
        choice.parts = &job->requests[i];
        const enum plan_status status = plan_create(&choice, plan, &reason);
        if (status == PLAN_MUST_WAIT && best == PLAN_REFUSED)
            *error = reason;
        if (status != PLAN_REFUSED)
            best = status;
    }
    return best;
}
