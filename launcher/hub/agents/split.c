#include "launcher/hub/agents/split.h"

#include "common/memory.h"

enum { ENDS_IN_A_FRAME = 256 };

struct splitter {
    const struct frame *merged;
    tree_receiver *receive;
    void *owner;
};

static void emit(const struct splitter *splitter, enum message_type type, uint32_t agent,
                 struct bytes payload)
{
    const struct frame *merged = splitter->merged;
    if (merged->first <= agent && agent <= merged->last)
        splitter->receive(splitter->owner,
                          &(struct frame){type, merged->id, agent, agent, payload});
}

/* The first agent gets one payload, and all others another. */
static void emit_for_each(const struct splitter *splitter, enum message_type type,
                          const struct spans *agents, struct bytes first, struct bytes others)
{
    for (size_t i = 0; i < agents->count; i++)
        for (uint32_t agent = agents->items[i].first; agent <= agents->items[i].last; agent++)
            emit(splitter, type, agent, agent == agents->items[0].first ? first : others);
}

/* Only the sum of the contributions matters, so the first agent gets it all. */
static void split_arrivals(const struct splitter *splitter, const struct fence_arrivals *arrivals)
{
    struct message message = {CALL_COLLECTIVE, arrivals->call, .collective = arrivals->collective};
    struct buffer with_data = {0}, without = {0};
    message_encode(&message, &with_data);
    message.collective.contribution = (struct bytes){0};
    message.collective.size = 0;
    message_encode(&message, &without);
    emit_for_each(splitter, CALL_COLLECTIVE, &arrivals->agents, bytes_of(&with_data),
                  bytes_of(&without));
    buffer_free(&with_data);
    buffer_free(&without);
}

static void emit_message(const struct splitter *splitter, uint32_t sender,
                         const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    emit(splitter, message->type, sender, bytes_of(&payload));
    buffer_free(&payload);
}

static void emit_ends(const struct splitter *splitter, uint32_t sender, struct task_ends *ends)
{
    emit_message(splitter, sender, &(struct message){NODE_ENDS, .ends = *ends});
    ends->count = 0;
}

static void split_ends(const struct splitter *splitter, const struct clean_ends *pool,
                       const struct spans *ranks, enum mpi_state mpi)
{
    struct task_end room[ENDS_IN_A_FRAME];
    struct task_ends ends = {.ends = room};
    for (size_t i = 0; i < ranks->count; i++) {
        for (uint32_t rank = ranks->items[i].first; rank <= ranks->items[i].last; rank++) {
            room[ends.count++] = (struct task_end){.rank = rank, .mpi = mpi};
            if (ends.count == LENGTH_OF(room))
                emit_ends(splitter, pool->sender, &ends);
        }
    }
    if (ends.count > 0)
        emit_ends(splitter, pool->sender, &ends);
}

static void split_milestone(const struct splitter *splitter, const struct merged_progress *progress,
                            enum milestone milestone)
{
    static const enum message_type messages[MILESTONE_COUNT] = MILESTONE_MESSAGES;
    const struct bytes none = {0};
    emit_for_each(splitter, messages[milestone], &progress->milestones[milestone], none, none);
}

static void split_progress(const struct splitter *splitter, const struct merged_progress *progress)
{
    for (enum milestone milestone = 0; milestone < MILESTONE_DONE; milestone++)
        split_milestone(splitter, progress, milestone);
    for (size_t i = 0; i < progress->fence_count; i++)
        split_arrivals(splitter, &progress->fences[i]);
    for (size_t i = 0; i < progress->answer_count; i++)
        emit(splitter, NODE_INSPECTED, progress->answers[i].agent, progress->answers[i].payload);
    split_ends(splitter, &progress->ends, &progress->ends.without_mpi, MPI_UNUSED);
    split_ends(splitter, &progress->ends, &progress->ends.finalized, MPI_FINALIZED);
    if (progress->has_usage)
        emit_message(splitter, progress->usage_sender,
                     &(struct message){NODE_USAGE, .usage = progress->usage});
    split_milestone(splitter, progress, MILESTONE_DONE);
}

void split_frame(const struct frame *frame, tree_receiver *receive, void *owner)
{
    const bool is_merged = frame->type == AGENT_REPORTS || frame->type == AGENT_PROGRESS;
    struct message message;
    if (!is_merged || !frame_decode(frame, &message)) {
        receive(owner, frame);
        return;
    }
    const struct splitter splitter = {frame, receive, owner};
    if (message.type == AGENT_PROGRESS) {
        split_progress(&splitter, &message.progress);
    } else {
        for (size_t i = 0; i < message.reports.count; i++) {
            const struct equal_reports *group = &message.reports.groups[i];
            emit_for_each(&splitter, AGENT_REPORT, &group->agents, group->report, group->report);
        }
    }
    message_free(&message);
}
