#include "launcher/hub/services/publish.h"

#include <stdlib.h>
#include <string.h>

struct name {
    LIST_ENTRY(name) link;
    char *key;
    struct buffer value;
    uint32_t step, rank;
    uint32_t flags;
};

struct lookup {
    TAILQ_ENTRY(lookup) link;
    const struct step_node *asker;
    uint64_t call;
    struct lookup_call asked;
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

static struct name *find(const struct step *asker, const char *key)
{
    struct name *name;
    LIST_FOREACH (name, &asker->hub->names->published, link) {
        const bool is_visible =
            name->step == asker->info.id || !(name->flags & NAME_PRIVATE_TO_STEP);
        if (is_visible && strcmp(name->key, key) == 0)
            break;
    }
    return name;
}

static void forget(struct name *name)
{
    LIST_REMOVE(name, link);
    free(name->key);
    buffer_free(&name->value);
    free(name);
}

static void free_lookup(struct lookup *lookup)
{
    struct hub *hub = lookup->asker->step->hub;
    ev_timer_stop(hub->loop, &lookup->timeout);
    TAILQ_REMOVE(&hub->names->lookups, lookup, link);
    strings_free(&lookup->asked.keys);
    free(lookup);
}

static void fail_lookup(struct lookup *lookup, enum reply_status status)
{
    step_node_reply(lookup->asker, lookup->call, &(struct reply){.status = status});
    free_lookup(lookup);
}

/* Returns whether it did, and so has freed the lookup. */
static bool answer_if_due(struct lookup *lookup)
{
    const struct step *step = lookup->asker->step;
    const struct strings *keys = &lookup->asked.keys;
    struct reply reply = {.names = xcalloc(keys->count, sizeof *reply.names)};
    for (size_t i = 0; i < keys->count; i++) {
        const struct name *name = find(step, keys->items[i]);
        if (name)
            reply.names[reply.name_count++] =
                (struct published_name){name->key, bytes_of(&name->value), name->step, name->rank};
    }

    const bool is_due = reply.name_count >= lookup->asked.wanted;
    if (is_due) {
        reply.status = reply.name_count > 0 ? REPLY_OK : REPLY_NOT_FOUND;
        step_node_reply(lookup->asker, lookup->call, &reply);
        for (size_t i = 0; i < keys->count; i++) {
            struct name *name = find(step, keys->items[i]);
            if (name && name->flags & NAME_READ_ONCE)
                forget(name);
        }
        free_lookup(lookup);
    }
    free(reply.names);
    return is_due;
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    fail_lookup(timer->data, REPLY_TIMED_OUT);
}

void names_lookup(struct step_node *node, struct message *message)
{
    struct hub *hub = node->step->hub;
    struct lookup *lookup = xcalloc(1, sizeof *lookup);
    *lookup = (struct lookup){.asker = node, .call = message->call, .asked = message->lookup};
    message->lookup = (struct lookup_call){0};
    ev_timer_init(&lookup->timeout, on_timeout, lookup->asked.timeout, 0);
    lookup->timeout.data = lookup;
    TAILQ_INSERT_TAIL(&hub->names->lookups, lookup, link);

    if (answer_if_due(lookup))
        return;
    if (lookup->asked.publisher && !steps_find(hub->steps, lookup->asked.publisher))
        fail_lookup(lookup, REPLY_UNREACHABLE);
    else if (lookup->asked.timeout)
        ev_timer_start(hub->loop, &lookup->timeout);
}

bool names_are_awaited(const struct names *names, uint32_t step)
{
    const struct lookup *lookup;
    TAILQ_FOREACH (lookup, &names->lookups, link)
        if (lookup->asker->step->info.id == step)
            return true;
    return false;
}

/* A name whose step has ended gives way, so that a server that crashed can be run again. */
static bool publish_one(const struct step *step, const struct publish_call *call,
                        const struct published_name *given)
{
    struct name *old = find(step, given->key);
    if (old && steps_find(step->hub->steps, old->step))
        return false;
    if (old)
        forget(old);
    struct name *name = xcalloc(1, sizeof *name);
    *name = (struct name){.key = xstrdup(given->key),
                          .step = step->info.id,
                          .rank = call->rank,
                          .flags = call->flags};
    buffer_append(&name->value, given->value.data, given->value.length);
    LIST_INSERT_HEAD(&step->hub->names->published, name, link);
    return true;
}

void names_publish(struct step_node *node, struct message *message)
{
    const struct publish_call *call = &message->publish;
    enum reply_status status = REPLY_OK;
    for (size_t i = 0; i < call->name_count; i++)
        if (!publish_one(node->step, call, &call->names[i]))
            status = REPLY_DUPLICATE;
    step_node_reply(node, message->call, &(struct reply){.status = status});

    const struct names *names = node->step->hub->names;
    for (struct lookup *next, *lookup = TAILQ_FIRST(&names->lookups); lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, link);
        answer_if_due(lookup);
    }
}

static bool is_meant(const struct unpublish_call *call, const struct name *name)
{
    for (size_t i = 0; i < call->keys.count; i++)
        if (strcmp(call->keys.items[i], name->key) == 0)
            return true;
    return call->keys.count == 0 && name->rank == call->rank;
}

void names_unpublish(struct step_node *node, struct message *message)
{
    const struct names *names = node->step->hub->names;
    size_t removed = 0;
    for (struct name *next, *name = LIST_FIRST(&names->published); name; name = next) {
        next = LIST_NEXT(name, link);
        if (name->step == node->step->info.id && is_meant(&message->unpublish, name)) {
            forget(name);
            removed++;
        }
    }
    const bool found_all = removed >= message->unpublish.keys.count;
    step_node_reply(node, message->call,
                    &(struct reply){.status = found_all ? REPLY_OK : REPLY_NOT_FOUND});
}

void names_drop_step(struct names *names, const struct step *step)
{
    for (struct lookup *next, *lookup = TAILQ_FIRST(&names->lookups); lookup; lookup = next) {
        next = TAILQ_NEXT(lookup, link);
        if (lookup->asker->step == step || lookup->asked.publisher == step->info.id)
            fail_lookup(lookup, REPLY_UNREACHABLE);
    }
    for (struct name *next, *name = LIST_FIRST(&names->published); name; name = next) {
        next = LIST_NEXT(name, link);
        const bool stays =
            name->flags & NAME_OUTLIVES_STEP && !(name->flags & NAME_PRIVATE_TO_STEP);
        if (name->step == step->info.id && !stays)
            forget(name);
    }
}
