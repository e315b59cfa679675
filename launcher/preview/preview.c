#include "launcher/preview/preview.h"

#include "common/memory.h"
#include "launcher/preview/plan_view.h"
#include "launcher/preview/saved.h"

#include <unistd.h>

static bool wants_colour(void)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refused && *refused) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static void print_plan(const struct options *options, const struct plan *plan,
                       const struct allocation *allocation)
{
    for (size_t i = 0; !options->quiet && i < plan->notes.count; i++)
        fprintf(stderr, "pxrun: note: %s\n", plan->notes.items[i]);
    if (options->format == FORMAT_JSON) {
        for (size_t i = 0; i < plan->explanation.count; i++)
            fprintf(stderr, "pxrun: %s\n", plan->explanation.items[i]);
        print_json(stdout, plan, allocation);
        return;
    }
    for (size_t i = 0; i < plan->explanation.count; i++)
        printf("%s\n%s", plan->explanation.items[i], i + 1 == plan->explanation.count ? "\n" : "");
    struct plan_view view;
    plan_view_init(&view, plan, allocation, options->verbose > 0, wants_colour());
    (options->format == FORMAT_MAP ? print_map : print_table)(stdout, &view);
    plan_view_free(&view);
}

static bool show_plan(const struct options *options, const struct allocation *allocation,
                      struct error *error)
{
    struct request **requests = xcalloc(options->part_count, sizeof(struct request *));
    for (size_t i = 0; i < options->part_count; i++)
        requests[i] = options->parts[i].request;
    const struct placement_input input = {
        .part_count = options->part_count,
        .parts = requests,
        .allocation = allocation,
        .explain = options->explain,
    };
    struct plan *plan;
    const bool placed = plan_create(&input, &plan, error) == PLAN_PLACED;
    free(requests);
    if (!placed)
        return false;
    print_plan(options, plan, allocation);
    plan_destroy(plan);
    return (fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(error, "cannot write the plan");
}

bool preview(const struct options *options, const struct allocation *allocation,
             struct error *error)
{
    if (options->save_allocation_file && !save_allocation(options, allocation, error))
        return false;
    return options->format == FORMAT_NONE || show_plan(options, allocation, error);
}
