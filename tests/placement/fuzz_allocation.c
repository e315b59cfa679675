/* Any allocation file is refused, or can be planned on, shown, and saved without change. */
#include "tests/placement/model.h"

#include "common/memory.h"
#include "launcher/preview/plan_view.h"
#include "launcher/preview/saved.h"
#include "placement/model/allocation_json.h"

#include <assert.h>

static void plan_and_show(const struct allocation *job, const char *line)
{
    struct plan *plan;
    if (model_plan(job, NULL, line, &plan, &(struct error){0}) != PLAN_PLACED)
        return;
    FILE *out = must(fopen("/dev/null", "we"));
    struct plan_view view;
    plan_view_init(&view, plan, job, false, true);
    print_table(out, &view);
    print_map(out, &view);
    print_json(out, plan, job);
    plan_view_free(&view);
    fclose(out);
    plan_destroy(plan);
}

static void save_and_read(const struct allocation *job)
{
    json_t *saved = allocation_to_json(job);
    struct allocation *again = allocation_from_json(saved, &(struct error){0});
    assert(again);
    json_t *saved_again = allocation_to_json(again);
    assert(json_equal(saved, saved_again));
    json_decref(saved);
    json_decref(saved_again);
    allocation_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    json_t *json = json_loadb((const char *)data, size, 0, NULL);
    /* Topologies are files, and hwloc's to parse. */
    for (size_t i = 0; i < json_array_size(json_object_get(json, "nodes")); i++)
        json_object_del(json_array_get(json_object_get(json, "nodes"), i), "topology");
    struct allocation *job = json ? read_saved_allocation(json, "job.json", &error) : NULL;
    if (job) {
        struct request *request = request_create();
        read_saved_variables(json, request, &error);
        request_destroy(request);
        plan_and_show(job, "--ntasks=3 --mem-bind=rank --socket=numa --ntasks-per-socket=2");
        plan_and_show(job, "--ntasks-per-gpu=2 --cpus-per-task=2 --cpu-bind=ldoms");
        plan_and_show(job, "--gpus-per-socket=1 --gpu-bind=closest --cpu-bind=rank_ldom");
        save_and_read(job);
    }
    allocation_destroy(job);
    json_decref(json);
    return 0;
}
