#include "pmix_server/step/plugins/pmix/process_sets.h"

#include "common/memory.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/packing.h"

#include <pmix_server.h>
#include <stdlib.h>

static struct {
    struct strings names;
    pmix_data_array_t *members; /* in the same order */
} sets[SET_KIND_COUNT];

void process_sets_put(enum set_kind kind, const char *name, const pmix_proc_t members[],
                      size_t count)
{
    struct strings *names = &sets[kind].names;
    const size_t old = strings_find(names, name);
    if (old < names->count) {
        pmix_data_array_t *removed = &sets[kind].members[old];
        strings_remove(names, old);
        free(removed->array);
        memmove(removed, removed + 1, (names->count - old) * sizeof *removed);
    }
    if (count == 0)
        return;
    strings_add(names, name);
    sets[kind].members = xreallocarray(sets[kind].members, names->count, sizeof(pmix_data_array_t));
    sets[kind].members[names->count - 1] = (pmix_data_array_t){
        PMIX_PROC, count,
        memcpy(xcalloc(count, sizeof *members), members, count * sizeof *members)};
}

const struct strings *process_sets_names(enum set_kind kind)
{
    return &sets[kind].names;
}

const pmix_data_array_t *process_sets_find(enum set_kind kind, const char *name)
{
    const size_t index = strings_find(&sets[kind].names, name);
    return index < sets[kind].names.count ? &sets[kind].members[index] : NULL;
}

struct set_definition {
    const char *name;
    struct bytes members;
};

static const struct field set_definition_fields[] = {
    {FIELD(set_definition, name)},
    {FIELD(set_definition, members)},
};
static const struct schema set_definition_schema = {SCHEMA(set_definition)};

void process_sets_define(struct server *server, const char *name, const pmix_proc_t members[],
                         size_t count)
{
    struct buffer packed = {0}, body = {0};
    for (size_t i = 0; i < count; i++)
        packed_append(&packed, &members[i], PMIX_PROC);
    schema_encode(&set_definition_schema, &(struct set_definition){name, bytes_of(&packed)}, &body);
    const struct announcement announcement = {.shared = {process_set_topic.name, bytes_of(&body)}};
    calls_post(server->calls, &(struct message){NODE_ANNOUNCE, .announcement = announcement});
    buffer_free(&packed);
    buffer_free(&body);
}

/* libpmix tells its clients of the new set. */
static void take_definition(struct server *server, void *body)
{
    struct set_definition *definition = body;
    if (!libpmix_start(server, false, &(struct error){0}))
        return;
    struct buffer list = {0};
    for (pmix_proc_t member; packed_take(&definition->members, &member, PMIX_PROC);)
        buffer_append(&list, &member, sizeof member);
    const pmix_proc_t *members = (const pmix_proc_t *)list.data;
    const size_t count = list.length / sizeof *members;
    process_sets_put(PROCESS_SET, definition->name, members, count);
    PMIx_server_define_process_set(members, count, (char *)definition->name);
    buffer_free(&list);
}

const struct topic process_set_topic = {"pmix process set", &set_definition_schema,
                                        take_definition};
