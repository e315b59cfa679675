/* --accel-bind=n: tells the communication libraries to use the NICs nearest to each task.
 *
 * Sites use the same variables to keep jobs off some NICs. So a value that is already set is only
 * narrowed: the task gets the nearest of those that it allows, and whatever else it names.
 *
 * NCCL's variables are left alone, since it plans its rings over all of a node's NICs. */
#include "common/memory.h"
#include "pmix_server/step/plugin.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct nic_variable {
    const char *name;
    enum nic_kind kind;
    const char *devices; /* a pattern for those that the library drives */
    bool wants_port;     /* as in "mlx5_0:1" */
    bool takes_one;      /* if not, a list: libraries stripe over all that they are given */
    bool only_narrow;    /* unset, the library does right, and may have been given its opposite */
};

static const struct nic_variable variables[] = {
    {"UCX_NET_DEVICES", NIC_OPENFABRICS, "*", .wants_port = true},
    {"OMPI_MCA_btl_openib_if_include", NIC_OPENFABRICS, "*", .only_narrow = true},
    {"FI_VERBS_DEVICE_NAME", NIC_OPENFABRICS, "*", .takes_one = true},
    {"PSM3_NIC", NIC_OPENFABRICS, "*", .takes_one = true},
    {"FI_EFA_IFACE", NIC_OPENFABRICS, .devices = "rdmap*"},
    {"FI_CXI_DEVICE_NAME", NIC_SLINGSHOT, .devices = "*"},
};

/* A value that is already set. "^a,b" allows all but those. */
struct nic_filter {
    struct strings items;
    bool excludes;
};

static bool is_wanted(const struct server *server)
{
    const char *letters = plugin_option(&server->launch, "accel-bind");
    return letters && strchr(letters, 'n');
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    const struct machine *machine = server->host->machine;
    for (size_t i = 0; i < machine->nic_count; i++)
        if (machine->nics[i].kind != NIC_UNNAMED)
            return true;
    server_note(server, "--accel-bind=n sets no variable: no NIC of a fast network was found");
    return true;
}

static void parse_filter(struct nic_filter *filter, const char *value)
{
    const bool allows_all =
        !value || !*value || strcmp(value, "all") == 0 || strcmp(value, "any") == 0;
    *filter = (struct nic_filter){.excludes = allows_all || *value == '^'};
    if (!allows_all)
        strings_split(&filter->items, value + (*value == '^'), ",");
}

/* An item is a name or a pattern, perhaps with ":PORT". */
static bool names_nic(const char *item, const struct machine_nic *nic)
{
    char *pattern = xstrndup(item, strcspn(item, ":"));
    const bool matches = fnmatch(pattern, nic->name, 0) == 0;
    free(pattern);
    return matches;
}

static const char *item_for(const struct nic_filter *filter, const struct machine_nic *nic)
{
    for (size_t i = 0; i < filter->items.count; i++)
        if (names_nic(filter->items.items[i], nic))
            return filter->items.items[i];
    return NULL;
}

/* The machine as it would be with only the NICs that the variable may name. Free its `nics`. */
static struct machine with_allowed_nics(const struct machine *machine,
                                        const struct nic_variable *variable,
                                        const struct nic_filter *filter)
{
    struct machine allowed = *machine;
    allowed.nics = xcalloc(machine->nic_count, sizeof *allowed.nics);
    allowed.nic_count = 0;
    for (size_t i = 0; i < machine->nic_count; i++) {
        const struct machine_nic *nic = &machine->nics[i];
        if (nic->kind == variable->kind && fnmatch(variable->devices, nic->name, 0) == 0 &&
            (item_for(filter, nic) != NULL) != filter->excludes)
            allowed.nics[allowed.nic_count++] = *nic;
    }
    return allowed;
}

static void add_nic(struct buffer *list, const struct machine_nic *nic,
                    const struct nic_variable *variable, const struct nic_filter *filter)
{
    bool was_named = false;
    for (size_t i = 0; !filter->excludes && i < filter->items.count; i++) {
        const char *item = filter->items.items[i];
        if (names_nic(item, nic)) {
            buffer_printf(list, ",%s%s", nic->name, item + strcspn(item, ":"));
            was_named = true;
        }
    }
    if (was_named)
        return;
    if (!variable->wants_port)
        buffer_printf(list, ",%s", nic->name);
    for (unsigned port = 1; variable->wants_port && port <= MAX_NIC_PORTS; port++)
        if (nic->ports & 1U << port)
            buffer_printf(list, ",%s:%u", nic->name, port);
}

/* Such as an Ethernet interface. */
static void add_other_items(struct buffer *list, const struct machine *machine,
                            const struct nic_filter *filter)
{
    for (size_t i = 0; !filter->excludes && i < filter->items.count; i++) {
        bool is_nic = false;
        for (size_t k = 0; k < machine->nic_count; k++)
            is_nic |= names_nic(filter->items.items[i], &machine->nics[k]);
        if (!is_nic)
            buffer_printf(list, ",%s", filter->items.items[i]);
    }
}

/* Tasks with the same NICs take them in turn. */
static void keep_one(hwloc_bitmap_t nics, const struct task *task, const struct machine *allowed)
{
    const struct server *server = task->server;
    hwloc_bitmap_t others = must(hwloc_bitmap_alloc());
    int chosen = hwloc_bitmap_first(nics);
    for (uint32_t i = 0; i < task->local_rank; i++) {
        machine_nearest_nics(allowed, server->tasks[i].slot->cpus, others);
        if (hwloc_bitmap_isequal(others, nics) && (chosen = hwloc_bitmap_next(nics, chosen)) < 0)
            chosen = hwloc_bitmap_first(nics);
    }
    hwloc_bitmap_only(nics, (unsigned)chosen);
    hwloc_bitmap_free(others);
}

static void set_nearest(const struct task *task, const struct nic_variable *variable,
                        const struct nic_filter *filter, const struct machine *allowed,
                        struct variables *environment)
{
    hwloc_bitmap_t nearest = must(hwloc_bitmap_alloc());
    machine_nearest_nics(allowed, task->slot->cpus, nearest);
    if (variable->takes_one)
        keep_one(nearest, task, allowed);
    struct buffer list = {0};
    for (unsigned i = 0; i < allowed->nic_count; i++)
        if (hwloc_bitmap_isset(nearest, i))
            add_nic(&list, &allowed->nics[i], variable, filter);
    add_other_items(&list, task->server->host->machine, filter);
    variable_set(environment, variable->name, buffer_text(&list) + strlen(","));
    buffer_free(&list);
    hwloc_bitmap_free(nearest);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    for (size_t i = 0; i < LENGTH_OF(variables); i++) {
        const struct nic_variable *variable = &variables[i];
        const char *before = variable_value(environment, variable->name);
        if (!before && variable->only_narrow)
            continue;
        struct nic_filter filter;
        parse_filter(&filter, before);
        struct machine allowed = with_allowed_nics(task->server->host->machine, variable, &filter);
        if (allowed.nic_count > 0)
            set_nearest(task, variable, &filter, &allowed, environment);
        free(allowed.nics);
        strings_free(&filter.items);
    }
}

const struct plugin nic_plugin = {
    .name = "nic",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .task_environment = task_environment,
    .forget = plugin_keeps_nothing,
};
