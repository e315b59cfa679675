/* The hub and one agent, with a way between them that loses all it holds at random moments. */
#include "wire/transport/journal.h"

#include "common/memory.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS = 3, ROUNDS = 200000 };

static struct {
    struct hub_journal hub;
    struct agent_journal agent;
    struct buffer down, up[STEPS]; /* the way; frames of different steps may pass each other */
    uint32_t sent_down, got_down, sent_up[STEPS], got_up[STEPS];
    bool is_in_order;
    size_t most_kept;
} world = {.is_in_order = true};

static struct frame numbered(enum message_type type, uint32_t step, const uint32_t *number)
{
    return (struct frame){type, step, .payload = {(const char *)number, sizeof *number}};
}

static void expect(const struct frame *frame, uint32_t *next)
{
    world.is_in_order &= memcmp(frame->payload.data, next, sizeof *next) == 0;
    ++*next;
}

static void send_down(const struct frame *frame)
{
    hub_journal_add(&world.hub, shared_frame_create(frame));
    frame_append(&world.down, frame);
}

static void send_receipts(void)
{
    send_down(&(struct frame){AGENT_RECEIPTS, .payload = bytes_of(&world.hub.receipts)});
    world.hub.receipts.length = world.hub.receipt_weight = 0;
}

static void send_up(void *unused, const struct frame *frame)
{
    (void)unused;
    frame_append(&world.up[frame->id], frame);
}

static void arrive_down(const struct frame *frame)
{
    if (agent_journal_receive(&world.agent, frame))
        hub_journal_confirm(&world.hub, world.agent.received_count);
    if (frame->type == AGENT_RECEIPTS)
        agent_journal_take_receipts(&world.agent, frame->payload);
    else
        expect(frame, &world.got_down);
}

static void arrive_up(const struct frame *frame)
{
    expect(frame, &world.got_up[frame->id]);
    if (hub_journal_receive(&world.hub, frame))
        send_receipts();
}

static void deliver(struct buffer *way, size_t most, void (*arrive)(const struct frame *frame))
{
    struct bytes rest = bytes_of(way);
    for (struct frame frame; most > 0 && frame_next(&rest, &frame); most--)
        arrive(&frame);
    buffer_drop(way, way->length - rest.length);
}

static void lose_way_and_catch_up(void)
{
    send_receipts();
    world.down.length = 0;
    for (size_t step = 0; step < STEPS; step++)
        world.up[step].length = 0;
    hub_journal_confirm(&world.hub, world.agent.received_count);
    hub_journal_replay(&world.hub, 0, &world.down);
    if (rand() % 4 == 0) { /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
        lose_way_and_catch_up();
        return;
    }
    deliver(&world.down, SIZE_MAX, arrive_down);
    agent_journal_replay(&world.agent, send_up, NULL);
}

static void count_frame(void *count, const struct frame *frame)
{
    (void)frame;
    ++*(size_t *)count;
}

int main(void)
{
    srand(1); /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
    agent_journal_init(&world.agent);
    for (unsigned round = 0; round < ROUNDS; round++) {
        const unsigned dice = (unsigned)rand(),
                       step = dice % STEPS; /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
        const struct frame down = numbered(STEP_INPUT, step, &world.sent_down);
        const struct frame up = numbered(NODE_OUTPUT, step, &world.sent_up[step]);
        send_down(&down);
        agent_journal_add(&world.agent, &up);
        send_up(NULL, &up);
        world.sent_down++;
        world.sent_up[step]++;
        deliver(&world.down, dice / 8 % 4, arrive_down);
        deliver(&world.up[dice / 32 % STEPS], dice / 128 % 4, arrive_up);
        if (dice / 512 % 5000 == 0)
            lose_way_and_catch_up();
        if (round % 1000 == 0) {
            size_t kept = world.hub.unconfirmed.length / sizeof(void *);
            agent_journal_replay(&world.agent, count_frame, &kept);
            world.most_kept = MAX(world.most_kept, kept);
        }
    }
    lose_way_and_catch_up();
    for (size_t step = 0; step < STEPS; step++)
        deliver(&world.up[step], SIZE_MAX, arrive_up);
    tap_ok(world.is_in_order, "no frame comes twice or out of order");
    tap_same_number(world.got_down, ROUNDS, "all that went down arrives");
    tap_same_number(world.got_up[0] + world.got_up[1] + world.got_up[2], ROUNDS,
                    "all that went up arrives");
    tap_ok(world.most_kept < 1500, "the journals stay small (%zu frames)", world.most_kept);
    return tap_done();
}
