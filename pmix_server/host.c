#include "pmix_server/host.h"

#include "common/buffer.h"
#include "common/environment.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const visibility_variables[] = {
    [GPU_UNKNOWN] = "CUDA_VISIBLE_DEVICES",
    [GPU_NVIDIA] = "CUDA_VISIBLE_DEVICES",
    [GPU_AMD] = "ROCR_VISIBLE_DEVICES",
    [GPU_INTEL] = "ZE_AFFINITY_MASK",
};

const char *gpu_visibility_variable(enum gpu_vendor vendor)
{
    return visibility_variables[vendor];
}

static bool load_topology(struct host *host, bool with_devices, struct error *error)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return fail_errno(error, "cannot start hwloc");
    machine_prepare_topology(topology, with_devices);
    if (hwloc_topology_load(topology) < 0) {
        fail_errno(error, "hwloc cannot read this node's topology");
        hwloc_topology_destroy(topology);
        return false;
    }
    if (host->topology)
        hwloc_topology_destroy(host->topology);
    host->topology = topology;
    host->topology_has_devices = with_devices;
    return true;
}

bool host_find_devices(struct host *host, struct error *error)
{
    return host->topology_has_devices || load_topology(host, true, error);
}

static const char *variable_of(const struct machine *machine, size_t gpu)
{
    return visibility_variables[machine->gpus[gpu].vendor];
}

/* The number that the vendor's library gives a GPU when nothing is hidden. */
static size_t vendor_index(const struct machine *machine, size_t gpu)
{
    size_t index = 0;
    for (size_t i = 0; i < gpu; i++)
        index += strcmp(variable_of(machine, i), variable_of(machine, gpu)) == 0;
    return index;
}

/* Slurm numbers the GPUs over the whole node. Its visibility variable has, at the same place,
 * what each is called behind a device cgroup. */
static void take_slurm_gpus(struct host *host, const char *list)
{
    struct strings numbers = {0};
    strings_split(&numbers, list, ",");
    uint64_t gpu;
    for (size_t i = 0; i < numbers.count; i++)
        if (number_parse(numbers.items[i], MAX_GPUS - 1, &gpu))
            hwloc_bitmap_set(host->gpus, (unsigned)gpu);
    const int last = hwloc_bitmap_last(host->gpus);
    if (last >= 0) {
        machine_pad_gpus(host->machine, (size_t)last + 1);
        const char *names = getenv(variable_of(host->machine, (size_t)last));
        if (!names)
            names = getenv(visibility_variables[GPU_UNKNOWN]);
        strings_split(&host->gpu_names, names ? names : "", ",");
    }
    if (host->gpu_names.count != (size_t)hwloc_bitmap_weight(host->gpus)) {
        strings_free(&host->gpu_names);
        strings_add_all(&host->gpu_names, numbers.items);
    }
    strings_free(&numbers);
}

/* What `visible`, a user's own list, calls the vendor's GPU of that index; NULL if it hides it.
 * A UUID says nothing of the bus, so it is taken for the GPU at its own place in the list. */
static char *name_in(const char *visible, size_t index)
{
    struct strings names = {0};
    strings_split(&names, visible, ",");
    char *name = NULL;
    for (size_t i = 0; i < names.count && !name; i++) {
        uint64_t number = i;
        number_parse(names.items[i], UINT32_MAX, &number);
        name = number == index ? xstrdup(names.items[i]) : NULL;
    }
    strings_free(&names);
    return name;
}

static void take_visible_gpus(struct host *host)
{
    for (size_t gpu = 0; gpu < host->machine->gpu_count; gpu++) {
        const char *visible = getenv(variable_of(host->machine, gpu));
        const size_t index = vendor_index(host->machine, gpu);
        char *name = visible ? name_in(visible, index) : xasprintf("%zu", index);
        if (name) {
            hwloc_bitmap_set(host->gpus, (unsigned)gpu);
            strings_adopt(&host->gpu_names, name);
        }
    }
}

bool host_survey(struct host *host, struct error *error)
{
    /* PCI devices tell all that is needed, and the plugins take longer than the whole launch. */
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", false);
    host->in_slurm_step = getenv("SLURM_STEP_ID") != NULL;
    const char *slurm_gpus = getenv("SLURM_STEP_GPUS");
    if (!load_topology(host, !host->in_slurm_step || slurm_gpus, error) ||
        !(host->machine = machine_from_topology(host->topology, error)))
        return false;

    for (int i = 0; i < RLIM_NLIMITS; i++)
        getrlimit(i, &host->own_limits[i]);
    host->shared =
        mmap(NULL, sizeof *host->shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (host->shared == MAP_FAILED)
        return fail_errno(error, "cannot map memory");
    host->cpus = must(hwloc_bitmap_alloc());
    host->gpus = must(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(host->topology, host->cpus, HWLOC_CPUBIND_THREAD) < 0)
        return fail_errno(error, "cannot read the agent's CPU mask");
    hwloc_bitmap_and(host->cpus, host->cpus, hwloc_topology_get_allowed_cpuset(host->topology));
    if (slurm_gpus)
        take_slurm_gpus(host, slurm_gpus);
    else if (!host->in_slurm_step)
        take_visible_gpus(host);
    return true;
}

/* The site's TaskProlog has run for the agent too, and will run for each task. Slurm sets
 * SLURM_SCRIPT_CONTEXT just before, so what the prolog added comes after that. */
void host_note_slurm_variables(struct host *host, const struct strings *given)
{
    static const char *const our_own[] = {"HWLOC_PLUGINS_PATH", "_", NULL};
    for (char **entry = environ; *entry; entry++) {
        if (strcmp(*entry, "SLURM_SCRIPT_CONTEXT=prolog_task") == 0)
            break;
        const char *value = strchr(*entry, '=');
        if (!value || entry_matches(*entry, our_own))
            continue;
        const char *before = environment_get(given, *entry);
        if (!before || (starts_with(*entry, "SLURM") && strcmp(before, value + 1) != 0))
            strings_add(&host->slurm_variables, *entry);
    }
}

void host_note_slurm_changes(struct host *host, const struct strings *given,
                             const uint64_t given_limits[RLIM_NLIMITS])
{
    (void)given_limits;
    host_note_slurm_variables(host, given);
}

uint16_t host_claim_node_rank(const struct host *host)
{
    const pid_t self = getpid();
    pid_t known_alive = self;
    for (unsigned rank = 0; rank < LENGTH_OF(host->shared->node_ranks); rank++) {
        pid_t holder = host->shared->node_ranks[rank];
        if (holder == self || holder == known_alive)
            continue;
        if (holder != 0 && kill(holder, 0) == 0)
            known_alive = holder;
        else if (atomic_compare_exchange_strong(&host->shared->node_ranks[rank], &holder, self))
            return (uint16_t)rank;
    }
    return UINT16_MAX;
}
