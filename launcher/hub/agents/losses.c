/* A dead agent's node gets no more steps from that moment. Its steps are failed a little later,
 * when srun has had the time to say whether Slurm killed it. Then the controller is asked whether
 * the job still has the node, and if so, a new agent is started there. */
#include "launcher/hub/agents/losses.h"

#include "common/log.h"
#include "common/memory.h"
#include "launcher/hub/agents/revival.h"
#include "launcher/slurm/roll_call.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct node_fate {
    bool is_taken, is_drained, was_revived;
    bool is_held; /* `loss` waits for srun's last words */
    struct agent_loss loss;
};

struct losses {
    struct loss_setting of;
    struct revivals *revivals;
    struct roll_call *roll_call; /* NULL where Slurm has no say */
    struct node_fate *fates;
    bool tells, srun_has_ended;
};

static void set_state(const struct losses *losses, uint32_t agent, enum node_state state)
{
    losses->of.handlers->node_changed(losses->of.owner, agent, state);
}

void describe_cancellation(struct error *error)
{
    fail(error, "Slurm cancelled the agents' step, and with it every step of pxrun's in the job");
    error->status = STATUS_SIGNALLED + SIGKILL;
}

static void fail_steps(const struct losses *losses, uint32_t agent, struct agent_loss loss)
{
    struct error why;
    if (loss.loss == LOSS_DIED && last_words_of_srun(losses->of.words)->is_cancelled)
        describe_cancellation(&why);
    else
        links_describe_loss(losses->of.links, agent, loss, &why);
    log_debug("%s", why.text);
    losses->of.handlers->node_lost(losses->of.owner, agent, &why);
}

static void on_taken(void *owner, const struct job_node *node)
{
    struct losses *losses = owner;
    const uint32_t agent = (uint32_t)node->index;
    if (node->lost || losses->fates[agent].is_taken)
        return;
    losses->fates[agent] = (struct node_fate){.is_taken = true};
    revivals_remove(losses->revivals, agent);
    links_drop(losses->of.links, agent);
    set_state(losses, agent, NODE_IS_LOST);
    fail_steps(losses, agent, (struct agent_loss){.loss = LOSS_TAKEN});
}

void losses_take_node_failure(struct losses *losses, const char *name)
{
    const struct job_nodes *nodes = losses->of.nodes;
    for (unsigned component = 0; component < job_nodes_component_count(nodes); component++)
        if (job_nodes_find(nodes, component, name))
            on_taken(losses, job_nodes_find(nodes, component, name));
}

static void on_roll_called(void *owner)
{
    const struct losses *losses = owner;
    revivals_start(losses->revivals);
}

static void on_drained(void *owner, const struct job_node *node, bool is_drained)
{
    struct losses *losses = owner;
    losses->fates[node->index].is_drained = is_drained;
    if (losses->tells)
        losses->of.handlers->node_drained(losses->of.owner, (uint32_t)node->index, is_drained);
}

static void on_revival_failed(void *owner, uint32_t agent)
{
    (void)agent;
    const struct losses *losses = owner;
    losses->of.handlers->degraded(losses->of.owner);
}

struct losses *losses_create(const struct loss_setting *setting)
{
    static const struct roll_call_handlers handlers = {on_taken, on_roll_called, on_drained};
    struct losses *losses = xcalloc(1, sizeof *losses);
    losses->of = *setting;
    losses->fates = xcalloc(setting->nodes->count, sizeof *losses->fates);
    losses->revivals = revivals_create(setting->loop, setting->bootstrap, setting->nodes,
                                       on_revival_failed, losses);
    if (setting->job_id)
        losses->roll_call =
            roll_call_create(setting->loop, setting->job_id, setting->nodes, &handlers, losses);
    losses_ask_for_drains(losses);
    return losses;
}

void losses_destroy(struct losses *losses)
{
    if (!losses)
        return;
    roll_call_destroy(losses->roll_call);
    revivals_destroy(losses->revivals);
    free(losses->fates);
    free(losses);
}

void losses_start_telling(struct losses *losses)
{
    losses->tells = true;
    for (uint32_t agent = 0; agent < losses->of.nodes->count; agent++)
        if (losses->fates[agent].is_drained)
            losses->of.handlers->node_drained(losses->of.owner, agent, true);
}

void losses_ask_for_drains(struct losses *losses)
{
    if (losses->roll_call)
        roll_call_ask_for_drains(losses->roll_call);
}

static void ask_slurm_and_revive(struct losses *losses)
{
    if (losses->roll_call)
        roll_call_ask_for_nodes(losses->roll_call);
    else
        revivals_start(losses->revivals);
}

void losses_take(struct losses *losses, uint32_t agent, struct agent_loss loss)
{
    if (loss.loss == LOSS_SILENT) {
        set_state(losses, agent, NODE_IS_SILENT);
        fail_steps(losses, agent, loss);
        ask_slurm_and_revive(losses);
        return;
    }
    set_state(losses, agent, NODE_IS_RESTARTING);
    losses->fates[agent].is_held = true;
    losses->fates[agent].loss = loss;
    last_words_await(losses->of.words);
}

/* `except` is a component whose first agents do not count, or UINT_MAX. */
static bool has_agents(const struct losses *losses, unsigned except)
{
    for (uint32_t agent = 0; agent < losses->of.nodes->count; agent++)
        if (links_reach(losses->of.links, agent) &&
            (losses->fates[agent].was_revived ||
             losses->of.nodes->items[agent]->component != except))
            return true;
    return false;
}

void losses_release(struct losses *losses)
{
    const bool revives = !losses->srun_has_ended && has_agents(losses, UINT_MAX) &&
                         !last_words_of_srun(losses->of.words)->is_cancelled;
    bool had_any = false;
    for (uint32_t agent = 0; agent < losses->of.nodes->count; agent++) {
        if (!losses->fates[agent].is_held)
            continue;
        had_any = true;
        losses->fates[agent].is_held = false;
        fail_steps(losses, agent, losses->fates[agent].loss);
        if (revives)
            revivals_add(losses->revivals, agent);
    }
    if (had_any && revives)
        ask_slurm_and_revive(losses);
    else if (had_any)
        losses->of.handlers->degraded(losses->of.owner);
}

void losses_take_answer(struct losses *losses, uint32_t agent, const char *address)
{
    if (!revivals_await(losses->revivals, agent) || links_reach(losses->of.links, agent))
        return;
    if (address)
        links_set_address(losses->of.links, agent, address);
    else
        revivals_take_failure(losses->revivals, agent);
}

void losses_take_report(struct losses *losses, uint32_t agent)
{
    struct node_fate *fate = &losses->fates[agent];
    revivals_remove(losses->revivals, agent);
    fate->was_revived = true;
    set_state(losses, agent, fate->is_drained ? NODE_IS_DRAINED : NODE_IS_UP);
}

/* It ends by itself when the last agent that it started has died. That harms no other. */
bool losses_take_end_of_srun(struct losses *losses, unsigned component)
{
    const bool goes_on =
        has_agents(losses, component) && !last_words_of_srun(losses->of.words)->is_cancelled;
    losses->srun_has_ended = !goes_on;
    return goes_on;
}
