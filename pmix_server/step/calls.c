#include "pmix_server/step/calls.h"

#include "common/memory.h"

#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct call {
    TAILQ_ENTRY(call) entry;
    enum message type;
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

static bool is_question(enum message type)
{
    return type >= CALL_COLLECTIVE;
}

void calls_flush(struct calls *calls)
{
    pthread_mutex_lock(&calls->lock);
    struct call *first = TAILQ_FIRST(&calls->unsent);
    TAILQ_INIT(&calls->unsent);
    pthread_mutex_unlock(&calls->lock);
    for (struct call *next, *call = first; call; call = next) {
        next = TAILQ_NEXT(call, entry);
        server_send(calls->server, call->type, &call->payload);
        if (is_question(call->type)) {
            TAILQ_INSERT_TAIL(&calls->unanswered, call, entry);
            continue;
        }
        if (call->answered)
            call->answered(call->context, REPLY_OK, &(struct reader){0});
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

static void enqueue(struct calls *calls, enum message type, uint64_t number, struct buffer *payload,
                    struct callback callback)
{
    struct call *call = xcalloc(1, sizeof *call + callback.context_size);
    call->type = type;
    call->number = number;
    call->answered = callback.answered;
    if (callback.answered)
        memcpy(call->context, callback.context, callback.context_size);
    if (is_question(type))
        pack_u64(&call->payload, number);
    buffer_append(&call->payload, payload->data, payload->length);
    buffer_free(payload);
    pthread_mutex_lock(&calls->lock);
    TAILQ_INSERT_TAIL(&calls->unsent, call, entry);
    pthread_mutex_unlock(&calls->lock);
    ev_async_send(calls->server->loop, &calls->wake);
}

void calls_post(struct calls *calls, enum message type, struct buffer *payload)
{
    enqueue(calls, type, 0, payload, (struct callback){0});
}

void calls_ask(struct calls *calls, enum message type, struct buffer *payload,
               struct callback callback)
{
    enqueue(calls, type, atomic_fetch_add(&calls->last_number, 1) + 1, payload, callback);
}

/* A collective's number is a hash of what it is. So all nodes give it the same one, and a single
 * answer can go to them all. Equal collectives are answered in the order they were joined. */
void calls_join(struct calls *calls, struct collective *collective, struct callback callback)
{
    struct buffer payload = {0};
    pack_u32(&payload, collective->timeout);
    pack_bytes(&payload, bytes_of(&collective->participants));
    pack_bytes(&payload, collective->contribution);

    struct buffer *identity = &collective->participants;
    pack_text(identity, collective->name);
    uint64_t hash[2];
    crypto_generichash((unsigned char *)hash, sizeof hash, (const unsigned char *)identity->data,
                       identity->length, NULL, 0);
    buffer_free(identity);
    enqueue(calls, CALL_COLLECTIVE, hash[0] | UINT64_C(1) << 63, &payload, callback);
}

void calls_join_all(struct calls *calls, const char *name, struct bytes contribution,
                    struct callback callback)
{
    struct collective collective = {.name = name, .contribution = contribution};
    pack_u32(&collective.participants, calls->server->info.id);
    pack_u32(&collective.participants, 0);
    pack_u32(&collective.participants, ALL_RANKS);
    calls_join(calls, &collective, callback);
}

void calls_answer(struct calls *calls, struct reader *reader)
{
    const uint64_t number = unpack_u64(reader);
    const enum reply reply = (enum reply)unpack_below(reader, REPLY_COUNT);
    struct call *call;
    TAILQ_FOREACH (call, &calls->unanswered, entry) {
        if (call->number == number) {
            TAILQ_REMOVE(&calls->unanswered, call, entry);
            call->answered(call->context, reply, reader);
            free(call);
            return;
        }
    }
}
