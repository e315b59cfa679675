/* Which back end runs a step. */
#include "launcher/hub/backend/backend.h"

bool backend_choose(struct step *step, struct error *error)
{
    (void)error;
    step->backend = &agents_backend;
    return true;
}

void backend_settle(struct step *step)
{
    (void)step;
}
