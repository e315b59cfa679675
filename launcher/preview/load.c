/* A job that is not running: one from --allocation, or equal nodes from --topology. */
#include "launcher/preview/saved.h"

#include "common/memory.h"
#include "launcher/preview/topology_file.h"
#include "placement/model/bitmap.h"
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

static struct allocation *load_file(const struct options *options, struct error *error)
{
    const char *path = options->allocation_file;
    json_t *json = read_json(path, error);
    struct allocation *allocation = json ? read_saved_allocation(json, path, error) : NULL;
    for (size_t i = 0; allocation && i < options->part_count; i++)
        if (!read_saved_variables(json, options->parts[i].request, error)) {
            allocation_destroy(allocation);
            allocation = NULL;
        }
    json_decref(json);
    if (!allocation)
        fail(error, "--allocation=%s: %s", path, error->text);
    return allocation;
}

/* What the strongest -N allows, or 1. */
static size_t most_nodes(const struct request *request)
{
    const struct setting_value *strongest = request_strongest(request, SET_NODES);
    return strongest ? strongest->most_nodes : 1;
}

static struct allocation *load_equal_nodes(const struct options *options, struct error *error)
{
    hwloc_bitmap_t allowed = bitmap_create();
    struct machine *machine = load_topology(options->topology_file, allowed, error);
    if (!machine) {
        hwloc_bitmap_free(allowed);
        return NULL;
    }
    size_t count = 1;
    for (size_t i = 0; i < options->part_count; i++)
        count = MAX(count, most_nodes(options->parts[i].request));
    struct allocation *allocation = allocation_create();
    allocation_add_machine(allocation, machine);
    for (size_t i = 1; i <= count; i++) {
        char *name = xasprintf("n%zu", i);
        struct node *node = allocation_add_node(allocation, name, machine);
        node_hold_all(node);
        hwloc_bitmap_copy(node->held.cpus, allowed);
        free(name);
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
