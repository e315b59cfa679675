/* The launches that pass on their way down tell an agent which nodes of its subtree have a step.
 * What those report, it holds until all have: their start, their arrival at a fence of the whole
 * step, their receipt for input, their ranks' details and their end. Then one
 * AGENT_PROGRESS says it all, and the parent merges that in the same way. The first reports of the
 * nodes are treated likewise. Usage is added up, but not waited for.
 *
 * The hub still counts each node, so nothing here can make a fence or a step end early or never.
 * What is held also leaves when a timer runs out, and before any other news of the step, so that
 * the hub hears each node in order. Only output passes it. The timer grows, which keeps the
 * messages few where a step's nodes straggle. */
#include "pmix_server/agent/merge.h"

#include "common/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

static const double FIRST_HOLD = 0.1, LONGEST_HOLD = 1;
enum { MOST_ANSWER_BYTES = 256 << 10 };

static const enum message_type milestone_messages[MILESTONE_COUNT] = MILESTONE_MESSAGES;

struct open_fence {
    TAILQ_ENTRY(open_fence) entry;
    struct spans missing;
    struct fence_arrivals held; /* its contribution is set only for sending */
    struct buffer data;
};

struct merged_step {
    uint32_t id;
    LIST_ENTRY(merged_step) entry;
    struct merge *merge;
    /* Who has yet to reach each. For MILESTONE_DONE, that is all who run. */
    struct spans missing[MILESTONE_COUNT];
    struct spans unanswered;         /* of STEP_INSPECT */
    size_t answer_bytes;             /* of the held answers, whose payloads it owns */
    TAILQ_HEAD(, open_fence) fences; /* oldest first */
    struct merged_progress held;     /* its fences are set only for sending */
    ev_timer timer;                  /* runs while anything is held */
};

struct merge {
    struct ev_loop *loop;
    uint32_t first, last;
    merge_sender *send;
    void *owner;

    LIST_HEAD(, merged_step) steps;
    void *steps_by_id; /* a tsearch tree */

    struct spans unreported;
    struct merged_reports reports; /* it owns their bytes */
    ev_timer reports_timer;
};

static void send_message(const struct merge *merge, uint32_t id, const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    merge->send(merge->owner,
                &(struct frame){message->type, id, merge->first, merge->last, bytes_of(&payload)});
    buffer_free(&payload);
}

/* Returns whether that took the last one. */
static bool cross_off(struct spans *missing, const struct spans *agents)
{
    const bool had_some = missing->count > 0;
    for (size_t i = 0; i < agents->count; i++)
        spans_remove(missing, agents->items[i].first, agents->items[i].last);
    return had_some && missing->count == 0;
}

static void drop_reports(struct merge *merge)
{
    ev_timer_stop(merge->loop, &merge->reports_timer);
    for (size_t i = 0; i < merge->reports.count; i++)
        free((char *)merge->reports.groups[i].report.data);
    schema_free(&merged_reports_schema, &merge->reports);
}

static void send_reports(struct merge *merge)
{
    if (merge->reports.count > 0)
        send_message(merge, 0, &(struct message){AGENT_REPORTS, .reports = merge->reports});
    drop_reports(merge);
}

static void on_reports_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    send_reports(timer->data);
}

static struct equal_reports *group_for(struct merged_reports *reports, struct bytes report)
{
    for (size_t i = 0; i < reports->count; i++) {
        const struct bytes known = reports->groups[i].report;
        if (known.length == report.length && memcmp(known.data, report.data, known.length) == 0)
            return &reports->groups[i];
    }
    struct buffer copy = {0};
    buffer_append(&copy, report.data, report.length);
    reports->groups = xreallocarray(reports->groups, reports->count + 1, sizeof *reports->groups);
    reports->groups[reports->count] = (struct equal_reports){.report = bytes_of(&copy)};
    return &reports->groups[reports->count++];
}

static void hold_reports(struct merge *merge, const struct merged_reports *reports)
{
    for (size_t i = 0; i < reports->count; i++) {
        const struct equal_reports *group = &reports->groups[i];
        spans_add_all(&group_for(&merge->reports, group->report)->agents, &group->agents);
        cross_off(&merge->unreported, &group->agents);
    }
    if (merge->unreported.count == 0)
        send_reports(merge);
    else if (!ev_is_active(&merge->reports_timer))
        ev_timer_again(merge->loop, &merge->reports_timer);
}

static int compare_steps(const void *left, const void *right)
{
    const struct merged_step *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static struct merged_step *find_step(const struct merge *merge, uint32_t id)
{
    struct merged_step *const *found =
        tfind(&(struct merged_step){.id = id}, &merge->steps_by_id, compare_steps);
    return found ? *found : NULL;
}

static void close_fence(struct merged_step *step, struct open_fence *fence)
{
    TAILQ_REMOVE(&step->fences, fence, entry);
    spans_free(&fence->missing);
    spans_free(&fence->held.agents);
    free(fence->held.collective.runs);
    buffer_free(&fence->data);
    free(fence);
}

static void drop_held(struct merged_step *step)
{
    for (size_t i = 0; i < step->held.answer_count; i++)
        free((char *)step->held.answers[i].payload.data);
    step->answer_bytes = 0;
    schema_free(&merged_progress_schema, &step->held);
}

static void forget_step(struct merged_step *step)
{
    struct merge *merge = step->merge;
    ev_timer_stop(merge->loop, &step->timer);
    for (struct open_fence *next, *fence = TAILQ_FIRST(&step->fences); fence; fence = next) {
        next = TAILQ_NEXT(fence, entry);
        close_fence(step, fence);
    }
    for (size_t i = 0; i < MILESTONE_COUNT; i++)
        spans_free(&step->missing[i]);
    spans_free(&step->unanswered);
    drop_held(step);
    tdelete(step, &merge->steps_by_id, compare_steps);
    LIST_REMOVE(step, entry);
    free(step);
}

static void send_progress(struct merged_step *step)
{
    if (!ev_is_active(&step->timer))
        return;
    ev_timer_stop(step->merge->loop, &step->timer);

    struct buffer arrivals = {0};
    struct open_fence *fence, *next;
    TAILQ_FOREACH (fence, &step->fences, entry) {
        fence->held.collective.contribution = bytes_of(&fence->data);
        if (fence->held.agents.count > 0)
            buffer_append(&arrivals, &fence->held, sizeof fence->held);
    }
    struct message message = {AGENT_PROGRESS, .progress = step->held};
    message.progress.fences = (struct fence_arrivals *)arrivals.data;
    message.progress.fence_count = arrivals.length / sizeof(struct fence_arrivals);
    send_message(step->merge, step->id, &message);
    buffer_free(&arrivals);

    drop_held(step);
    for (fence = TAILQ_FIRST(&step->fences); fence; fence = next) {
        next = TAILQ_NEXT(fence, entry);
        spans_free(&fence->held.agents);
        fence->held.collective.size = 0;
        fence->data.length = 0;
        if (fence->missing.count == 0)
            close_fence(step, fence);
    }
}

static void on_progress_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    timer->repeat = MIN(2 * timer->repeat, LONGEST_HOLD);
    send_progress(timer->data);
}

static struct merged_step *add_step(struct merge *merge, uint32_t id)
{
    struct merged_step *step = xcalloc(1, sizeof *step);
    *step = (struct merged_step){.id = id, .merge = merge};
    TAILQ_INIT(&step->fences);
    ev_timer_init(&step->timer, on_progress_due, 0, FIRST_HOLD);
    step->timer.data = step;
    must(tsearch(step, &merge->steps_by_id, compare_steps));
    LIST_INSERT_HEAD(&merge->steps, step, entry);
    return step;
}

/* Fences in a row have one call number. As at the hub, a node joins the oldest that misses it. */
static struct open_fence *fence_for(struct merged_step *step, const struct fence_arrivals *arrivals)
{
    struct open_fence *fence;
    TAILQ_FOREACH (fence, &step->fences, entry)
        if (fence->held.call == arrivals->call && spans_overlap(&fence->missing, &arrivals->agents))
            return fence;

    const struct collective_call *collective = &arrivals->collective;
    struct buffer runs = {0};
    buffer_append(&runs, collective->runs, collective->run_count * sizeof *collective->runs);
    fence = xcalloc(1, sizeof *fence);
    fence->held.call = arrivals->call;
    fence->held.collective = (struct collective_call){.kind = collective->kind,
                                                      .run_count = collective->run_count,
                                                      .runs = (struct rank_run *)runs.data};
    spans_add_all(&fence->missing, &step->missing[MILESTONE_DONE]);
    TAILQ_INSERT_TAIL(&step->fences, fence, entry);
    return fence;
}

/* Returns whether the hub must hear of it now. */
static bool hold_arrivals(struct merged_step *step, const struct fence_arrivals *arrivals)
{
    struct open_fence *fence = fence_for(step, arrivals);
    struct collective_call *held = &fence->held.collective;
    const struct collective_call *more = &arrivals->collective;
    spans_add_all(&fence->held.agents, &arrivals->agents);
    held->size += more->size;
    if (held->size <= MAX_DATA_IN_TREE)
        buffer_append(&fence->data, more->contribution.data, more->contribution.length);
    else
        fence->data.length = 0;

    const bool starts_timeout = more->timeout > 0 && held->timeout == 0;
    if (starts_timeout)
        held->timeout = more->timeout;
    return cross_off(&fence->missing, &arrivals->agents) || starts_timeout;
}

/* Returns whether the hub must hear of it now. */
static bool hold_answer(struct merged_step *step, const struct node_answer *answer)
{
    struct merged_progress *held = &step->held;
    struct buffer copy = {0};
    buffer_append(&copy, answer->payload.data, answer->payload.length);
    held->answers = xreallocarray(held->answers, held->answer_count + 1, sizeof *held->answers);
    held->answers[held->answer_count++] = (struct node_answer){answer->agent, bytes_of(&copy)};
    step->answer_bytes += copy.length;
    struct span one = {answer->agent, answer->agent};
    return cross_off(&step->unanswered, &(struct spans){1, &one}) ||
           step->answer_bytes > MOST_ANSWER_BYTES;
}

static void add_ends(struct clean_ends *all, const struct clean_ends *more)
{
    if (more->without_mpi.count == 0 && more->finalized.count == 0)
        return;
    spans_add_all(&all->without_mpi, &more->without_mpi);
    spans_add_all(&all->finalized, &more->finalized);
    all->sender = more->sender;
}

/* Nothing more will come from these agents. Returns whether they were all that something missed. */
static bool stop_waiting_for(struct merged_step *step, const struct spans *agents)
{
    bool is_due = cross_off(&step->unanswered, agents);
    for (size_t i = 0; i < MILESTONE_COUNT; i++)
        is_due |= cross_off(&step->missing[i], agents);
    struct open_fence *fence;
    TAILQ_FOREACH (fence, &step->fences, entry)
        is_due |= cross_off(&fence->missing, agents);
    return is_due;
}

static void forget_step_if_over(struct merged_step *step)
{
    if (step->missing[MILESTONE_DONE].count == 0)
        forget_step(step);
}

static void hold_progress(struct merged_step *step, const struct merged_progress *progress)
{
    if (!ev_is_active(&step->timer))
        ev_timer_again(step->merge->loop, &step->timer);
    bool is_due = false;
    for (size_t i = 0; i < MILESTONE_COUNT; i++) {
        spans_add_all(&step->held.milestones[i], &progress->milestones[i]);
        is_due |= cross_off(&step->missing[i], &progress->milestones[i]);
    }
    for (size_t i = 0; i < progress->fence_count; i++)
        is_due |= hold_arrivals(step, &progress->fences[i]);
    for (size_t i = 0; i < progress->answer_count; i++)
        is_due |= hold_answer(step, &progress->answers[i]);
    add_ends(&step->held.ends, &progress->ends);
    if (progress->has_usage) {
        step->held.has_usage = true;
        step->held.usage_sender = progress->usage_sender;
        step_usage_add(&step->held.usage, &progress->usage);
    }
    is_due |= stop_waiting_for(step, &progress->milestones[MILESTONE_DONE]);
    if (is_due)
        send_progress(step);
    forget_step_if_over(step);
}

static bool is_clean(const struct task_end *end)
{
    return end->wait_status == 0 && end->mpi != MPI_JOINED && !end->killed_by_pxrun &&
           !*end->start_failure && !*end->cause;
}

/* Fails unless all are clean. */
static bool pool_ends(const struct task_ends *ends, uint32_t sender, struct clean_ends *pool)
{
    for (size_t i = 0; i < ends->count; i++) {
        const struct task_end *end = &ends->ends[i];
        if (!is_clean(end))
            return false;
        struct clean_ends one = {.sender = sender};
        struct span rank = {end->rank, end->rank};
        if (end->mpi == MPI_FINALIZED)
            one.finalized = (struct spans){1, &rank};
        else
            one.without_mpi = (struct spans){1, &rank};
        add_ends(pool, &one);
    }
    return true;
}

static bool involves_whole_step(const struct collective_call *collective, uint32_t step)
{
    for (size_t i = 0; i < collective->run_count; i++)
        if (collective->runs[i].step == step && collective->runs[i].count == ALL_RANKS)
            return true;
    return false;
}

/* Takes a message of one node's, unless it is of no kind that can be merged. */
static bool hold_message(struct merged_step *step, uint32_t sender, const struct message *message)
{
    struct span one = {sender, sender};
    const struct spans agents = {1, &one};
    struct fence_arrivals arrival;
    struct merged_progress progress = {0};
    bool is_held = false;
    if (message->type == NODE_ENDS) {
        is_held = pool_ends(&message->ends, sender, &progress.ends);
    } else if (message->type == NODE_USAGE) {
        is_held = true;
        progress = (struct merged_progress){
            .has_usage = true, .usage_sender = sender, .usage = message->usage};
    } else if (message->type == CALL_COLLECTIVE) {
        is_held = involves_whole_step(&message->collective, step->id);
        arrival = (struct fence_arrivals){agents, message->call, message->collective};
        progress.fences = &arrival;
        progress.fence_count = 1;
    }
    for (size_t i = 0; i < MILESTONE_COUNT; i++) {
        if (message->type == milestone_messages[i]) {
            progress.milestones[i] = agents;
            is_held = true;
        }
    }
    if (is_held)
        hold_progress(step, &progress);
    spans_free(&progress.ends.without_mpi);
    spans_free(&progress.ends.finalized);
    return is_held;
}

static void lose_agents_of_step(struct merged_step *step, const struct frame *frame)
{
    struct span lost = {frame->first, frame->last};
    stop_waiting_for(step, &(struct spans){1, &lost});
    send_progress(step);
    forget_step_if_over(step);
}

static void lose_agents(struct merge *merge, const struct frame *frame)
{
    for (struct merged_step *next, *step = LIST_FIRST(&merge->steps); step; step = next) {
        next = LIST_NEXT(step, entry);
        lose_agents_of_step(step, frame);
    }
}

/* Returns whether the frame is held. */
static bool hold_step_frame(struct merged_step *step, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return false;
    struct node_answer answer = {frame->first, frame->payload};
    bool is_held = true;
    if (message.type == AGENT_PROGRESS)
        hold_progress(step, &message.progress);
    else if (message.type == NODE_INSPECTED)
        hold_progress(step, &(struct merged_progress){.answer_count = 1, .answers = &answer});
    else
        is_held = hold_message(step, frame->first, &message);
    message_free(&message);

    if (frame->type == NODE_LOST)
        lose_agents_of_step(step, frame);
    else if (!is_held)
        send_progress(step);
    return is_held;
}

static bool hold_frame(struct merge *merge, const struct frame *frame)
{
    struct message message;
    if (frame->type == AGENT_REPORT) {
        struct span one = {frame->first, frame->first};
        struct equal_reports group = {{1, &one}, frame->payload};
        hold_reports(merge, &(struct merged_reports){1, &group});
        return true;
    }
    if (frame->type == AGENT_REPORTS && frame_decode(frame, &message)) {
        hold_reports(merge, &message.reports);
        message_free(&message);
        return true;
    }
    const enum message_route route = message_route(frame->type);
    const bool is_of_step =
        route == STEP_TO_HUB || route == STEP_CALLS_HUB || frame->type == AGENT_PROGRESS;
    if (!is_of_step || frame->type == NODE_OUTPUT)
        return false;
    struct merged_step *step = find_step(merge, frame->id);
    return step && hold_step_frame(step, frame);
}

void merge_send(struct merge *merge, const struct frame *frame)
{
    if (frame->type == AGENT_LOST)
        lose_agents(merge, frame);
    if (!hold_frame(merge, frame))
        merge->send(merge->owner, frame);
}

/* A fence that has failed waits for nobody, and must not take the next one's arrivals. */
static void observe_reply(struct merged_step *step, const struct frame *frame)
{
    struct message message;
    if (TAILQ_EMPTY(&step->fences) || !frame_decode(frame, &message))
        return;
    if (message.reply.status != REPLY_OK) {
        send_progress(step);
        struct open_fence *fence;
        TAILQ_FOREACH (fence, &step->fences, entry)
            if (fence->held.call == message.call)
                break;
        if (fence)
            close_fence(step, fence);
    }
    message_free(&message);
}

/* Adds the agents from `first` to `last` on which the step still runs. */
static void await_running(const struct merged_step *step, uint32_t first, uint32_t last,
                          struct spans *missing)
{
    const struct spans *running = &step->missing[MILESTONE_DONE];
    for (size_t i = 0; i < running->count; i++) {
        const struct span both = {MAX(first, running->items[i].first),
                                  MIN(last, running->items[i].last)};
        if (both.first <= both.last)
            spans_add(missing, both.first, both.last);
    }
}

void merge_observe(struct merge *merge, const struct frame *frame)
{
    if (frame->type == AGENT_ABANDON) {
        lose_agents(merge, frame);
        return;
    }
    if (frame->type != STEP_LAUNCH && frame->type != STEP_INPUT && frame->type != STEP_INSPECT &&
        frame->type != STEP_REPLY)
        return;
    const uint32_t first = MAX(frame->first, merge->first), last = MIN(frame->last, merge->last);
    struct merged_step *step = find_step(merge, frame->id);
    if (frame->type == STEP_LAUNCH) {
        if (!step)
            step = add_step(merge, frame->id);
        spans_add(&step->missing[MILESTONE_STARTED], first, last);
        spans_add(&step->missing[MILESTONE_DONE], first, last);
    } else if (step && frame->type == STEP_INPUT) {
        await_running(step, first, last, &step->missing[MILESTONE_INPUT_STORED]);
    } else if (step && frame->type == STEP_INSPECT) {
        await_running(step, first, last, &step->unanswered);
    } else if (step) {
        observe_reply(step, frame);
    }
}

struct merge *merge_create(struct ev_loop *loop, uint32_t first, uint32_t last, merge_sender *send,
                           void *owner)
{
    struct merge *merge = xcalloc(1, sizeof *merge);
    *merge =
        (struct merge){.loop = loop, .first = first, .last = last, .send = send, .owner = owner};
    spans_add(&merge->unreported, first, last);
    ev_timer_init(&merge->reports_timer, on_reports_due, 0, LONGEST_HOLD);
    merge->reports_timer.data = merge;
    return merge;
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    for (struct merged_step *next, *step = LIST_FIRST(&merge->steps); step; step = next) {
        next = LIST_NEXT(step, entry);
        forget_step(step);
    }
    drop_reports(merge);
    spans_free(&merge->unreported);
    free(merge);
}
