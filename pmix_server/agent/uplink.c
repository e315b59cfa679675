/* All that an agent sends to its parent, for itself and for those below. */
#include "pmix_server/agent/agent.h"
#include "pmix_server/agent/fences.h"
#include "pmix_server/agent/merge.h"

static void send_to_parent(void *owner, const struct frame *frame)
{
    const struct agent *agent = owner;
    if (agent->parent)
        channel_send(agent->parent, frame);
}

void uplink_open(struct agent *agent)
{
    merge_destroy(agent->merge);
    agent->merge =
        merge_create(agent->loop, agent->number, agent->last_below, send_to_parent, agent);
}

/* Slurm signals all agents alike, and the hub needs to hear it only once. */
static bool is_news(struct agent *agent, enum message_type type)
{
    bool was_told;
    switch (type) {
    case AGENT_SUSPENDED:
    case AGENT_RESUMED:
        was_told = agent->told_suspended == (type == AGENT_SUSPENDED);
        agent->told_suspended = type == AGENT_SUSPENDED;
        return !was_told;
    case AGENT_WARNED:
        was_told = ev_now(agent->loop) < agent->told_warned + 1;
        if (!was_told)
            agent->told_warned = ev_now(agent->loop);
        return !was_told;
    case AGENT_TERMINATED:
        was_told = agent->told_terminated;
        agent->told_terminated = true;
        return !was_told;
    default:
        return true;
    }
}

void uplink_send(struct agent *agent, const struct frame *frame)
{
    if (agent->parent && is_news(agent, frame->type))
        merge_send(agent->merge, frame);
}

static void send_own(struct agent *agent, const struct frame *frame)
{
    if (agent->keeps_journal && !agent->retiring)
        agent_journal_add(&agent->journal, frame);
    if (!agent->awaits_replay)
        uplink_send(agent, frame);
}

static void send_again(void *agent, const struct frame *frame)
{
    uplink_send(agent, frame);
}

void uplink_catch_up(struct agent *agent)
{
    agent->awaits_replay = false;
    agent_journal_replay(&agent->journal, send_again, agent);
}

void agent_send_up(struct agent *agent, uint32_t id, const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    send_own(agent,
             &(struct frame){message->type, id, agent->number, agent->number, bytes_of(&payload)});
    buffer_free(&payload);
}

void agent_pass_up(struct agent *agent, uint32_t step, const struct frame *frame)
{
    struct message message;
    if (frame->type == CALL_COLLECTIVE && frame_decode(frame, &message)) {
        fences_join(agent->fences, step, &message);
        agent_send_up(agent, step, &message);
        message_free(&message);
    } else {
        send_own(agent,
                 &(struct frame){frame->type, step, agent->number, agent->number, frame->payload});
    }
}

void agent_consider_leaving(struct agent *agent)
{
    if (agent->retiring && LIST_EMPTY(&agent->servers))
        ev_break(agent->loop, EVBREAK_ALL);
}
