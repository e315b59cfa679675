/* Encrypts a link. Each side greets the other with a nonce, signed with the listener's secret.
 * The secret and both nonces give a key for each direction, so nothing can be replayed. */
#ifndef TRANSPORT_CIPHER_H
#define TRANSPORT_CIPHER_H

#include "common/buffer.h"

struct secret {
    unsigned char bytes[32];
};

/* The job's secret is a private key of X25519, and so is each agent's own. */
struct public_key {
    unsigned char bytes[32];
};

struct sealed_secret {
    unsigned char bytes[sizeof(struct secret) + 48];
};

void keys_create(struct secret *private_key, struct public_key *public_key);
bool keys_match(const struct secret *private_key, const struct public_key *public_key);

/* Each agent's listener has a secret of its own, so that a call fails if the address leads to
 * another. The address ends in the agent's public key. A caller works the secret out from the job's
 * private key, and the agent from its own, so neither has to cross the network. */
struct secret secret_for_listener(const struct secret *job_secret, const char *address);
struct secret secret_of_own_listener(const struct secret *own_key, const struct public_key *job_key,
                                     const char *address);
/* Only the agent with that address can open it. */
struct sealed_secret secret_seal(const struct secret *secret, const char *address);
bool secret_unseal(const struct sealed_secret *sealed, const struct secret *own_key,
                   struct secret *secret);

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
