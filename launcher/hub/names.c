#include "launcher/hub/names.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

struct name {
    LIST_ENTRY(name) entry;
    char *key;
    struct buffer value;
    uint32_t step, rank;
    uint32_t flags;
};

struct lookup {
    TAILQ_ENTRY(lookup) entry;
    struct names *names;
    uint32_t step, agent;
    uint64_t call;
    struct strings keys;
    size_t wanted; /* how many of the keys must be there before it is answered */
    ev_timer timeout;
};

struct names {
    struct hub *hub;
    LIST_HEAD(, name) published;
    TAILQ_HEAD(, lookup) lookups;
};

struct names *names_create(struct hub *hub)
{
    struct names *names = xcalloc(1, sizeof *names);
    names->hub = hub;
    TAILQ_INIT(&names->lookups);
    return names;
}

static struct name *find(const struct names *names, const char *key, uint32_t asking_step)
{
    struct name *name;
    LIST_FOREACH (name, &names->published, entry)
        if (strcmp(name->key, key) == 0 &&
            (name->step == asking_step || !(name->flags & NAME_PRIVATE_TO_STEP)))
            break;
    return name;
}

static void forget(struct name *name)
{
    LIST_REMOVE(name, entry);
    free(name->key);
    buffer_free(&name->value);
    free(name);
}

static void close_lookup(struct lookup *lookup, enum reply reply, struct bytes answer)
{
    struct hub *hub = lookup->names->hub;
    steps_reply(hub, lookup->step, &lookup->agent, 1, lookup->call, reply, answer);
    ev_timer_stop(hub->loop, &lookup->timeout);
    TAILQ_REMOVE(&lookup->names->lookups, lookup, entry);
    strings_free(&lookup->keys);
    free(lookup);
}

static void answer_if_due(struct lookup *lookup)
{
    size_t found = 0;
    for (size_t i = 0; i < lookup->keys.count; i++)
        found += find(lookup->names, lookup->keys.items[i], lookup->step) != NULL;
    if (found < lookup->wanted)
        return;
    struct buffer answer = {0};
    for (size_t i = 0; i < lookup->keys.count; i++) {
        struct name *name = find(lookup->names, lookup->keys.items[i], lookup->step);
        if (!name)
            continue;
        published_pack(&answer, &(struct published){name->key, name->step, name->rank,
                                                    bytes_of(&name->value)});
        if (name->flags & NAME_READ_ONCE)
            forget(name);
    }
    close_lookup(lookup, found ? REPLY_OK : REPLY_NOT_FOUND, bytes_of(&answer));
    buffer_free(&answer);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    close_lookup(timer->data, REPLY_TIMED_OUT, (struct bytes){0});
}

void names_lookup(struct names *names, const struct member *member, uint64_t call,
                  struct reader *reader)
{
    struct lookup *lookup = xcalloc(1, sizeof *lookup);
    *lookup = (struct lookup){.names = names,
                              .step = member->step->id,
                              .agent = member->agent,
                              .call = call,
                              .wanted = unpack_u32(reader)};
    const uint32_t timeout = unpack_u32(reader);
    unpack_strings(reader, &lookup->keys);
    ev_timer_init(&lookup->timeout, on_timeout, timeout, 0);
    lookup->timeout.data = lookup;
    if (timeout)
        ev_timer_start(names->hub->loop, &lookup->timeout);
    TAILQ_INSERT_TAIL(&names->lookups, lookup, entry);
    answer_if_due(lookup);
}

bool names_are_awaited(const struct names *names, uint32_t step)
{
    const struct lookup *lookup;
    TAILQ_FOREACH (lookup, &names->lookups, entry)
        if (lookup->step == step)
            return true;
    return false;
}

/* A name whose step has ended gives way, so that a server that crashed can be run again. */
static bool publish_one(struct names *names, struct name name, struct reader *reader)
{
    const char *key = unpack_text(reader);
    const struct bytes value = unpack_bytes(reader);
    struct name *old = find(names, key, name.step);
    if (old && steps_find(names->hub, old->step))
        return false;
    if (old)
        forget(old);
    struct name *added = xcalloc(1, sizeof *added);
    *added = name;
    added->key = xstrdup(key);
    buffer_append(&added->value, value.data, value.length);
    LIST_INSERT_HEAD(&names->published, added, entry);
    return true;
}

void names_publish(struct names *names, const struct member *member, uint64_t call,
                   struct reader *reader)
{
    struct name name = {.step = member->step->id, .rank = unpack_u32(reader)};
    name.flags = unpack_u32(reader);
    bool fresh = true;
    while (reader->rest.length > 0 && !reader->failed)
        fresh &= publish_one(names, name, reader);
    steps_reply(names->hub, name.step, &member->agent, 1, call, fresh ? REPLY_OK : REPLY_DUPLICATE,
                (struct bytes){0});
    for (struct lookup *next, *lookup = TAILQ_FIRST(&names->lookups); lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, entry);
        answer_if_due(lookup);
    }
}

/* No keys means all that the rank published. */
void names_unpublish(struct names *names, const struct member *member, uint64_t call,
                     struct reader *reader)
{
    const uint32_t step = member->step->id;
    const uint32_t rank = unpack_u32(reader);
    struct strings keys = {0};
    unpack_strings(reader, &keys);
    size_t removed = 0;
    for (struct name *next, *name = LIST_FIRST(&names->published); name; name = next) {
        next = LIST_NEXT(name, entry);
        bool meant = keys.count == 0 && name->rank == rank;
        for (size_t i = 0; i < keys.count; i++)
            meant |= strcmp(keys.items[i], name->key) == 0;
        if (meant && name->step == step) {
            forget(name);
            removed++;
        }
    }
    steps_reply(names->hub, step, &member->agent, 1, call,
                removed < keys.count ? REPLY_NOT_FOUND : REPLY_OK, (struct bytes){0});
    strings_free(&keys);
}

void names_drop_step(struct names *names, uint32_t step)
{
    for (struct lookup *next, *lookup = TAILQ_FIRST(&names->lookups); lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, entry);
        if (lookup->step == step)
            close_lookup(lookup, REPLY_UNREACHABLE, (struct bytes){0});
    }
    for (struct name *next, *name = LIST_FIRST(&names->published); name; name = next) {
        next = LIST_NEXT(name, entry);
        const bool stays =
            name->flags & NAME_OUTLIVES_STEP && !(name->flags & NAME_PRIVATE_TO_STEP);
        if (name->step == step && !stays)
            forget(name);
    }
}
