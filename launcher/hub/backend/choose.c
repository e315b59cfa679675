#include "launcher/hub/backend/choose.h"

#include "launcher/hub/agents/agents.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/command.h"
#include "launcher/slurm/site.h"
#include "launcher/slurm/task_step.h"

#include <string.h>

static bool has_srun(const struct step *step)
{
    return step->hub->job.options.bootstrap == BOOTSTRAP_SRUN;
}

static bool fail_without_srun(const struct step *step, const char *reason, struct error *error)
{
    if (!step->hub->job.id)
        return fail(error, "%s needs a step of Slurm's, and there is no job; run it under salloc",
                    reason);
    return fail(error,
                "%s needs a step of Slurm's, but this job's agents were started without srun; "
                "run pxrun --stop, and leave out --bootstrap",
                reason);
}

bool backend_choose(struct step *step, struct error *error)
{
    const struct backend_request *request = &step->command->submission.backend;
    if (!request->mpi_was_named && has_srun(step) &&
        slurm_config_defaults_to_cray(&agents_facts(step->hub->agents)->config))
        step->launch.pals = true;

    step->backend = &agents_backend;
    if (!request->needs_srun && request->choice != BACKEND_SRUN)
        return true;
    if (request->choice == BACKEND_AGENTS)
        return fail(error,
                    "%s needs a step of Slurm's, which --backend=agents forbids; leave out one of "
                    "them",
                    request->needs_srun);
    if (!has_srun(step))
        return fail_without_srun(step, request->needs_srun ? request->needs_srun : "--backend=srun",
                                 error);
    step->backend = &srun_backend;
    return true;
}

/* A host that the step has through two components of its job, or NULL. */
static const char *find_shared_host(const struct step *step)
{
    const struct node *nodes = step->hub->allocation->nodes;
    for (size_t i = 0; i < step->plan->node_count; i++) {
        const struct node *node = &nodes[step->nodes[i].agent];
        for (size_t j = 0; node->component > 0 && j < step->plan->node_count; j++)
            if (j != i && strcmp(nodes[step->nodes[j].agent].name, node->name) == 0)
                return node->name;
    }
    return NULL;
}

bool backend_settle(struct step *step, char **explanation, struct error *error)
{
    const struct backend_request *request = &step->command->submission.backend;
    const char *needs_srun = request->needs_srun;
    if (!needs_srun && request->choice == BACKEND_AUTO && has_srun(step))
        needs_srun =
            task_step_reason(&agents_facts(step->hub->agents)->config, step->plan, &step->launch);
    if (needs_srun)
        step->backend = &srun_backend;
    const char *shared = step->backend == &srun_backend ? find_shared_host(step) : NULL;
    if (shared)
        return fail(error,
                    "%s needs a step of Slurm's, which pxrun cannot give to two components on the "
                    "same node, %s; ask for the job with --exclusive",
                    needs_srun ? needs_srun : "--backend=srun", shared);
    if (step->backend == &agents_backend)
        site_confine_memory(&agents_facts(step->hub->agents)->config, step->ticket.parts,
                            &step->launch);
    if (needs_srun)
        *explanation = xasprintf("because %s needs a step of Slurm's", needs_srun);
    else if (request->choice != BACKEND_AUTO)
        *explanation = xstrdup("as --backend asks");
    else
        *explanation = xstrdup("because nothing needs a step of Slurm's");
    return true;
}
