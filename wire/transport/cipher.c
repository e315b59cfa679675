/* After the greetings a link carries records: a length, that many encrypted bytes, and a tag. A
 * record's nonce is its number, so none can be dropped, repeated or moved.
 *
 * The cipher is AES-256-GCM if both processors have instructions for it, which each greeting says,
 * and otherwise ChaCha20-Poly1305. libsodium advises against more than some hundred gigabytes under
 * one AES key, so each key gives way to the next well before. */
#include "wire/transport/cipher.h"

#include "common/memory.h"
#include "wire/proto/pack.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    NONCE_SIZE = 32,
    TAG_SIZE = crypto_aead_aes256gcm_ABYTES,
    MAX_RECORD = 64 << 10,
    RECORDS_FOR_A_KEY = 1 << 16,
};
_Static_assert(TAG_SIZE == crypto_aead_chacha20poly1305_ietf_ABYTES, "one layout serves both");

struct greeting {
    unsigned char role;
    unsigned char has_aes;
    unsigned char nonce[NONCE_SIZE];
    unsigned char signature[crypto_auth_BYTES];
};

struct record_nonce {
    unsigned char bytes[crypto_aead_aes256gcm_NPUBBYTES];
};

struct direction {
    crypto_aead_aes256gcm_state expanded_key;
    struct secret key;
    uint32_t records; /* under this key */
};

struct cipher {
    struct direction sending, receiving;
    struct secret secret;
    enum role role;
    struct greeting greetings[2]; /* by role */
    bool is_greeted, uses_aes;
};

static struct secret derive(const struct secret *secret, const void *context, size_t length)
{
    struct secret derived;
    crypto_generichash(derived.bytes, sizeof derived.bytes, context, length, secret->bytes,
                       sizeof secret->bytes);
    return derived;
}

_Static_assert(sizeof(struct secret) == crypto_box_SECRETKEYBYTES &&
                   sizeof(struct public_key) == crypto_box_PUBLICKEYBYTES &&
                   sizeof(struct sealed_secret) == sizeof(struct secret) + crypto_box_SEALBYTES,
               "the sizes are libsodium's");

void keys_create(struct secret *private_key, struct public_key *public_key)
{
    crypto_box_keypair(public_key->bytes, private_key->bytes);
}

static struct public_key public_key_of(const struct secret *private_key)
{
    struct public_key key;
    crypto_scalarmult_base(key.bytes, private_key->bytes);
    return key;
}

bool keys_match(const struct secret *private_key, const struct public_key *public_key)
{
    return sodium_memcmp(public_key_of(private_key).bytes, public_key->bytes, sizeof *public_key) ==
           0;
}

/* All zeroes if there is none, which libsodium refuses. */
static struct public_key key_in(const char *address)
{
    struct public_key key = {{0}};
    const char *space = strrchr(address, ' ');
    if (space)
        sodium_hex2bin(key.bytes, sizeof key, space + 1, strlen(space + 1), NULL, NULL, NULL);
    return key;
}

struct secret secret_of_own_listener(const struct secret *own_key, const struct public_key *job_key,
                                     const char *address)
{
    struct secret shared;
    if (crypto_box_beforenm(shared.bytes, job_key->bytes, own_key->bytes) != 0)
        randombytes_buf(&shared, sizeof shared); /* a bad key lets nobody in */
    return derive(&shared, address, strlen(address));
}

struct secret secret_for_listener(const struct secret *job_secret, const char *address)
{
    const struct public_key agent_key = key_in(address);
    return secret_of_own_listener(job_secret, &agent_key, address);
}

struct sealed_secret secret_seal(const struct secret *secret, const char *address)
{
    struct sealed_secret sealed;
    if (crypto_box_seal(sealed.bytes, secret->bytes, sizeof *secret, key_in(address).bytes) != 0)
        sealed = (struct sealed_secret){{0}};
    return sealed;
}

bool secret_unseal(const struct sealed_secret *sealed, const struct secret *own_key,
                   struct secret *secret)
{
    return crypto_box_seal_open(secret->bytes, sealed->bytes, sizeof *sealed,
                                public_key_of(own_key).bytes, own_key->bytes) == 0;
}

static enum role peer_role(const struct cipher *cipher)
{
    return cipher->role == ROLE_DIALER ? ROLE_LISTENER : ROLE_DIALER;
}

static void set_key(const struct cipher *cipher, struct direction *direction, struct secret key)
{
    direction->key = key;
    direction->records = 0;
    if (cipher->uses_aes)
        crypto_aead_aes256gcm_beforenm(&direction->expanded_key, key.bytes);
}

static struct secret first_key(const struct cipher *cipher, enum role sender)
{
    unsigned char context[1 + sizeof cipher->greetings] = {(unsigned char)sender};
    memcpy(context + 1, cipher->greetings, sizeof cipher->greetings);
    return derive(&cipher->secret, context, sizeof context);
}

static struct record_nonce next_nonce(const struct cipher *cipher, struct direction *direction)
{
    if (direction->records == RECORDS_FOR_A_KEY)
        set_key(cipher, direction, derive(&direction->key, "", 0));
    struct record_nonce nonce = {{0}};
    const uint32_t number = htobe32(direction->records++);
    memcpy(nonce.bytes, &number, sizeof number);
    return nonce;
}

static void greet(struct cipher *cipher, struct buffer *outgoing)
{
    struct greeting *greeting = &cipher->greetings[cipher->role];
    randombytes_buf(greeting->nonce, NONCE_SIZE);
    crypto_auth(greeting->signature, (const unsigned char *)greeting,
                offsetof(struct greeting, signature), cipher->secret.bytes);
    buffer_append(outgoing, greeting, sizeof *greeting);
}

struct cipher *cipher_create_limited(const struct secret *secret, enum role role, bool may_use_aes,
                                     struct buffer *outgoing)
{
    struct cipher *cipher = xcalloc(1, sizeof *cipher);
    cipher->secret = *secret;
    cipher->role = role;
    cipher->greetings[role].role = (unsigned char)role;
    cipher->greetings[role].has_aes = may_use_aes && crypto_aead_aes256gcm_is_available();
    if (role == ROLE_DIALER)
        greet(cipher, outgoing);
    return cipher;
}

struct cipher *cipher_create(const struct secret *secret, enum role role, struct buffer *outgoing)
{
    return cipher_create_limited(secret, role, true, outgoing);
}

void cipher_destroy(struct cipher *cipher)
{
    free(cipher);
}

bool cipher_is_greeted(const struct cipher *cipher)
{
    return cipher->is_greeted;
}

static void seal_record(struct cipher *cipher, const unsigned char *plain, size_t length,
                        struct buffer *outgoing)
{
    struct direction *direction = &cipher->sending;
    const struct record_nonce nonce = next_nonce(cipher, direction);
    pack_u32(outgoing, (uint32_t)length);
    unsigned char *sealed = (unsigned char *)buffer_reserve(outgoing, length + TAG_SIZE);
    if (cipher->uses_aes)
        crypto_aead_aes256gcm_encrypt_afternm(sealed, NULL, plain, length, NULL, 0, NULL,
                                              nonce.bytes, &direction->expanded_key);
    else
        crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, length, NULL, 0, NULL,
                                                  nonce.bytes, direction->key.bytes);
    outgoing->length += length + TAG_SIZE;
}

void cipher_seal(struct cipher *cipher, struct buffer *plain, struct buffer *outgoing)
{
    if (!cipher->is_greeted)
        return;
    for (size_t done = 0; done < plain->length; done += MAX_RECORD)
        seal_record(cipher, (const unsigned char *)plain->data + done,
                    MIN(plain->length - done, MAX_RECORD), outgoing);
    plain->length = 0;
}

static bool accept_greeting(struct cipher *cipher, const char *bytes, struct buffer *outgoing)
{
    struct greeting *greeting = &cipher->greetings[peer_role(cipher)];
    memcpy(greeting, bytes, sizeof *greeting);
    if (greeting->role != peer_role(cipher) ||
        crypto_auth_verify(greeting->signature, (const unsigned char *)greeting,
                           offsetof(struct greeting, signature), cipher->secret.bytes) != 0)
        return false;
    if (cipher->role == ROLE_LISTENER)
        greet(cipher, outgoing);
    cipher->is_greeted = true;
    cipher->uses_aes = greeting->has_aes && cipher->greetings[cipher->role].has_aes;
    set_key(cipher, &cipher->sending, first_key(cipher, cipher->role));
    set_key(cipher, &cipher->receiving, first_key(cipher, peer_role(cipher)));
    return true;
}

static bool open_record(struct cipher *cipher, const unsigned char *sealed, size_t length,
                        struct buffer *plain)
{
    struct direction *direction = &cipher->receiving;
    const struct record_nonce nonce = next_nonce(cipher, direction);
    unsigned char *opened = (unsigned char *)buffer_reserve(plain, length);
    int status;
    if (cipher->uses_aes)
        status =
            crypto_aead_aes256gcm_decrypt_afternm(opened, NULL, NULL, sealed, length + TAG_SIZE,
                                                  NULL, 0, nonce.bytes, &direction->expanded_key);
    else
        status =
            crypto_aead_chacha20poly1305_ietf_decrypt(opened, NULL, NULL, sealed, length + TAG_SIZE,
                                                      NULL, 0, nonce.bytes, direction->key.bytes);
    if (status == 0)
        plain->length += length;
    return status == 0;
}

static bool open_records(struct cipher *cipher, struct buffer *incoming, struct buffer *plain)
{
    size_t done = 0;
    while (incoming->length - done >= sizeof(uint32_t)) {
        struct unpacker reader = {.rest = {incoming->data + done, incoming->length - done}};
        const size_t length = unpack_below(&reader, MAX_RECORD + 1);
        if (reader.failed)
            return false;
        if (reader.rest.length < length + TAG_SIZE)
            break;
        if (!open_record(cipher, (const unsigned char *)reader.rest.data, length, plain))
            return false;
        done += sizeof(uint32_t) + length + TAG_SIZE;
    }
    buffer_drop(incoming, done);
    return true;
}

bool cipher_open(struct cipher *cipher, struct buffer *incoming, struct buffer *plain,
                 struct buffer *outgoing)
{
    if (!cipher->is_greeted) {
        if (incoming->length < sizeof(struct greeting))
            return true;
        if (!accept_greeting(cipher, incoming->data, outgoing))
            return false;
        buffer_drop(incoming, sizeof(struct greeting));
    }
    return open_records(cipher, incoming, plain);
}
