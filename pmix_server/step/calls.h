/* Questions to the hub, and their answers. Any thread may ask, libpmix's above all. The
 * questions go out from the loop, and the answers come back on it. */
#ifndef STEP_CALLS_H
#define STEP_CALLS_H

#include "pmix_server/step/server.h"

/* `context` points to a copy of what the caller gave. */
typedef void call_answered(void *context, enum reply reply, struct reader *answer);

struct callback {
    call_answered *answered;
    const void *context;
    size_t context_size;
};

struct calls *calls_create(struct server *server);

/* These three free the payload. The first expects no answer. If the second is given a message
 * that the hub does not answer, it calls back once that is sent. */
void calls_post(struct calls *calls, enum message type, struct buffer *payload);
void calls_ask(struct calls *calls, enum message type, struct buffer *payload,
               struct callback callback);

struct collective {
    const char *name;           /* with the participants, it tells one collective from another */
    struct buffer participants; /* step, first rank and count of each run, in ascending order */
    uint32_t timeout;           /* seconds; 0 for none */
    struct bytes contribution;
};

/* Answered when every participating node has joined, with a number that is fresh in the job and
 * then all contributions. */
void calls_join(struct calls *calls, struct collective *collective, struct callback callback);

/* The same for a collective of all the step's nodes. */
void calls_join_all(struct calls *calls, const char *name, struct bytes contribution,
                    struct callback callback);

/* Sends what other threads have asked, so that it precedes what the loop sends next. */
void calls_flush(struct calls *calls);
/* Takes STEP_REPLY. */
void calls_answer(struct calls *calls, struct reader *reader);

#endif
