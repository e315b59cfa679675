/* Any line of settings, bindings included, is refused or planned: alone, and beside itself. */
#include "tests/placement/model.h"

#include "common/memory.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct allocation *job = model_job((struct shape){2, 1, 2, 2, 2, 2}, 3);
    model_set(job->nodes[1].held.cpus, "1-4,9-11");
    model_set(job->nodes[1].held.gpus, "1,3");
    struct resources *ledger = ledger_create(job);
    char *line = xstrndup((const char *)data, size);
    struct plan *plan;
    struct error error;
    for (int i = 0; i < 2 && model_plan(job, ledger, line, &plan, &error) == PLAN_PLACED; i++) {
        const bool was_free = ledger_claim(ledger, plan);
        assert(was_free);
        free(model_describe(plan, job));
        plan_destroy(plan);
    }
    free(line);
    ledger_destroy(ledger, job);
    allocation_destroy(job);
    return 0;
}
