/* Which of libpmix's stores the step's clients use. With `hash`, each client keeps its own copy of
 * the step's description, and asks the server for each peer's data. The others are in shared
 * memory. */
#ifndef PMIX_SHARED_STORE_H
#define PMIX_SHARED_STORE_H

#include "pmix_server/step/server.h"

/* A client is about to look for a store that only a running libpmix has. */
typedef void store_needed(struct server *server);

/* Makes the choice. The step's folder must exist. */
void shared_store_prepare(struct server *server, store_needed *needed);
void shared_store_describe(const struct server *server, struct variables *environment);
/* The stores that libpmix's server is to have, with commas between. */
const char *shared_store_modules(void);
/* The tasks' first programs have the store. Any program that starts from now on is a later one. */
void shared_store_close_to_newcomers(const struct server *server);
/* The first programs are through, and the step is about to be registered again. */
void shared_store_withdraw(const struct server *server);
void shared_store_forget(struct server *server);

#endif
