/* The parts of the tree that need no network. */
#include "common/memory.h"
#include "tests/tap.h"
#include "wire/transport/address.h"
#include "wire/transport/briefing.h"
#include "wire/transport/tree.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { UNIVERSE = 40 };

static uint64_t mask_of(const struct spans *set)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < set->count; i++)
        for (uint32_t number = set->items[i].first; number <= set->items[i].last; number++)
            mask |= UINT64_C(1) << number;
    return mask;
}

static void test_spans(void)
{
    struct spans set = {0};
    uint64_t expected = 0;
    unsigned seed = 1;
    bool agrees = true;
    for (int round = 0; round < 20000; round++) {
        struct span range = {.first = (uint32_t)rand_r(&seed) % UNIVERSE};
        range.last = range.first + (uint32_t)rand_r(&seed) % 6;
        const struct spans one = {1, &range};
        agrees &= spans_overlap(&set, &one) == ((expected & mask_of(&one)) != 0);
        if (rand_r(&seed) % 2) {
            spans_add(&set, range.first, range.last);
            expected |= mask_of(&one);
        } else {
            spans_remove(&set, range.first, range.last);
            expected &= ~mask_of(&one);
        }
        agrees &= mask_of(&set) == expected && spans_schema.is_valid(&set);
    }
    tap_ok(agrees, "a set of ranges agrees with a mask, and its ranges never touch");
    spans_free(&set);
}

static void test_parents(void)
{
    struct buffer parents = {0};
    for (uint32_t agent = 0; agent < 8; agent++) {
        const struct tree_place place = tree_find_place(0, 8, 2, agent);
        buffer_printf(&parents, " %u<", place.last_below);
        if (place.has_parent)
            buffer_printf(&parents, "%u", place.parent);
        else
            buffer_printf(&parents, "h");
    }
    tap_same_text(buffer_text(&parents), " 3<h 1<0 3<0 3<2 7<h 5<4 7<4 7<6",
                  "each agent's subtree and parent are found");
    buffer_free(&parents);
}

static void test_addresses(void)
{
    char *text = address_describe("10.0.0.2,fd00::2 7700 0123");
    tap_same_text(text, "10.0.0.2 or fd00::2, port 7700", "a message names all of a node's hosts");
    free(text);

    struct callback_request request;
    char *line =
        callback_request_format(&(struct callback_request){60001, 7, {{1, 2}}, "10.0.0.2 7700"});
    *strchr(line, '\n') = '\0';
    tap_ok(callback_request_parse(line, &request) && request.port == 60001 &&
               request.secret.bytes[1] == 2 && request.agent == 7 &&
               strcmp(request.address, "10.0.0.2 7700") == 0,
           "a request to call back is read");
    free(line);
    tap_ok(!callback_request_parse("60001", &request) && !callback_request_parse("", &request),
           "and half of one is not");
}

/* Sends so many records from a dialer to a listener, and returns whether all arrive. */
static bool carries(struct secret of_dialer, struct secret of_listener, bool dialer_has_aes,
                    bool listener_has_aes, size_t records)
{
    struct buffer down = {0}, up = {0}, plain = {0}, received = {0};
    struct cipher *dialer = cipher_create_limited(&of_dialer, ROLE_DIALER, dialer_has_aes, &down);
    struct cipher *listener =
        cipher_create_limited(&of_listener, ROLE_LISTENER, listener_has_aes, &up);
    bool works =
        cipher_open(listener, &down, &received, &up) && cipher_open(dialer, &up, &received, &down);
    for (size_t i = 0; works && i < records; i++) {
        buffer_append(&plain, &i, sizeof i);
        cipher_seal(dialer, &plain, &down);
        works = cipher_open(listener, &down, &received, &up) && received.length == sizeof i &&
                memcmp(received.data, &i, sizeof i) == 0;
        received.length = 0;
    }
    cipher_destroy(dialer);
    cipher_destroy(listener);
    struct buffer *const buffers[] = {&down, &up, &plain, &received};
    for (size_t i = 0; i < LENGTH_OF(buffers); i++)
        buffer_free(buffers[i]);
    return works;
}

static void test_ciphers(void)
{
    enum { MORE_THAN_FOR_ONE_KEY = 70000 };
    struct secret job, agent, opened;
    struct public_key job_key, agent_key;
    keys_create(&job, &job_key);
    keys_create(&agent, &agent_key);
    char *address =
        address_format(&(struct strings){(char *[]){"10.0.0.2"}, 1, 1}, 7700, &agent_key);
    const struct secret one = secret_of_own_listener(&agent, &job_key, address);
    tap_ok(carries(secret_for_listener(&job, address), one, true, true, 1),
           "the job's secret opens an agent's port");
    struct secret captured;
    memcpy(&captured, &job_key, sizeof captured);
    tap_ok(!carries(secret_for_listener(&captured, address), one, true, true, 1) &&
               !keys_match(&captured, &job_key) && keys_match(&job, &job_key),
           "what the bootstrap carries does not");
    const struct sealed_secret sealed = secret_seal(&one, address);
    tap_ok(!secret_unseal(&sealed, &job, &opened) && secret_unseal(&sealed, &agent, &opened) &&
               memcmp(&opened, &one, sizeof one) == 0,
           "only the agent opens what is sealed for it");
    address[strlen("10.0.0.")] = '3';
    const struct secret other = secret_for_listener(&job, address);
    free(address);
    tap_ok(carries(one, one, true, true, MORE_THAN_FOR_ONE_KEY), "a link outlasts its first key");
    tap_ok(carries(one, one, false, true, MORE_THAN_FOR_ONE_KEY), "also if the dialer lacks AES");
    tap_ok(carries(one, one, true, false, 1), "or the listener does");
    tap_ok(!carries(one, other, true, true, 1), "a call that reaches the wrong agent fails");
}

int main(void)
{
    tap_ok(sodium_init() >= 0, "libsodium starts");
    test_spans();
    test_parents();
    test_addresses();
    test_ciphers();
    return tap_done();
}
