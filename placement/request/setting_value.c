/* The syntax of every placement option's value, in the spellings of all Slurm versions.
 * A parser's error says only what is expected; setting_values_parse adds the value and its origin.
 */
#include "placement/request/setting_value.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define MAX_MEMORY_MIB (UINT64_C(1) << 40)
enum { MAX_LISTED_HOSTS = 8 * MAX_NODES }; /* -m arbitrary names a host for each task */

struct setting_syntax {
    const char *name;
    bool (*parse)(struct setting_value *value, const char *text, struct error *error);
    uint64_t least, most;
};

static const struct setting_syntax syntaxes[SETTING_KEY_COUNT];

static const char *const order_names[] = {
    [ORDER_DEFAULT] = "*",       [ORDER_BLOCK] = "block", [ORDER_CYCLIC] = "cyclic",
    [ORDER_FCYCLIC] = "fcyclic", [ORDER_PLANE] = "plane", [ORDER_ARBITRARY] = "arbitrary"};

static bool skip(const char **cursor, const char *word)
{
    const bool found = strncasecmp(*cursor, word, strlen(word)) == 0;
    if (found)
        *cursor += strlen(word);
    return found;
}

static bool find_name(const char *text, const char *const names[], size_t count, uint64_t *index)
{
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(text, names[*index]) == 0)
            return true;
    return false;
}

static bool parse_flag(struct setting_value *value, const char *text, struct error *error)
{
    (void)error;
    /* A variable turns a flag off with 0. --exclusive=user is a flag too, inside a job. */
    value->number = strcmp(text, "0") != 0;
    return true;
}

static bool parse_count(struct setting_value *value, const char *text, struct error *error)
{
    const struct setting_syntax *syntax = &syntaxes[value->key];
    if (number_parse(text, syntax->most, &value->number) && value->number >= syntax->least)
        return true;
    return fail(error, "expected a number from %" PRIu64 " to %" PRIu64, syntax->least,
                syntax->most);
}

static bool scan_node_count(const char **cursor, uint64_t *count)
{
    if (!number_scan(cursor, MAX_NODES, count))
        return false;
    if (skip(cursor, "k"))
        *count *= 1024;
    return *count >= 1 && *count <= MAX_NODES;
}

static bool parse_nodes(struct setting_value *value, const char *text, struct error *error)
{
    value->number = 1;
    bool valid = *text == '-' || scan_node_count(&text, &value->number);
    value->most_nodes = value->number;
    if (valid && skip(&text, "-"))
        valid = scan_node_count(&text, &value->most_nodes);
    return (valid && !*text && value->number <= value->most_nodes) ||
           fail(error, "expected a number or MIN-MAX, from 1 to %d", MAX_NODES);
}

/* An amount, and perhaps a unit such as "G", "GB" or "GiB". */
static bool scan_mebibytes(const char **cursor, uint64_t *mebibytes)
{
    static const char units[] = "KMGT";
    uint64_t amount;
    if (!number_scan(cursor, MAX_MEMORY_MIB, &amount))
        return false;
    const char *unit = **cursor ? strchr(units, toupper((unsigned char)**cursor)) : NULL;
    if (!unit) {
        *mebibytes = amount;
        return true;
    }
    ++*cursor;
    if (!skip(cursor, "iB"))
        skip(cursor, "B");
    if (*unit == 'K')
        *mebibytes = (amount + 1023) / 1024;
    else
        *mebibytes = amount << 10 * (unit - units - 1);
    return *mebibytes <= MAX_MEMORY_MIB;
}

static bool parse_memory(struct setting_value *value, const char *text, struct error *error)
{
    if (scan_mebibytes(&text, &value->number) && !*text)
        return true;
    return fail(error, "expected a whole number of MiB, or one that ends in K, M, G or T");
}

static bool parse_hint(struct setting_value *value, const char *text, struct error *error)
{
    static const char *const names[] = {[HINT_COMPUTE_BOUND] = "compute_bound",
                                        [HINT_MEMORY_BOUND] = "memory_bound",
                                        [HINT_MULTITHREAD] = "multithread",
                                        [HINT_NOMULTITHREAD] = "nomultithread"};
    return find_name(text, names, LENGTH_OF(names), &value->number) ||
           fail(error, "expected compute_bound, memory_bound, multithread or nomultithread");
}

static bool parse_socket(struct setting_value *value, const char *text, struct error *error)
{
    static const char *const names[] = {
        [LEVEL_PACKAGE] = "package", [LEVEL_NUMA] = "numa", [LEVEL_L3] = "l3"};
    return find_name(text, names, LENGTH_OF(names), &value->number) ||
           fail(error, "expected package, numa or l3");
}

static bool scan_order(const char **cursor, enum distribution_order last,
                       enum distribution_order *order)
{
    for (*order = ORDER_DEFAULT; *order <= last; ++*order)
        if (skip(cursor, order_names[*order]))
            return true;
    return false;
}

static bool scan_orders(const char **cursor, struct distribution *distribution)
{
    if (!scan_order(cursor, ORDER_ARBITRARY, &distribution->nodes) ||
        distribution->nodes == ORDER_FCYCLIC)
        return false;
    if (distribution->nodes == ORDER_PLANE) {
        uint64_t size;
        if (!skip(cursor, "=") || !number_scan(cursor, MAX_TASKS, &size) || size == 0)
            return false;
        distribution->plane_size = (unsigned)size;
    }
    return (!skip(cursor, ":") || scan_order(cursor, ORDER_FCYCLIC, &distribution->sockets)) &&
           (!skip(cursor, ":") || scan_order(cursor, ORDER_FCYCLIC, &distribution->cores));
}

static bool parse_distribution(struct setting_value *value, const char *text, struct error *error)
{
    struct distribution *distribution = &value->distribution;
    do {
        if (skip(&text, "pack")) {
            distribution->pack = true;
            distribution->no_pack = false;
        } else if (skip(&text, "nopack")) {
            distribution->pack = false;
            distribution->no_pack = true;
        } else if (!scan_orders(&text, distribution)) {
            break;
        }
        if (!*text)
            return true;
    } while (skip(&text, ","));
    return fail(error, "expected block, cyclic, arbitrary or plane=N, then perhaps :block, :cyclic "
                       "or :fcyclic for sockets and for cores, then perhaps ,Pack or ,NoPack");
}

static bool parse_hosts(struct setting_value *value, const char *text, struct error *error)
{
    return hostlist_expand(&value->names, text, MAX_LISTED_HOSTS, error) &&
           (value->names.count > 0 || fail(error, "expected a host name"));
}

/* "COUNT", "TYPE:COUNT" or "TYPE=COUNT"; in a resource's name the count may be left out. */
static bool add_gpus(struct setting_value *value, const char *text, bool needs_count,
                     struct error *error)
{
    uint64_t count = 1;
    const size_t length = strcspn(text, ":=");
    const bool bare_count = text[strspn(text, "0123456789")] == '\0' && *text;
    if (bare_count || text[length] || needs_count) {
        const char *digits = text[length] ? text + length + 1 : text;
        if (!number_parse(digits, syntaxes[value->key].most - value->number, &count))
            return fail(error, "expected a number of GPUs up to %" PRIu64 ", or TYPE:NUMBER",
                        syntaxes[value->key].most);
    }
    struct gpu_types *gpus = &value->gpus;
    if (gpus->count == MAX_GPU_TYPES)
        return fail(error, "expected at most %d types of GPU", MAX_GPU_TYPES);
    if (!bare_count && length > 0)
        gpus->types[gpus->count].name = xstrndup(text, length);
    gpus->types[gpus->count++].gpus = (unsigned)count;
    value->number += count;
    return true;
}

static bool parse_items(struct setting_value *value, const char *text, const char *separators,
                        bool (*parse_item)(struct setting_value *, const char *, struct error *),
                        struct error *error)
{
    struct strings items = {0};
    strings_split(&items, text, separators);
    bool parsed = items.count > 0 || fail(error, "expected a value");
    for (size_t i = 0; parsed && i < items.count; i++)
        parsed = parse_item(value, items.items[i], error);
    strings_free(&items);
    return parsed;
}

static bool parse_gpu_count(struct setting_value *value, const char *text, struct error *error)
{
    return add_gpus(value, text, true, error);
}

static bool parse_gpus(struct setting_value *value, const char *text, struct error *error)
{
    return parse_items(value, text, ",", parse_gpu_count, error);
}

/* The value that a bundle holds under `key`, made if it is new. */
static struct setting_value *member(struct setting_value *bundle, enum setting_key key)
{
    struct setting_value *value = bundle;
    while (value->next && value->next->key != key)
        value = value->next;
    if (!value->next) {
        value->next = xcalloc(1, sizeof *value);
        *value->next = (struct setting_value){
            .key = key, .setting = bundle->setting, .label = xstrdup(bundle->label)};
    }
    return value->next;
}

/* Moves past a resource's name and the ':' or '=' after it. */
static bool skip_resource(const char **cursor, const char *name)
{
    const char *text = *cursor;
    if (!skip(&text, "gres/"))
        skip(&text, "gres:");
    if (!skip(&text, name) || !(!*text || skip(&text, ":") || skip(&text, "=")))
        return false;
    *cursor = text;
    return true;
}

static bool add_other_gres(struct setting_value *bundle, const char *text, struct error *error)
{
    if (!isalpha((unsigned char)*text))
        return fail(error, "expected the name of a resource, such as gpu, at '%.40s'", text);
    if (skip_resource(&(const char *){text}, "gpus"))
        return fail(error, "the resource is called gpu, not gpus");
    strings_add(&member(bundle, SET_OTHER_GRES)->names, text);
    return true;
}

static bool parse_gres_item(struct setting_value *bundle, const char *text, struct error *error)
{
    if (strcasecmp(text, "none") == 0)
        return add_gpus(member(bundle, SET_GPUS_PER_NODE), "0", true, error);
    if (skip_resource(&text, "gpu"))
        return add_gpus(member(bundle, SET_GPUS_PER_NODE), text, false, error);
    return add_other_gres(bundle, text, error);
}

static bool parse_gres(struct setting_value *bundle, const char *text, struct error *error)
{
    return parse_items(bundle, text, ",", parse_gres_item, error);
}

static bool parse_tres_item(struct setting_value *bundle, const char *text, struct error *error)
{
    if (skip_resource(&text, "cpu"))
        return parse_count(member(bundle, SET_CPUS_PER_TASK), text, error);
    if (skip_resource(&text, "gpu"))
        return add_gpus(member(bundle, SET_GPUS_PER_TASK), text, false, error);
    return add_other_gres(bundle, text, error);
}

static bool parse_tres_per_task(struct setting_value *bundle, const char *text, struct error *error)
{
    return parse_items(bundle, text, ",", parse_tres_item, error);
}

static bool parse_binding(struct setting_value *value, const char *text, struct error *error)
{
    enum bind_subject subject = BINDING_OF_MEMORY;
    if (value->key == SET_CPU_BIND)
        subject = BINDING_OF_CPUS;
    else if (value->key == SET_GPU_BIND)
        subject = BINDING_OF_GPUS;
    bind_option_free(&value->binding);
    return bind_option_parse(&value->binding, subject, text, error);
}

static bool parse_tres_bind_item(struct setting_value *bundle, const char *text,
                                 struct error *error)
{
    if (skip_resource(&text, "gpu"))
        return parse_binding(member(bundle, SET_GPU_BIND), text, error);
    if (!strchr(text, ':'))
        return fail(error, "expected gres/gpu: and then a value of --gpu-bind");
    return add_other_gres(bundle, text, error);
}

static bool parse_tres_bind(struct setting_value *bundle, const char *text, struct error *error)
{
    return parse_items(bundle, text, "+", parse_tres_bind_item, error);
}

static const struct setting_syntax syntaxes[SETTING_KEY_COUNT] = {
    [SET_NTASKS] = {"ntasks", parse_count, 1, MAX_TASKS},
    [SET_NTASKS_PER_NODE] = {"ntasks-per-node", parse_count, 1, MAX_TASKS_PER_NODE},
    [SET_NTASKS_PER_SOCKET] = {"ntasks-per-socket", parse_count, 1, MAX_TASKS_PER_NODE},
    [SET_NTASKS_PER_CORE] = {"ntasks-per-core", parse_count, 1, MAX_TASKS_PER_NODE},
    [SET_NTASKS_PER_GPU] = {"ntasks-per-gpu", parse_count, 1, MAX_TASKS_PER_NODE},
    [SET_GPUS] = {"gpus", parse_gpus, 0, MAX_TASKS},
    [SET_GPUS_PER_NODE] = {"gpus-per-node", parse_gpus, 0, MAX_GPUS},
    [SET_GPUS_PER_SOCKET] = {"gpus-per-socket", parse_gpus, 0, MAX_GPUS},
    [SET_GPUS_PER_TASK] = {"gpus-per-task", parse_gpus, 0, MAX_GPUS},
    [SET_GRES] = {"gres", .parse = parse_gres},
    [SET_TRES_PER_TASK] = {"tres-per-task", .parse = parse_tres_per_task},
    [SET_CPUS_PER_TASK] = {"cpus-per-task", parse_count, 1, MAX_CPUS},
    [SET_CORES_PER_TASK] = {"cores-per-task", parse_count, 1, MAX_CPUS},
    [SET_CPUS_PER_GPU] = {"cpus-per-gpu", parse_count, 1, MAX_CPUS},
    [SET_THREADS_PER_CORE] = {"threads-per-core", parse_count, 1, MAX_CPUS},
    [SET_HINT] = {"hint", .parse = parse_hint},
    [SET_MEM] = {"mem", .parse = parse_memory},
    [SET_MEM_PER_CPU] = {"mem-per-cpu", .parse = parse_memory},
    [SET_MEM_PER_GPU] = {"mem-per-gpu", .parse = parse_memory},
    [SET_NODES] = {"nodes", .parse = parse_nodes},
    [SET_NODELIST] = {"nodelist", .parse = parse_hosts},
    [SET_EXCLUDE] = {"exclude", .parse = parse_hosts},
    [SET_AVOID] = {"avoid", .parse = parse_hosts},
    [SET_POOL] = {"pool", .parse = parse_hosts},
    [SET_CONSTRAINT] = {"constraint", .parse = parse_hosts},
    [SET_RELATIVE] = {"relative", parse_count, 0, MAX_NODES},
    [SET_HET_GROUP] = {"het-group", parse_count, 0, MAX_NODES},
    [SET_OVERCOMMIT] = {"overcommit", .parse = parse_flag},
    [SET_DISTRIBUTION] = {"distribution", .parse = parse_distribution},
    [SET_SOCKET] = {"socket", .parse = parse_socket},
    [SET_CPU_BIND] = {"cpu-bind", .parse = parse_binding},
    [SET_GPU_BIND] = {"gpu-bind", .parse = parse_binding},
    [SET_TRES_BIND] = {"tres-bind", .parse = parse_tres_bind},
    [SET_MEM_BIND] = {"mem-bind", .parse = parse_binding},
    [SET_EXACT] = {"exact", .parse = parse_flag},
    [SET_EXCLUSIVE] = {"exclusive", .parse = parse_flag},
    [SET_OVERLAP] = {"overlap", .parse = parse_flag},
    [SET_WHOLE] = {"whole", .parse = parse_flag},
    [SET_EXTERNAL_LAUNCHER] = {"external-launcher", .parse = parse_flag},
    [SET_MIN_GPUS] = {"min-gpus", parse_count, 0, MAX_TASKS},
    [SET_TASK_FOR_EACH_GPU] = {"torch", .parse = parse_flag},
    [SET_OTHER_GRES] = {.name = "other-gres"},
};

const char *setting_key_name(enum setting_key key)
{
    return syntaxes[key].name;
}

const char *order_name(enum distribution_order order)
{
    return order_names[order];
}

static char *label_of(const struct setting *setting)
{
    enum { SHOWN = 60 }; /* a list can fill pages */
    const char *text = setting->value;
    const char *cut = strlen(text) > SHOWN ? "..." : "";
    const enum source source = setting->origin.source;
    if (setting->key == SET_CONSTRAINT) /* its value is not what the user wrote */
        return xstrdup(setting->origin.name);
    if (source == FROM_SITE_FILE || source == FROM_USER_FILE)
        return xasprintf("%s%s%.*s%s (%s)", setting_key_name(setting->key), *text ? " = " : "",
                         SHOWN, text, cut, setting->origin.name);
    if (source == FROM_SLURM_CONF)
        return xasprintf("%s (slurm.conf)", setting->origin.name);
    if (source == FROM_DEFAULT || (!*text && syntaxes[setting->key].parse == parse_flag))
        return xstrdup(setting->origin.name);
    return xasprintf("%s=%.*s%s", setting->origin.name, SHOWN, text, cut);
}

bool setting_values_parse(struct setting_value **values, const struct setting *setting,
                          struct error *error)
{
    struct setting_value *value = *values = xcalloc(1, sizeof *value);
    *value =
        (struct setting_value){.key = setting->key, .setting = setting, .label = label_of(setting)};
    if (!syntaxes[setting->key].parse(value, setting->value, error))
        return fail_usage(error, "%s: %s", value->label, error->text);
    if (value->next) { /* it was a bundle, and its members take its place */
        *values = value->next;
        value->next = NULL;
        setting_values_destroy(value);
    }
    return true;
}

void setting_values_destroy(struct setting_value *values)
{
    while (values) {
        struct setting_value *value = values;
        values = value->next;
        for (size_t i = 0; i < value->gpus.count; i++)
            free(value->gpus.types[i].name);
        strings_free(&value->names);
        bind_option_free(&value->binding);
        free(value->label);
        free(value);
    }
}

enum source source_of(const struct setting_value *value)
{
    return value ? value->setting->origin.source : FROM_DEFAULT;
}

bool is_explicit(const struct setting_value *value)
{
    return source_of(value) == FROM_COMMAND_LINE;
}
