/* Questions to the hub, and their answers. Any thread may ask, libpmix's above all. The
 * questions go out from the loop, and the answers come back on it. */
#ifndef STEP_CALLS_H
#define STEP_CALLS_H

#include "pmix_server/step/server.h"

/* `context` points to a copy of what the caller gave. */
typedef void call_answered(void *context, const struct reply *reply);

struct callback {
    call_answered *answered;
    const void *context;
    size_t context_size;
};

struct calls *calls_create(struct server *server);
/* No other thread may still ask. Questions that are open get no answer. */
void calls_destroy(struct calls *calls);

/* For a message that has no answer. */
void calls_post(struct calls *calls, const struct message *message);
/* Like server_note. */
void calls_note(struct calls *calls, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Calls back on the loop, and sends nothing. */
void calls_defer(struct calls *calls, struct callback callback);
/* Numbers the message. If it is one that the hub does not answer, calls back once it is sent. */
void calls_ask(struct calls *calls, struct message *message, struct callback callback);

/* Answered when every participating node has joined. `name`, with the participants, tells one
 * collective from another. */
void calls_join(struct calls *calls, const char *name, const struct collective_call *collective,
                struct callback callback);
/* The same for a collective of all the step's nodes. */
void calls_join_all(struct calls *calls, const char *name, struct bytes contribution,
                    struct callback callback);

/* Sends what other threads have asked, so that it precedes what the loop sends next. */
void calls_flush(struct calls *calls);
/* Takes STEP_REPLY. */
void calls_answer(struct calls *calls, const struct message *message);

#endif
