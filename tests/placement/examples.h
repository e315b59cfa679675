/* Tables of lines, each with the plan that it gives when it is alone in its job. */
#ifndef TESTS_PLACEMENT_EXAMPLES_H
#define TESTS_PLACEMENT_EXAMPLES_H

#include "tests/placement/model.h"

struct example {
    const char *claim, *line;
    const char *plan; /* NULL for a refusal */
    const char *says; /* in the refusal or the notes; NULL if there must be no note */
};

/* Makes a claim of each example, up to one without a claim, and destroys the job. */
void try_examples(struct allocation *job, const struct example *examples);

#endif
