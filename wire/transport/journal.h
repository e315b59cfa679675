/* What the hub and an agent keep of the frames between them, so that none is lost with an agent
 * that was to pass it on. journal.c says how they catch up. */
#ifndef TRANSPORT_JOURNAL_H
#define TRANSPORT_JOURNAL_H

#include "wire/proto/frame.h"

#include <sys/queue.h>

/* The hub's side, one for each agent. It starts zeroed. */
struct hub_journal {
    struct buffer unconfirmed; /* pointers to the frames that went down, oldest first */
    uint32_t confirmed_count;
    struct buffer receipts; /* not yet sent, as frames */
    size_t receipt_weight;
};

/* One copy of a frame serves all its agents. It is freed with the last journal's reference. */
struct shared_frame *shared_frame_create(const struct frame *frame);
void hub_journal_add(struct hub_journal *journal, struct shared_frame *frame);
/* The agent has got so many frames in all. */
void hub_journal_confirm(struct hub_journal *journal, uint32_t count);
/* Appends the others, as frames for that agent alone. */
void hub_journal_replay(const struct hub_journal *journal, uint32_t agent, struct buffer *stream);
/* Notes a frame of the agent's. Returns whether the receipts are worth sending now. */
bool hub_journal_receive(struct hub_journal *journal, const struct frame *frame);
void hub_journal_free(struct hub_journal *journal);

/* The agent's side. */
struct agent_journal {
    TAILQ_HEAD(, kept_frame) unconfirmed;
    uint32_t received_count;
    size_t received_weight; /* since it last confirmed */
};

void agent_journal_init(struct agent_journal *journal);
void agent_journal_add(struct agent_journal *journal, const struct frame *frame);
void agent_journal_take_receipts(struct agent_journal *journal, struct bytes receipts);
void agent_journal_replay(const struct agent_journal *journal,
                          void (*send)(void *owner, const struct frame *frame), void *owner);
/* Counts a frame of the hub's. Returns whether the count is worth sending now. */
bool agent_journal_receive(struct agent_journal *journal, const struct frame *frame);

#endif
