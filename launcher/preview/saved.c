#include "launcher/preview/saved.h"

#include "common/memory.h"
#include "placement/model/allocation_json.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TOPOLOGY_FILE = 64 << 20 };

static json_t *variables_to_json(const struct request *request)
{
    json_t *variables = must(json_array());
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting *setting = request_setting(request, i);
        if (setting->origin.source == FROM_ENVIRONMENT)
            json_array_append_new(variables, json_pack("{ss ss ss}", "name", setting->origin.name,
                                                       "option", setting_key_name(setting->key),
                                                       "value", setting->value));
    }
    return variables;
}

bool save_allocation(const struct options *options, const struct allocation *allocation,
                     struct error *error)
{
    const char *path = options->save_allocation_file;
    json_t *json = allocation_to_json(allocation);
    if (options->part_count > 0)
        json_object_set_new(json, "variables", variables_to_json(options->parts[0].request));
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
    if (json_array_size(variables) > MAX_VARIABLES)
        return fail(error, "it has more than %d \"variables\"", MAX_VARIABLES);
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (!read_variable(json_array_get(variables, i), request, error))
            return false;
    return true;
}

/* hwloc would read an endless file to its end, and says little about one that it cannot open. */
static bool is_loadable(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return fail_errno(error, "cannot read the topology %s", path);
    return (S_ISREG(status.st_mode) && status.st_size <= MAX_TOPOLOGY_FILE) ||
           fail(error, "the topology %s must be a file of at most %d MiB", path,
                MAX_TOPOLOGY_FILE >> 20);
}

struct machine *load_topology(const char *path, struct error *error)
{
    hwloc_topology_t topology;
    if (!is_loadable(path, error))
        return NULL;
    must(hwloc_topology_init(&topology) == 0 ? topology : NULL);
    machine_prepare_topology(topology, true);
    struct machine *machine = NULL;
    if (hwloc_topology_set_xml(topology, path) < 0 || hwloc_topology_load(topology) < 0)
        fail(error, "%s is no topology that hwloc can read. Make one with 'lstopo FILE.xml'", path);
    else
        machine = machine_from_topology(topology, error);
    hwloc_topology_destroy(topology);
    return machine;
}

static bool add_topology(json_t *machines, const char *topology, const char *beside,
                         struct error *error)
{
    const char *slash = strrchr(beside, '/');
    const int folder = slash && *topology != '/' ? (int)(slash + 1 - beside) : 0;
    char *path = xasprintf("%.*s%s", folder, beside, topology);
    struct machine *machine = load_topology(path, error);
    free(path);
    if (!machine)
        return false;
    json_array_append_new(machines, machine_to_json(machine));
    machine_destroy(machine);
    return true;
}

/* Turns the node's "topology" into a "machine". `known` has the index of each that was loaded. */
static bool resolve_topology(json_t *node, json_t *machines, json_t *known, const char *path,
                             struct error *error)
{
    const char *topology = json_string_value(json_object_get(node, "topology"));
    if (!topology)
        return json_object_get(node, "machine") ||
               fail(error, "it needs a \"topology\", the name of an hwloc XML file");
    if (!json_object_get(known, topology)) {
        json_object_set_new(known, topology, json_integer((json_int_t)json_array_size(machines)));
        if (!add_topology(machines, topology, path, error))
            return false;
    }
    json_object_set(node, "machine", json_object_get(known, topology));
    json_object_del(node, "topology");
    return true;
}

static bool is_new_name(const json_t *node, json_t *names, struct error *error)
{
    const char *name = json_string_value(json_object_get(node, "name"));
    if (name && json_object_get(names, name))
        return fail(error, "the name %s is there twice", name);
    if (name)
        json_object_set(names, name, json_true());
    return true;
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
