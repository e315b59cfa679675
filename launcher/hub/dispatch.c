/* Gives each message from a step server to the part of the hub that it concerns. */
#include "launcher/hub/collectives.h"
#include "launcher/hub/flow.h"
#include "launcher/hub/ledger.h"
#include "launcher/hub/names.h"
#include "launcher/hub/outcome.h"
#include "launcher/hub/queue.h"
#include "launcher/hub/spawn.h"
#include "launcher/hub/step.h"

static const char *node_of(const struct member *member)
{
    return member->step->hub->allocation->nodes[member->agent].name;
}

static void take_started(struct step *step)
{
    if (++step->members_started < step->plan->node_count)
        return;
    client_note(step->client, NOTE_STAGE, "all tasks run");
    spawn_answer(step, REPLY_OK);
}

/* Passes a request for a rank's PMIx data to the node that has the rank. */
static void take_fetch(struct member *asker, uint64_t call, struct reader *reader)
{
    struct hub *hub = asker->step->hub;
    struct step *step = steps_find(hub, unpack_u32(reader));
    const uint32_t rank = unpack_u32(reader);
    struct member *owner = NULL;
    if (step) {
        member_introduce(asker, step);
        owner =
            rank < step->plan->task_count ? &step->members[step->plan->node_of_rank[rank]] : NULL;
    }
    if (!owner || (owner->done && !owner->joined_mpi)) {
        /* What there is to know of a step as a whole came with the introduction. */
        steps_reply(hub, asker->step->id, &asker->agent, 1, call,
                    step && rank == ALL_RANKS ? REPLY_OK : REPLY_NOT_FOUND, (struct bytes){0});
        return;
    }
    struct buffer payload = {0};
    pack_u32(&payload, asker->step->id);
    pack_u32(&payload, asker->agent);
    pack_u64(&payload, call);
    pack_u32(&payload, rank);
    member_send(owner, STEP_FETCH, bytes_of(&payload));
    buffer_free(&payload);
}

static void take_fetched(struct hub *hub, struct reader *reader)
{
    const uint32_t step = unpack_u32(reader);
    const uint32_t agent = unpack_u32(reader);
    hub_multicast(hub, STEP_REPLY, step, &agent, 1, reader->rest);
}

static void take_call(struct member *member, enum message type, struct reader *reader)
{
    struct hub *hub = member->step->hub;
    const uint64_t call = unpack_u64(reader);
    if (type == CALL_COLLECTIVE)
        collectives_join(hub->collectives, member, call, reader);
    else if (type == CALL_FETCH)
        take_fetch(member, call, reader);
    else if (type == CALL_PUBLISH)
        names_publish(hub->names, member, call, reader);
    else if (type == CALL_LOOKUP)
        names_lookup(hub->names, member, call, reader);
    else if (type == CALL_UNPUBLISH)
        names_unpublish(hub->names, member, call, reader);
    else if (type == CALL_SPAWN)
        spawn_step(member, call, reader);
}

static void take_news(struct member *member, enum message type, struct reader *reader)
{
    struct step *step = member->step;
    struct outcome *outcome = step->client->outcome;
    struct error error;
    switch (type) {
    case NODE_MASTER:
        step_send(step, STEP_MASTER, reader->rest);
        break;
    case NODE_STARTED:
        take_started(step);
        break;
    case NODE_OUTPUT:
        flow_pass_output(member, reader->rest);
        break;
    case NODE_INPUT_STORED:
        flow_take_input_receipt(member);
        break;
    case NODE_WANT_INPUT:
        flow_want_input(step);
        break;
    case NODE_NOTE:
        outcome_take_note(outcome, node_of(member), unpack_text(reader));
        break;
    case NODE_JOINED:
        member->joined_mpi = true;
        outcome_take_joining(outcome, step);
        break;
    case NODE_ENDS:
        outcome_take_ends(outcome, step, reader);
        break;
    case NODE_ABORT:
        outcome_take_abort(outcome, step, reader);
        break;
    case NODE_FAULT:
        fail(&error, "on %s: %s", node_of(member), unpack_text(reader));
        outcome_fault(outcome, &error);
        break;
    case NODE_LOST:
        fail(&error, "lost the step on %s: %s", node_of(member), unpack_text(reader));
        member_lose(member, &error);
        break;
    case NODE_VACATED:
        ledger_vacate(step->hub->ledger, member);
        queue_reconsider(step->hub);
        break;
    case NODE_DONE:
        member_finish(member);
        break;
    default:
        take_call(member, type, reader);
    }
}

void steps_receive(struct hub *hub, const struct frame *frame)
{
    struct reader reader = {.rest = frame->payload};
    struct member *member = ledger_find_member(hub->ledger, frame->first, frame->step);
    /* A step server still answers for its ranks' data when it is done. */
    if (frame->type == NODE_FETCHED)
        take_fetched(hub, &reader);
    else if (member)
        take_news(member, frame->type, &reader);
}
