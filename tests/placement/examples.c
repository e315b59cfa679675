#include "tests/placement/examples.h"

#include "common/buffer.h"
#include "tests/tap.h"

#include <string.h>

static void try_example(const struct allocation *job, const struct example *example)
{
    struct plan *plan;
    struct error error = {0};
    model_plan(job, NULL, example->line, &plan, &error);
    char *got = plan ? model_describe(plan, job) : NULL;
    struct buffer said = {0};
    for (size_t i = 0; plan && i < plan->notes.count; i++)
        buffer_printf(&said, "%s. ", plan->notes.items[i]);
    const char *text = plan ? buffer_text(&said) : error.text;
    const bool placed_right = example->plan ? got && strcmp(got, example->plan) == 0
                                            : !got && error.status == STATUS_FAILED;
    if (!tap_ok(placed_right && (example->says ? strstr(text, example->says) != NULL : !*text),
                "%s", example->claim))
        tap_note("%s gives '%s' and says '%s'", example->line, got ? got : "no plan", text);
    buffer_free(&said);
    free(got);
    plan_destroy(plan);
}

void try_examples(struct allocation *job, const struct example *examples)
{
    for (; examples->claim; examples++)
        try_example(job, examples);
    allocation_destroy(job);
}
