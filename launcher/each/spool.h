/* Output that waits for its turn. A little stays in memory, and the rest goes to one unnamed file
 * in TMPDIR that all spools share. */
#ifndef EACH_SPOOL_H
#define EACH_SPOOL_H

#include "common/buffer.h"

struct spool_store;

struct spool_store *spool_store_create(void);
void spool_store_destroy(struct spool_store *store);
/* Whether writers should pause: memory has had its share, and the file takes no more. */
bool spool_store_is_full(const struct spool_store *store);

/* A zeroed spool is empty, and an empty one owns nothing. */
struct spool {
    struct buffer extents; /* of the file; they come before `newest` */
    size_t extents_taken;
    struct buffer newest;
};

void spool_append(struct spool_store *store, struct spool *spool, struct bytes bytes);
bool spool_is_empty(const struct spool *spool);
/* Moves the oldest piece to `piece`, which the caller frees. Leaves errno set if that is lost. */
bool spool_take(struct spool_store *store, struct spool *spool, struct buffer *piece);

#endif
