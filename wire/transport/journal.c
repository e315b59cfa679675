/* Down the tree, frames keep their order. So an agent only counts those for it, and the hub keeps
 * what lies beyond the last count that it has heard.
 *
 * Up the tree, merging delays some frames and lets others pass, so a count would not say which have
 * arrived. The hub writes a receipt for each instead, with its type, id and call. Frames that agree
 * in those do keep their order, so a receipt strikes off the oldest that fits. Receipts go down as
 * any other frame does, and so none is lost either.
 *
 * After an adoption the agent sends its count. It gets the frames that it has missed, the last of
 * which has the latest receipts, and then sends again all that is not struck off. */
#include "wire/transport/journal.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* A journal is emptied once its frames weigh this much. Each weighs its bytes and a little more. A
 * frame for many agents is shared out among them, so that they do not all answer every time. */
enum { FRAME_WEIGHT = 256, MOST_DOWN = 32 << 10, MOST_UP = 256 << 10 };

struct shared_frame {
    size_t references;
    struct frame frame;
    char payload[];
};

struct kept_frame {
    TAILQ_ENTRY(kept_frame) entry;
    struct frame frame;
    char payload[];
};

static struct frame copy_frame(const struct frame *frame, char *room)
{
    struct frame copy = *frame;
    if (frame->payload.length > 0)
        memcpy(room, frame->payload.data, frame->payload.length);
    copy.payload.data = room;
    return copy;
}

/* The others are about the tree or the whole job, and are said again if they still hold. */
static bool is_kept(enum message_type type)
{
    if (type == NODE_USAGE) /* it is added up on its way, and must not count twice */
        return false;
    const enum message_route route = message_route(type);
    return route == STEP_TO_HUB || route == STEP_CALLS_HUB || type == TUNNEL_UP ||
           type == TUNNEL_CLOSED || type == AGENT_GAVE_UP || type == AGENT_BACK ||
           type == AGENT_RIVALLED || type == AGENT_OTHERS_HOLD;
}

static struct bytes call_of(const struct frame *frame)
{
    const bool has_call = message_row(frame->type)->has_call;
    return (struct bytes){frame->payload.data,
                          has_call ? MIN(frame->payload.length, sizeof(uint64_t)) : 0};
}

struct shared_frame *shared_frame_create(const struct frame *frame)
{
    struct shared_frame *shared = xcalloc(1, sizeof *shared + frame->payload.length);
    shared->frame = copy_frame(frame, shared->payload);
    return shared;
}

static struct shared_frame **frames_in(const struct hub_journal *journal, size_t *count)
{
    *count = journal->unconfirmed.length / sizeof(struct shared_frame *);
    return (struct shared_frame **)journal->unconfirmed.data;
}

void hub_journal_add(struct hub_journal *journal, struct shared_frame *frame)
{
    frame->references++;
    buffer_append(&journal->unconfirmed, &frame, sizeof(struct shared_frame *));
}

void hub_journal_confirm(struct hub_journal *journal, uint32_t count)
{
    size_t kept;
    struct shared_frame **frames = frames_in(journal, &kept);
    const size_t confirmed = MIN((uint32_t)(count - journal->confirmed_count), kept);
    for (size_t i = 0; i < confirmed; i++)
        if (--frames[i]->references == 0)
            free(frames[i]);
    buffer_drop(&journal->unconfirmed, confirmed * sizeof(struct shared_frame *));
    journal->confirmed_count = count;
}

void hub_journal_replay(const struct hub_journal *journal, uint32_t agent, struct buffer *stream)
{
    size_t count;
    struct shared_frame **frames = frames_in(journal, &count);
    for (size_t i = 0; i < count; i++) {
        struct frame frame = frames[i]->frame;
        frame.first = frame.last = agent;
        frame_append(stream, &frame);
    }
}

/* Merging pools the ends of tasks, so they get no receipt. The hub ignores a rank's second end. */
bool hub_journal_receive(struct hub_journal *journal, const struct frame *frame)
{
    if (!is_kept(frame->type) || frame->type == NODE_ENDS)
        return false;
    frame_append(&journal->receipts,
                 &(struct frame){frame->type, frame->id, .payload = call_of(frame)});
    journal->receipt_weight += FRAME_WEIGHT + frame->payload.length;
    return journal->receipt_weight >= MOST_UP;
}

void hub_journal_free(struct hub_journal *journal)
{
    hub_journal_confirm(journal, journal->confirmed_count - 1);
    buffer_free(&journal->unconfirmed);
    buffer_free(&journal->receipts);
    *journal = (struct hub_journal){0};
}

void agent_journal_init(struct agent_journal *journal)
{
    *journal = (struct agent_journal){0};
    TAILQ_INIT(&journal->unconfirmed);
}

void agent_journal_add(struct agent_journal *journal, const struct frame *frame)
{
    if (!is_kept(frame->type))
        return;
    struct kept_frame *kept = xreallocarray(NULL, 1, sizeof *kept + frame->payload.length);
    kept->frame = copy_frame(frame, kept->payload);
    TAILQ_INSERT_TAIL(&journal->unconfirmed, kept, entry);
}

static bool is_receipt_for(const struct frame *receipt, const struct frame *frame)
{
    const struct bytes call = call_of(frame);
    return receipt->type == frame->type && receipt->id == frame->id &&
           receipt->payload.length == call.length &&
           memcmp(receipt->payload.data, call.data, call.length) == 0;
}

/* The last word of a step server covers the ends of tasks that it has sent before. */
static void strike_off(struct agent_journal *journal, const struct frame *receipt)
{
    const bool is_last_word = receipt->type == NODE_DONE || receipt->type == NODE_LOST;
    bool is_found = false;
    for (struct kept_frame *next, *kept = TAILQ_FIRST(&journal->unconfirmed); kept && !is_found;
         kept = next) {
        next = TAILQ_NEXT(kept, entry);
        is_found = is_receipt_for(receipt, &kept->frame);
        if (is_found ||
            (is_last_word && kept->frame.type == NODE_ENDS && kept->frame.id == receipt->id)) {
            TAILQ_REMOVE(&journal->unconfirmed, kept, entry);
            free(kept);
        }
    }
}

void agent_journal_take_receipts(struct agent_journal *journal, struct bytes receipts)
{
    for (struct frame receipt; frame_next(&receipts, &receipt);)
        strike_off(journal, &receipt);
}

void agent_journal_replay(const struct agent_journal *journal,
                          void (*send)(void *owner, const struct frame *frame), void *owner)
{
    const struct kept_frame *kept;
    TAILQ_FOREACH (kept, &journal->unconfirmed, entry)
        send(owner, &kept->frame);
}

bool agent_journal_receive(struct agent_journal *journal, const struct frame *frame)
{
    journal->received_count++;
    journal->received_weight +=
        FRAME_WEIGHT + frame->payload.length / (frame->last - frame->first + 1);
    if (journal->received_weight < MOST_DOWN)
        return false;
    journal->received_weight = 0;
    return true;
}
