/* Encrypts a link. Each side greets the other with a nonce, signed with the job's secret.
 * The secret and both nonces give a key for each direction, so nothing can be replayed. */
#ifndef TRANSPORT_CIPHER_H
#define TRANSPORT_CIPHER_H

#include "common/buffer.h"

struct secret {
    unsigned char bytes[32];
};

/* Each listener has a secret of its own, so that a call fails if the address leads to another. */
struct secret secret_for_listener(const struct secret *secret, const char *name);

enum role { ROLE_DIALER, ROLE_LISTENER };

struct cipher;

/* A dialer's greeting is appended to `outgoing`. A listener stays silent until it is greeted. */
struct cipher *cipher_create(const struct secret *secret, enum role role, struct buffer *outgoing);
/* The same, but it can act as a processor without AES would. */
struct cipher *cipher_create_limited(const struct secret *secret, enum role role, bool may_use_aes,
                                     struct buffer *outgoing);
void cipher_destroy(struct cipher *cipher);

/* Whether the peer's greeting has come, and was signed with the secret. */
bool cipher_is_greeted(const struct cipher *cipher);

/* Moves `plain` to `outgoing`, encrypted. Until the peer's greeting, it stays where it is. */
void cipher_seal(struct cipher *cipher, struct buffer *plain, struct buffer *outgoing);

/* Moves the whole records of `incoming` to `plain`, and answers a greeting through `outgoing`.
 * Returns false if anything is not authentic. */
bool cipher_open(struct cipher *cipher, struct buffer *incoming, struct buffer *plain,
                 struct buffer *outgoing);

#endif
