/* A step that is denied on one node gives up all the others, so two hubs never wait for each other.
 * It does so only when all have answered, so that no late answer is taken for its next plan's. */
#include "launcher/hub/rivals.h"

#include "common/log.h"
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/tries.h"

#include <stdlib.h>

struct asked_claim {
    struct plan *plan;
    hwloc_bitmap_t unanswered; /* agents */
    bool is_denied;
};

static void send_claim(const struct step *step, size_t plan_node, bool holds)
{
    const struct plan *plan = step->ticket.claim.plan;
    const struct resources *claim = &plan->layouts[plan->nodes[plan_node].layout].claim;
    const uint32_t agent = (uint32_t)plan->nodes[plan_node].node;
    struct buffer payload = {0};
    message_encode(&(struct message){AGENT_CLAIM, .claim = {claim->cpus, claim->gpus, holds}},
                   &payload);
    agents_send(step->hub->agents,
                &(struct frame){AGENT_CLAIM, step->info.id, agent, agent, bytes_of(&payload)});
    buffer_free(&payload);
}

void rivals_take_news(struct hub *hub, uint32_t agent)
{
    log_debug("agent %u has met another hub's", agent);
    for (struct step *step = steps_first(hub->steps); step && !hub->has_rivals;
         step = TAILQ_NEXT(step, link))
        for (size_t i = 0; step->plan && i < step->plan->node_count; i++)
            if (claim_holds_node(&step->ticket.claim, i))
                send_claim(step, i, true);
    hub->has_rivals = true;
    agents_send(hub->agents, &(struct frame){AGENT_SHARE_NODE, 0, agent, agent, {0}});
}

bool rivals_ask(struct step *step, struct plan *plan)
{
    if (!step->hub->has_rivals || !plan_claims_anything(plan))
        return false;
    if (step->state == STEP_IS_NEW)
        step_set_state(step, STEP_IS_WAITING);
    step->asked = xcalloc(1, sizeof *step->asked);
    *step->asked = (struct asked_claim){plan, must(hwloc_bitmap_alloc()), false};
    for (size_t i = 0; i < plan->node_count; i++) {
        hwloc_bitmap_set(step->asked->unanswered, (unsigned)plan->nodes[i].node);
        send_claim(step, i, true);
    }
    return true;
}

static struct plan *stop_asking(struct step *step)
{
    struct plan *plan = step->asked->plan;
    hwloc_bitmap_free(step->asked->unanswered);
    free(step->asked);
    step->asked = NULL;
    return plan;
}

void rivals_release_node(const struct step *step, size_t plan_node)
{
    if (step->hub->has_rivals && claim_holds_node(&step->ticket.claim, plan_node))
        send_claim(step, plan_node, false);
}

bool rivals_withdraw(struct step *step)
{
    if (!step->asked)
        return false;
    for (size_t i = 0; i < step->asked->plan->node_count; i++)
        rivals_release_node(step, i);
    ledger_release(step->hub->ledger, &step->ticket.claim);
    step->ticket.claim.plan = NULL;
    plan_destroy(stop_asking(step));
    queue_reconsider(step->hub->queue);
    hub_review(step->hub);
    return true;
}

/* Returns whether the step has all that it asked for. */
static bool count_answer(struct step *step, uint32_t agent, bool is_granted)
{
    struct asked_claim *asked = step->asked;
    if (!asked || !hwloc_bitmap_isset(asked->unanswered, agent))
        return false;
    hwloc_bitmap_clr(asked->unanswered, agent);
    asked->is_denied |= !is_granted;
    if (!hwloc_bitmap_iszero(asked->unanswered))
        return false;
    if (!asked->is_denied)
        return true;
    rivals_withdraw(step);
    tries_avoid_rivals(step);
    queue_add(step->hub->queue, &step->ticket);
    return false;
}

struct step *rivals_take_answer(struct hub *hub, const struct frame *frame, struct plan **plan)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return NULL;
    ledger_set_foreign(hub->ledger, frame->first, message.claim.cpus, message.claim.gpus);
    queue_reconsider(hub->queue);
    hub_review(hub);
    struct step *step = steps_find_in_any_state(hub->steps, frame->id);
    const bool has_all = step && count_answer(step, frame->first, message.claim.holds);
    message_free(&message);
    if (has_all)
        *plan = stop_asking(step);
    return has_all ? step : NULL;
}

void rivals_lose_agent(struct step *step, uint32_t agent)
{
    for (size_t i = 0; step->asked && i < step->asked->plan->node_count; i++)
        step->asked->is_denied |= step->asked->plan->nodes[i].node == agent;
    count_answer(step, agent, false);
}
