#include "pmix_server/transport/cipher.h"

#include "common/memory.h"
#include "pmix_server/proto/pack.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    NONCE_SIZE = 32,
    HEADER_SIZE = crypto_secretstream_xchacha20poly1305_HEADERBYTES,
    OVERHEAD = crypto_secretstream_xchacha20poly1305_ABYTES,
    MAX_RECORD = 64 << 10,
};

struct greeting {
    unsigned char role;
    unsigned char nonce[NONCE_SIZE];
    unsigned char signature[crypto_auth_BYTES];
};

enum awaited { AWAIT_GREETING, AWAIT_HEADER, AWAIT_RECORDS };

struct cipher {
    struct secret secret;
    enum role role;
    enum awaited awaited;
    unsigned char nonces[2][NONCE_SIZE]; /* by role */
    crypto_secretstream_xchacha20poly1305_state sending, receiving;
};

static enum role peer_role(const struct cipher *cipher)
{
    return cipher->role == ROLE_DIALER ? ROLE_LISTENER : ROLE_DIALER;
}

static void greet(struct cipher *cipher, struct buffer *outgoing)
{
    struct greeting greeting = {.role = (unsigned char)cipher->role};
    randombytes_buf(greeting.nonce, NONCE_SIZE);
    memcpy(cipher->nonces[cipher->role], greeting.nonce, NONCE_SIZE);
    crypto_auth(greeting.signature, (const unsigned char *)&greeting,
                offsetof(struct greeting, signature), cipher->secret.bytes);
    buffer_append(outgoing, &greeting, sizeof greeting);
}

static struct secret derive_key(const struct cipher *cipher, enum role sender)
{
    unsigned char context[1 + sizeof cipher->nonces] = {(unsigned char)sender};
    memcpy(context + 1, cipher->nonces, sizeof cipher->nonces);
    struct secret key;
    crypto_generichash(key.bytes, sizeof key.bytes, context, sizeof context, cipher->secret.bytes,
                       sizeof cipher->secret.bytes);
    return key;
}

struct cipher *cipher_create(const struct secret *secret, enum role role, struct buffer *outgoing)
{
    struct cipher *cipher = xcalloc(1, sizeof *cipher);
    cipher->secret = *secret;
    cipher->role = role;
    if (role == ROLE_DIALER)
        greet(cipher, outgoing);
    return cipher;
}

void cipher_destroy(struct cipher *cipher)
{
    free(cipher);
}

bool cipher_is_greeted(const struct cipher *cipher)
{
    return cipher->awaited != AWAIT_GREETING;
}

void cipher_seal(struct cipher *cipher, struct buffer *plain, struct buffer *outgoing)
{
    if (!cipher_is_greeted(cipher))
        return;
    for (size_t done = 0; done < plain->length; done += MAX_RECORD) {
        const size_t length = MIN(plain->length - done, MAX_RECORD);
        pack_u32(outgoing, (uint32_t)length);
        crypto_secretstream_xchacha20poly1305_push(
            &cipher->sending, (unsigned char *)buffer_reserve(outgoing, length + OVERHEAD), NULL,
            (const unsigned char *)plain->data + done, length, NULL, 0, 0);
        outgoing->length += length + OVERHEAD;
    }
    plain->length = 0;
}

static bool accept_greeting(struct cipher *cipher, const char *bytes, struct buffer *outgoing)
{
    struct greeting greeting;
    memcpy(&greeting, bytes, sizeof greeting);
    if (greeting.role != peer_role(cipher) ||
        crypto_auth_verify(greeting.signature, (const unsigned char *)&greeting,
                           offsetof(struct greeting, signature), cipher->secret.bytes) != 0)
        return false;
    memcpy(cipher->nonces[greeting.role], greeting.nonce, NONCE_SIZE);
    if (cipher->role == ROLE_LISTENER)
        greet(cipher, outgoing);
    const struct secret key = derive_key(cipher, cipher->role);
    unsigned char header[HEADER_SIZE];
    crypto_secretstream_xchacha20poly1305_init_push(&cipher->sending, header, key.bytes);
    buffer_append(outgoing, header, sizeof header);
    cipher->awaited = AWAIT_HEADER;
    return true;
}

static bool open_records(struct cipher *cipher, struct buffer *incoming, struct buffer *plain)
{
    size_t done = 0;
    while (incoming->length - done >= sizeof(uint32_t)) {
        struct reader reader = {.rest = {incoming->data + done, incoming->length - done}};
        const size_t length = unpack_below(&reader, MAX_RECORD + 1);
        if (reader.failed)
            return false;
        if (reader.rest.length < length + OVERHEAD)
            break;
        if (crypto_secretstream_xchacha20poly1305_pull(
                &cipher->receiving, (unsigned char *)buffer_reserve(plain, length), NULL, NULL,
                (const unsigned char *)reader.rest.data, length + OVERHEAD, NULL, 0) != 0)
            return false;
        plain->length += length;
        done += sizeof(uint32_t) + length + OVERHEAD;
    }
    buffer_drop(incoming, done);
    return true;
}

bool cipher_open(struct cipher *cipher, struct buffer *incoming, struct buffer *plain,
                 struct buffer *outgoing)
{
    if (cipher->awaited == AWAIT_GREETING && incoming->length >= sizeof(struct greeting)) {
        if (!accept_greeting(cipher, incoming->data, outgoing))
            return false;
        buffer_drop(incoming, sizeof(struct greeting));
    }
    if (cipher->awaited == AWAIT_HEADER && incoming->length >= HEADER_SIZE) {
        const struct secret key = derive_key(cipher, peer_role(cipher));
        crypto_secretstream_xchacha20poly1305_init_pull(
            &cipher->receiving, (const unsigned char *)incoming->data, key.bytes);
        buffer_drop(incoming, HEADER_SIZE);
        cipher->awaited = AWAIT_RECORDS;
    }
    return cipher->awaited != AWAIT_RECORDS || open_records(cipher, incoming, plain);
}
