#include "pmix_server/step/calls.h"

#include "common/memory.h"
#include "wire/transport/shared_data.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct call {
    TAILQ_ENTRY(call) entry;
    enum message_type type;
    bool is_local; /* then it has no message */
    uint64_t number;
    struct buffer payload;
    call_answered *answered;
    max_align_t context[];
};

TAILQ_HEAD(call_list, call);

struct calls {
    struct server *server;
    ev_async wake;
    pthread_mutex_t lock; /* guards `unsent` */
    struct call_list unsent, unanswered;
    _Atomic uint64_t last_number;
};

void calls_flush(struct calls *calls)
{
    pthread_mutex_lock(&calls->lock);
    struct call *first = TAILQ_FIRST(&calls->unsent);
    TAILQ_INIT(&calls->unsent);
    pthread_mutex_unlock(&calls->lock);
    for (struct call *next, *call = first; call; call = next) {
        next = TAILQ_NEXT(call, entry);
        if (calls->server->agent && !call->is_local)
            channel_send(calls->server->agent,
                         &(struct frame){.type = call->type, .payload = bytes_of(&call->payload)});
        buffer_free(&call->payload);
        if (!call->is_local && message_route(call->type) == STEP_CALLS_HUB) {
            TAILQ_INSERT_TAIL(&calls->unanswered, call, entry);
            continue;
        }
        if (call->answered)
            call->answered(call->context, &(struct reply){.status = REPLY_OK});
        free(call);
    }
}

static void on_wake(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop, (void)events;
    calls_flush(watcher->data);
}

struct calls *calls_create(struct server *server)
{
    struct calls *calls = xcalloc(1, sizeof *calls);
    calls->server = server;
    pthread_mutex_init(&calls->lock, NULL);
    TAILQ_INIT(&calls->unsent);
    TAILQ_INIT(&calls->unanswered);
    ev_async_init(&calls->wake, on_wake);
    calls->wake.data = calls;
    ev_async_start(server->loop, &calls->wake);
    return calls;
}

void calls_destroy(struct calls *calls)
{
    calls_flush(calls);
    for (struct call *next, *call = TAILQ_FIRST(&calls->unanswered); call; call = next) {
        next = TAILQ_NEXT(call, entry);
        free(call);
    }
    ev_async_stop(calls->server->loop, &calls->wake);
    pthread_mutex_destroy(&calls->lock);
    free(calls);
}

static void enqueue(struct calls *calls, const struct message *message, struct callback callback)
{
    struct call *call = xcalloc(1, sizeof *call + callback.context_size);
    call->is_local = !message;
    if (message) {
        call->type = message->type;
        call->number = message->call;
        message_encode(message, &call->payload);
    }
    call->answered = callback.answered;
    if (callback.answered)
        memcpy(call->context, callback.context, callback.context_size);
    pthread_mutex_lock(&calls->lock);
    TAILQ_INSERT_TAIL(&calls->unsent, call, entry);
    pthread_mutex_unlock(&calls->lock);
    ev_async_send(calls->server->loop, &calls->wake);
}

void calls_post(struct calls *calls, const struct message *message)
{
    enqueue(calls, message, (struct callback){0});
}

void calls_note(struct calls *calls, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    calls_post(calls, &(struct message){NODE_NOTE, .text = {buffer_text(&text)}});
    buffer_free(&text);
}

void calls_defer(struct calls *calls, struct callback callback)
{
    enqueue(calls, NULL, callback);
}

void calls_ask(struct calls *calls, struct message *message, struct callback callback)
{
    message->call = atomic_fetch_add(&calls->last_number, 1) + 1;
    enqueue(calls, message, callback);
}

/* All nodes give a collective the same number, so that a single answer can go to them all. Equal
 * collectives are answered in the order they were joined. */
void calls_join(struct calls *calls, const char *name, const struct collective_call *collective,
                struct callback callback)
{
    const struct message message = {CALL_COLLECTIVE, .call = collective_number(collective, name),
                                    .collective = *collective};
    enqueue(calls, &message, callback);
}

void calls_join_all(struct calls *calls, const char *name, struct bytes contribution,
                    struct callback callback)
{
    struct rank_run all = {.step = calls->server->info.id, .count = ALL_RANKS};
    const struct collective_call collective = {
        .kind = COLLECTIVE_FENCE, .run_count = 1, .runs = &all, .contribution = contribution};
    calls_join(calls, name, &collective, callback);
}

void calls_answer(struct calls *calls, const struct message *message)
{
    struct call *call;
    TAILQ_FOREACH (call, &calls->unanswered, entry) {
        if (call->number == message->call) {
            TAILQ_REMOVE(&calls->unanswered, call, entry);
            struct reply reply = message->reply;
            shared_data_attach(calls->server->agent, &reply);
            call->answered(call->context, &reply);
            shared_data_release(reply.shared);
            free(call);
            return;
        }
    }
}
