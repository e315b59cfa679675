/* A job that is not running: one from --allocation, or equal nodes from --topology. */
#include "launcher/preview/saved.h"

#include "common/limits.h"
#include "common/memory.h"
#include "launcher/preview/topology_file.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "placement/request/setting_value.h"

enum { MAX_ALLOCATION_FILE = 64 << 20 };

struct bounded_file {
    FILE *file;
    size_t total;
};

static size_t read_bounded(void *buffer, size_t length, void *data)
{
    struct bounded_file *reader = data;
    const size_t got = fread(buffer, 1, length, reader->file);
    reader->total += got;
    return reader->total > MAX_ALLOCATION_FILE ? (size_t)-1 : got;
}

static json_t *read_json(const char *path, struct error *error)
{
    struct bounded_file reader = {.file = fopen(path, "re")};
    if (!reader.file) {
        fail_errno(error, "cannot open it");
        return NULL;
    }
    json_error_t problem;
    json_t *json = json_load_callback(read_bounded, &reader, JSON_REJECT_DUPLICATES, &problem);
    if (!json && ferror(reader.file))
        fail_errno(error, "cannot read it");
    else if (!json && reader.total > MAX_ALLOCATION_FILE)
        fail(error, "it is larger than %d MiB, the limit", MAX_ALLOCATION_FILE >> 20);
    else if (!json)
        fail(error, "line %d is not JSON: %s", problem.line, problem.text);
    fclose(reader.file);
    return json;
}

/* As in a heterogeneous job that runs, the programs of `a : b` take its components in turn. */
static bool default_component(const struct allocation *allocation, size_t part,
                              struct request *request, struct error *error)
{
    if (allocation->component_count <= 1 || request_strongest(request, SET_HET_GROUP))
        return true;
    const struct phrase number = phrase("%zu", part), origin = phrase("component %zu", part);
    const struct setting setting = {SET_HET_GROUP, number.text, {FROM_DEFAULT, origin.text}};
    return request_add(request, &setting, error);
}

static struct allocation *load_file(const struct options *options, struct error *error)
{
    const char *path = options->allocation_file;
    json_t *json = read_json(path, error);
    struct allocation *allocation = json ? read_saved_allocation(json, path, error) : NULL;
    for (size_t i = 0; allocation && i < options->part_count; i++)
        if (!default_component(allocation, i, options->parts[i].request, error) ||
            !read_saved_variables(json, options->parts[i].request, error)) {
            allocation_destroy(allocation);
            allocation = NULL;
        }
    json_decref(json);
    if (!allocation)
        fail(error, "--allocation=%s: %s", path, error->text);
    return allocation;
}

/* The most that a program in the component allows with -N, or 1. */
static size_t most_nodes(const struct options *options, unsigned component)
{
    size_t most = 1;
    for (size_t i = 0; i < options->part_count; i++) {
        const struct request *request = options->parts[i].request;
        const struct setting_value *nodes = request_strongest(request, SET_NODES);
        if (nodes && request_component(request) == component)
            most = MAX(most, nodes->most_nodes);
    }
    return most;
}

static struct allocation *load_equal_nodes(const struct options *options, struct error *error)
{
    hwloc_bitmap_t allowed = bitmap_create();
    struct machine *machine = load_topology(options->topology_file, allowed, error);
    if (!machine) {
        hwloc_bitmap_free(allowed);
        return NULL;
    }
    struct allocation *allocation = allocation_create();
    allocation_add_machine(allocation, machine);
    for (size_t i = 0; i < options->part_count; i++)
        allocation->component_count = MAX(allocation->component_count,
                                          (size_t)request_component(options->parts[i].request) + 1);
    for (unsigned component = 0; component < MAX(allocation->component_count, 1); component++)
        for (size_t left = most_nodes(options, component);
             left > 0 && allocation->node_count < MAX_NODES; left--) {
            const struct phrase name = phrase("n%zu", allocation->node_count + 1);
            struct node *node = allocation_add_node(allocation, name.text, machine);
            node->component = component;
            node_hold_all(node);
            hwloc_bitmap_copy(node->held.cpus, allowed);
        }
    hwloc_bitmap_free(allowed);
    return allocation;
}

struct allocation *preview_load_allocation(const struct options *options, struct error *error)
{
    if (options->allocation_file)
        return load_file(options, error);
    if (options->topology_file)
        return load_equal_nodes(options, error);
    fail_usage(error, "give --topology=FILE.xml or --allocation=FILE");
    return NULL;
}
