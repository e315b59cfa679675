#include "launcher/preview/saved.h"

#include "common/memory.h"
#include "launcher/preview/topology_file.h"
#include "placement/model/allocation_json.h"
#include "placement/model/bitmap.h"
#include "placement/model/json_values.h"

#include <string.h>

static void add_variables(json_t *variables, const struct request *request, size_t component)
{
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting *setting = request_setting(request, i);
        if (setting->origin.source != FROM_ENVIRONMENT)
            continue;
        json_t *variable = json_pack("{ss ss ss}", "name", setting->origin.name, "option",
                                     setting_key_name(setting->key), "value", setting->value);
        if (component > 0)
            json_object_set_new(variable, "component", json_integer((json_int_t)component));
        json_array_append_new(variables, variable);
    }
}

/* A line need not name every component of a heterogeneous job, so their variables are read anew. */
static json_t *variables_to_json(const struct options *options, const struct allocation *allocation,
                                 struct error *error)
{
    json_t *variables = must(json_array());
    if (allocation->component_count <= 1 || options->allocation_file || options->topology_file) {
        hwloc_bitmap_t seen = bitmap_create();
        for (size_t i = 0; i < options->part_count; i++) {
            const unsigned component = request_component(options->parts[i].request);
            if (!hwloc_bitmap_isset(seen, component))
                add_variables(variables, options->parts[i].request, component);
            hwloc_bitmap_set(seen, component);
        }
        hwloc_bitmap_free(seen);
        return variables;
    }
    for (size_t component = 0; component < allocation->component_count; component++) {
        struct request *request = options_job_variables(component, error);
        if (!request) {
            json_decref(variables);
            return NULL;
        }
        add_variables(variables, request, component);
        request_destroy(request);
    }
    return variables;
}

bool save_allocation(const struct options *options, const struct allocation *allocation,
                     struct error *error)
{
    const char *path = options->save_allocation_file;
    json_t *variables = variables_to_json(options, allocation, error);
    if (!variables)
        return false;
    json_t *json = allocation_to_json(allocation);
    json_object_set_new(json, "variables", variables);
    FILE *file = fopen(path, "we");
    bool saved = file && json_dumpf(json, file, 0) == 0 && fputc('\n', file) != EOF;
    saved = file && fclose(file) == 0 && saved;
    if (!saved)
        fail_errno(error, "--save-allocation: cannot write %s", path);
    json_decref(json);
    return saved;
}

static bool read_variable(json_t *json, struct request *request, struct error *error)
{
    struct setting setting = {.origin.source = FROM_ENVIRONMENT};
    const char *option;
    if (json_unpack(json, "{ss ss ss}", "name", &setting.origin.name, "option", &option, "value",
                    &setting.value) < 0)
        return fail(error, "each of the \"variables\" needs a name, an option and a value");
    while (setting.key < SETTING_KEY_COUNT && strcmp(option, setting_key_name(setting.key)) != 0)
        setting.key++;
    return request_add(request, &setting, error);
}

bool read_saved_variables(const json_t *json, struct request *request, struct error *error)
{
    enum { MAX_VARIABLES = 4 * SETTING_KEY_COUNT };
    for (size_t i = 0; i < request_setting_count(request); i++)
        if (request_setting(request, i)->origin.source == FROM_ENVIRONMENT)
            return true;
    const json_t *variables = json_object_get(json, "variables");
    const unsigned component = request_component(request);
    for (size_t i = 0, count = 0; i < json_array_size(variables); i++) {
        json_t *variable = json_array_get(variables, i);
        if (json_integer_value(json_object_get(variable, "component")) != component)
            continue;
        if (++count > MAX_VARIABLES)
            return fail(error, "it has more than %d \"variables\"", MAX_VARIABLES);
        if (!read_variable(variable, request, error))
            return false;
    }
    return true;
}

/* Adds a machine, and returns what a node with that topology has by default; or NULL. */
static json_t *add_topology(json_t *machines, const char *topology, const char *beside,
                            struct error *error)
{
    const char *slash = strrchr(beside, '/');
    const int folder = slash && *topology != '/' ? (int)(slash + 1 - beside) : 0;
    char *path = xasprintf("%.*s%s", folder, beside, topology);
    hwloc_bitmap_t allowed = bitmap_create();
    struct machine *machine = load_topology(path, allowed, error);
    json_t *defaults = NULL;
    if (machine) {
        defaults = must(json_pack("{sI so}", "machine", (json_int_t)json_array_size(machines),
                                  "cpus", bitmap_to_json(allowed)));
        json_array_append_new(machines, machine_to_json(machine));
    }
    machine_destroy(machine);
    hwloc_bitmap_free(allowed);
    free(path);
    return defaults;
}

/* Turns the node's "topology" into a "machine". `known` has the defaults of each that was loaded.
 */
static bool resolve_topology(json_t *node, json_t *machines, json_t *known, const char *path,
                             struct error *error)
{
    const char *topology = json_string_value(json_object_get(node, "topology"));
    if (!topology)
        return json_object_get(node, "machine") ||
               fail(error, "it needs a \"topology\", the name of an hwloc XML file");
    if (!json_object_get(known, topology)) {
        json_t *defaults = add_topology(machines, topology, path, error);
        if (!defaults)
            return false;
        json_object_set_new(known, topology, defaults);
    }
    json_object_del(node, "machine");
    json_object_update_missing(node, json_object_get(known, topology));
    json_object_del(node, "topology");
    return true;
}

/* Only different components of a job may have the same host. */
static bool is_new_name(const json_t *node, json_t *names, struct error *error)
{
    const char *name = json_string_value(json_object_get(node, "name"));
    if (!name)
        return true;
    char *key = xasprintf("%" JSON_INTEGER_FORMAT " %s",
                          json_integer_value(json_object_get(node, "component")), name);
    const bool is_new = !json_object_get(names, key);
    json_object_set(names, key, json_true());
    free(key);
    return is_new || fail(error, "the name %s is there twice", name);
}

struct allocation *read_saved_allocation(json_t *json, const char *path, struct error *error)
{
    if (!json_is_array(json_object_get(json, "machines")))
        json_object_set_new(json, "machines", json_array());
    json_t *machines = json_object_get(json, "machines"), *nodes = json_object_get(json, "nodes");
    json_t *known = must(json_object()), *names = must(json_object());
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(nodes); i++) {
        json_t *node = json_array_get(nodes, i);
        valid = (is_new_name(node, names, error) &&
                 resolve_topology(node, machines, known, path, error)) ||
                fail(error, "nodes[%zu]: %s", i, error->text);
    }
    json_decref(known);
    json_decref(names);
    return valid ? allocation_from_json(json, error) : NULL;
}
