/* Any line of settings, bindings included, is refused or planned: alone, and beside itself. */
#include "tests/placement/model.h"

#include "common/memory.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct allocation *job = model_job((struct shape){2, 1, 2, 2, 2, 2}, 3);
    model_set(job->nodes[1].held.cpus, "1-4,9-11");
    model_set(job->nodes[1].held.gpus, "1,3");
    struct model_steps running;
    model_steps_init(&running, job);
    char *line = xstrndup((const char *)data, size);
    for (int i = 0; i < 2; i++) {
        struct plan *plan;
        struct error error;
        if (model_plan(job, model_steps_leave(&running), line, &plan, &error) != PLAN_PLACED)
            break;
        free(model_describe(plan, job));
        const bool was_free = model_steps_start(&running, plan);
        assert(was_free);
    }
    free(line);
    model_steps_free(&running);
    allocation_destroy(job);
    return 0;
}
