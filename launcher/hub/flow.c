#include "launcher/hub/flow.h"

#include "common/memory.h"

enum {
    CREDIT_FOR_A_STEP = 4 << 20,
    MIN_CREDIT = 16 << 10,
    MAX_CREDIT = 512 << 10,
    MAX_UNWRITTEN = 4 * WRITTEN_BATCH,
};

uint32_t flow_credit_for(size_t node_count)
{
    return (uint32_t)MIN(MAX(CREDIT_FOR_A_STEP / node_count, MIN_CREDIT), MAX_CREDIT);
}

static void repay(struct member *member)
{
    if (member->owed_credit < member->step->facts.output_credit / 2)
        return;
    struct buffer payload = {0};
    pack_u32(&payload, member->owed_credit);
    member_send(member, STEP_CREDIT, bytes_of(&payload));
    buffer_free(&payload);
    member->owed_credit = 0;
}

void flow_pass_output(struct member *member, struct bytes payload)
{
    struct client *client = member->step->client;
    client_forward(client, TELL_OUTPUT, payload);
    client->unwritten += client->gone ? 0 : payload.length;
    member->owed_credit += (uint32_t)payload.length;
    if (client->unwritten < MAX_UNWRITTEN)
        repay(member);
}

void flow_confirm_output(struct client *client, size_t bytes)
{
    const bool was_behind = client->unwritten >= MAX_UNWRITTEN;
    client->unwritten -= MIN(bytes, client->unwritten);
    if (!was_behind || client->unwritten >= MAX_UNWRITTEN)
        return;
    struct step *step;
    LIST_FOREACH (step, &client->steps, of_client)
        for (size_t i = 0; step->state == STEP_IS_RUNNING && i < step->plan->node_count; i++)
            repay(&step->members[i]);
}

static bool takes_input(const struct member *member)
{
    const struct step *step = member->step;
    const struct route *route = &step->submission.launch.input;
    return !member->done && (route->kind != ROUTE_ONE_RANK ||
                             member == &step->members[step->plan->node_of_rank[route->rank]]);
}

void flow_send_input(struct step *step, struct bytes chunk)
{
    const bool to_all = step->submission.launch.input.kind == ROUTE_CLIENT;
    if (to_all)
        step_send(step, STEP_INPUT, chunk);
    step->input_in_flight = true;
    step->input_wanted = false;
    for (size_t i = 0; i < step->plan->node_count; i++) {
        struct member *member = &step->members[i];
        member->owes_input_receipt = takes_input(member);
        step->input_receipts_owed += member->owes_input_receipt;
        if (member->owes_input_receipt && !to_all)
            member_send(member, STEP_INPUT, chunk);
    }
}

static void ask_if_due(struct step *step)
{
    if (step->input_in_flight && step->input_wanted && step->input_receipts_owed == 0) {
        step->input_in_flight = false;
        client_send(step->client, TELL_WANT_INPUT, NULL);
    }
}

void flow_take_input_receipt(struct member *member)
{
    if (!member->owes_input_receipt)
        return;
    member->owes_input_receipt = false;
    member->step->input_receipts_owed--;
    ask_if_due(member->step);
}

void flow_want_input(struct step *step)
{
    step->input_wanted = true;
    ask_if_due(step);
}
