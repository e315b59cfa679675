/* Task maps, the cipher and the briefing. */
#include "common/memory.h"
#include "tests/tap.h"
#include "wire/proto/taskmap.h"
#include "wire/transport/briefing.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static bool survives_the_wire(const uint32_t node_of_rank[], size_t count)
{
    struct taskmap sent, received = {0};
    struct buffer packed = {0};
    taskmap_compress(&sent, node_of_rank, count);
    schema_encode(&taskmap_schema, &sent, &packed);
    const bool decoded = schema_decode(&taskmap_schema, bytes_of(&packed), &received);
    uint32_t *expanded = taskmap_expand(&received), *counts = taskmap_counts(&received);
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    bool same = decoded && received.task_count == count &&
                memcmp(expanded, node_of_rank, count * sizeof *expanded) == 0;
    for (uint32_t node = 0; same && node < received.node_count; node++) {
        taskmap_ranks_of(&received, node, ranks);
        uint32_t local = 0;
        for (uint32_t rank = 0; rank < count; rank++)
            same &= node_of_rank[rank] != node || ranks[local++] == rank;
        same &= local == counts[node];
    }
    free(ranks);
    free(counts);
    free(expanded);
    buffer_free(&packed);
    taskmap_free(&sent);
    taskmap_free(&received);
    return same;
}

static void test_taskmaps(void)
{
    static const struct {
        const char *nodes, *for_pmi;
    } cases[] = {{"0011", "(vector,(0,2,2))"},
                 {"0101", "(vector,(0,2,1),(0,2,1))"},
                 {"00110", "(vector,(0,2,2),(0,1,1))"},
                 {"010101010", "(vector,(0,2,1))"},
                 {"0101010111", "too long"},
                 {"0001", "(vector,(0,1,3),(1,1,1))"},
                 {"010111", "(vector,(0,2,1),(0,1,1),(1,1,3))"}};
    uint32_t node_of_rank[64];
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        const size_t count = strlen(cases[i].nodes);
        for (size_t rank = 0; rank < count; rank++)
            node_of_rank[rank] = (uint32_t)(cases[i].nodes[rank] - '0');
        struct taskmap map;
        taskmap_compress(&map, node_of_rank, count);
        char *text = taskmap_for_pmi(&map, 40);
        tap_same_text(text ? text : "too long", cases[i].for_pmi,
                      "PMI's mapping of ranks on nodes %s", cases[i].nodes);
        free(text);
        taskmap_free(&map);
    }

    bool all = true;
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        const size_t count = 1 + (size_t)rand_r(&seed) % LENGTH_OF(node_of_rank);
        const uint32_t width = 1 + (uint32_t)rand_r(&seed) % 3;
        for (uint32_t rank = 0; rank < count; rank++)
            node_of_rank[rank] = (rand_r(&seed) % 8 ? rank / width : (uint32_t)rand_r(&seed)) % 4;
        all &= survives_the_wire(node_of_rank, count);
    }
    tap_ok(all, "random task maps come back as they were sent");

    enum { NODES = 10000, RANKS = 128 * NODES };
    uint32_t *cyclic = xcalloc(RANKS, sizeof *cyclic);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        cyclic[rank] = rank % NODES;
    struct taskmap map;
    taskmap_compress(&map, cyclic, RANKS);
    tap_same_number((int64_t)map.block_count, 1, "a cyclic map of 1,280,000 ranks is one block");
    taskmap_free(&map);
    free(cyclic);
}

struct end {
    struct cipher *cipher;
    struct buffer incoming, plain;
};

static bool take_in(struct end *end, struct end *peer)
{
    return cipher_open(end->cipher, &end->incoming, &end->plain, &peer->incoming);
}

static void say(struct end *end, struct end *peer, const char *text)
{
    struct buffer plain = {0};
    buffer_printf(&plain, "%s", text);
    cipher_seal(end->cipher, &plain, &peer->incoming);
    buffer_free(&plain);
}

static void free_end(struct end *end)
{
    cipher_destroy(end->cipher);
    buffer_free(&end->incoming);
    buffer_free(&end->plain);
}

static void test_cipher(void)
{
    const struct secret secret = {{1}}, other_secret = {{2}};
    struct end dialer = {0}, listener = {0}, later = {0}, stranger = {0};
    listener.cipher = cipher_create(&secret, ROLE_LISTENER, &dialer.incoming);
    later.cipher = cipher_create(&secret, ROLE_LISTENER, &dialer.incoming);
    stranger.cipher = cipher_create(&other_secret, ROLE_LISTENER, &dialer.incoming);
    dialer.cipher = cipher_create(&secret, ROLE_DIALER, &listener.incoming);
    buffer_append(&later.incoming, listener.incoming.data, listener.incoming.length);
    buffer_append(&stranger.incoming, listener.incoming.data, listener.incoming.length);
    tap_ok(!take_in(&stranger, &dialer) && dialer.incoming.length == 0,
           "a greeting with another secret gets no answer");

    const bool greeted = take_in(&listener, &dialer) && take_in(&dialer, &listener);
    say(&dialer, &listener, "launch");
    buffer_append(&later.incoming, listener.incoming.data, listener.incoming.length);
    tap_ok(greeted && take_in(&listener, &dialer), "both ends agree on the keys");
    tap_same_text(buffer_text(&listener.plain), "launch", "and the text arrives");
    tap_ok(!take_in(&later, &stranger) && later.plain.length == 0,
           "a whole link replayed to an agent with the same secret yields nothing");

    say(&dialer, &listener, "again");
    listener.incoming.data[listener.incoming.length - 1] ^= 1;
    tap_ok(!take_in(&listener, &dialer), "a changed bit ends the link");
    free_end(&dialer);
    free_end(&listener);
    free_end(&later);
    free_end(&stranger);
}

static void test_briefing(void)
{
    struct briefing sent = {{{7}}, 7000, 7010, 60, "n1"}, received = {0};
    struct error error;
    char *line = briefing_format(&sent);
    tap_ok(briefing_parse(line, &received, &error) && memcmp(&sent, &received, sizeof sent) == 0,
           "a briefing comes back as it was sent");
    free(line);
    tap_contains(briefing_parse("99 9.9.9 more\n", &received, &error) ? NULL : error.text,
                 "pxrun 9.9.9 with protocol 99", "another protocol is refused by name");
}

int main(void)
{
    tap_ok(sodium_init() >= 0, "libsodium starts");
    test_taskmaps();
    test_cipher();
    test_briefing();
    return tap_done();
}
