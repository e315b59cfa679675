/* Slurm's numbers usually follow the PCI bus, but not where a node has devices that Slurm does not
 * offer, where cards are partitioned, or where gres.conf has them in another order. So:
 *
 *   1. Devices of other vendors than that of Slurm's GPUs are left out.
 *   2. If just as many devices can be opened as the job holds, those are the ones, in the order in
 *      which their vendor's library counts them, whatever Slurm has in mind.
 *   3. Otherwise numbers follow that order if there are devices enough, and go card by card if AMD
 *      cards are partitioned evenly. Cores= in gres.conf narrows what that gives, or replaces it
 *      where the two disagree.
 *   4. A GPU of which none of this tells is taken to be near every CPU, and marked so.
 */
#include "placement/model/slurm_gpus.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/gres_conf.h"

#include <string.h>
#include <strings.h>

/* The devices that may be Slurm's GPUs, in the machine's order. */
struct device_list {
    size_t count;
    const struct machine_gpu **items;
    enum gpu_vendor vendor; /* for GPUs that are matched to none of them */
};

static size_t count_of_vendor(const struct machine *machine, enum gpu_vendor vendor)
{
    size_t count = 0;
    for (size_t i = 0; i < machine->gpu_count; i++)
        if (machine->gpus[i].vendor == vendor)
            count++;
    return count;
}

/* The one that Slurm's variables name, else one with just enough devices, else that with most. */
static enum gpu_vendor choose_vendor(const struct machine *machine, enum gpu_vendor named,
                                     size_t configured)
{
    if (named != GPU_UNKNOWN)
        return named;
    enum gpu_vendor best = GPU_UNKNOWN;
    for (enum gpu_vendor vendor = GPU_NVIDIA; vendor <= GPU_INTEL; vendor++) {
        const size_t count = count_of_vendor(machine, vendor);
        if (count > 0 && count == configured)
            return vendor;
        if (count > count_of_vendor(machine, best))
            best = vendor;
    }
    return best;
}

static struct device_list list_devices(const struct machine *machine,
                                       const struct gpu_evidence *evidence, size_t configured,
                                       size_t at_least)
{
    struct device_list devices = {
        .items = xcalloc(machine->gpu_count, sizeof(const struct machine_gpu *)),
        .vendor = choose_vendor(machine, evidence->vendor, configured),
    };
    /* Slurm may offer several vendors' GPUs on one node. */
    const bool offers_all =
        evidence->vendor == GPU_UNKNOWN && MAX(configured, at_least) == machine->gpu_count;
    for (size_t i = 0; i < machine->gpu_count; i++)
        if (offers_all || machine->gpus[i].vendor == devices.vendor)
            devices.items[devices.count++] = &machine->gpus[i];
    return devices;
}

static bool is_usable(const struct machine_gpu *device, const struct gpu_evidence *evidence)
{
    for (size_t i = 0; i < evidence->usable_bus_ids.count; i++)
        if (strcasecmp(evidence->usable_bus_ids.items[i], device->bus_id) == 0)
            return true;
    return false;
}

/* Held numbers get the usable devices, and the others the rest. */
static bool match_usable(const struct machine_gpu *matches[], size_t count,
                         const struct device_list *devices, const struct gpu_evidence *evidence)
{
    size_t usable = 0;
    for (size_t i = 0; i < devices->count; i++)
        if (is_usable(devices->items[i], evidence))
            usable++;
    if (evidence->has_mig_names || count > devices->count || usable != bitmap_size(evidence->held))
        return false;
    size_t next_usable = 0, next_other = 0;
    for (unsigned gpu = 0; gpu < count; gpu++) {
        const bool is_held = hwloc_bitmap_isset(evidence->held, gpu);
        size_t *next = is_held ? &next_usable : &next_other;
        while (is_usable(devices->items[*next], evidence) != is_held)
            ++*next;
        matches[gpu] = devices->items[(*next)++];
    }
    return true;
}

static void match_by_order(const struct machine_gpu *matches[], size_t count, bool count_is_exact,
                           const struct device_list *devices, const struct gpu_evidence *evidence)
{
    if (devices->count == 0)
        return;
    size_t gpus_per_device = 1;
    if (devices->count == 1) {
        gpus_per_device = count;
    } else if (evidence->has_mig_names) { /* each card may be sliced its own way */
        return;
    } else if (count > devices->count) {
        if (devices->vendor != GPU_AMD || !count_is_exact || count % devices->count != 0)
            return;
        gpus_per_device = count / devices->count;
    }
    for (size_t gpu = 0; gpu < count; gpu++)
        matches[gpu] = devices->items[gpu / gpus_per_device];
}

/* The CPUs of each GPU's Cores=; empty where there is none. */
static hwloc_bitmap_t *configured_cpus(const struct machine *machine, const struct gres_conf *conf,
                                       size_t count)
{
    hwloc_bitmap_t *cpus = bitmaps_create(count);
    for (size_t gpu = 0; gpu < conf->gpu_count; gpu++)
        for (size_t i = 0; i < machine->cpu_count; i++)
            if (hwloc_bitmap_isset(conf->gpus[gpu].cores, machine->cpus[i].core))
                hwloc_bitmap_set(cpus[gpu], machine->cpus[i].number);
    return cpus;
}

static bool agrees_with(const struct machine_gpu *const matches[], size_t count,
                        const hwloc_bitmap_t *cpus)
{
    for (size_t gpu = 0; gpu < count; gpu++)
        if (matches[gpu] && !hwloc_bitmap_iszero(cpus[gpu]) &&
            !hwloc_bitmap_intersects(matches[gpu]->near, cpus[gpu]))
            return false;
    return true;
}

/* `device` is NULL and `configured` empty where they are not known. */
static void add_gpu(struct machine *machine, enum gpu_vendor vendor,
                    const struct machine_gpu *device, hwloc_const_bitmap_t configured)
{
    struct machine_gpu *gpu = machine_add_gpu(machine, vendor);
    machine_list_cpus(machine, gpu->near);
    if (device) {
        hwloc_bitmap_and(gpu->near, gpu->near, device->near);
        gpu->tile_count = device->tile_count;
        memcpy(gpu->bus_id, device->bus_id, sizeof gpu->bus_id);
    }
    if (hwloc_bitmap_intersects(gpu->near, configured))
        hwloc_bitmap_and(gpu->near, gpu->near, configured);
    else
        gpu->near_is_unknown = !device;
}

bool machine_match_slurm_gpus(struct machine *machine, const struct gpu_evidence *evidence)
{
    const int last = hwloc_bitmap_last(evidence->held);
    const size_t at_least = last < 0 ? 0 : (size_t)last + 1;
    struct gres_conf conf = {0};
    if (evidence->gres_conf && evidence->node_name)
        gres_conf_parse(&conf, evidence->gres_conf, evidence->node_name);
    if (conf.gpu_count < at_least) /* it is not the file that slurmd read */
        gres_conf_free(&conf);

    const struct device_list devices = list_devices(machine, evidence, conf.gpu_count, at_least);
    size_t exact_count = conf.gpu_count;
    if (!exact_count && devices.vendor == GPU_AMD && evidence->amd_gpu_count >= at_least)
        exact_count = evidence->amd_gpu_count;
    const size_t count = exact_count ? exact_count : MAX(at_least, devices.count);

    const struct machine_gpu **matches = xcalloc(count, sizeof(const struct machine_gpu *));
    hwloc_bitmap_t *cpus = configured_cpus(machine, &conf, count);
    const bool is_certain = match_usable(matches, count, &devices, evidence);
    if (!is_certain)
        match_by_order(matches, count, exact_count > 0, &devices, evidence);
    const bool trusts_devices = is_certain || agrees_with(matches, count, cpus);

    struct machine_gpu *found = machine->gpus;
    const size_t found_count = machine->gpu_count;
    machine->gpus = NULL;
    machine->gpu_count = 0;
    for (size_t gpu = 0; gpu < count; gpu++) {
        const struct machine_gpu *device = matches[gpu];
        add_gpu(machine, device ? device->vendor : devices.vendor, trusts_devices ? device : NULL,
                cpus[gpu]);
    }
    machine_index_gpus(machine);
    machine_gpus_destroy(found, found_count);
    bitmaps_destroy(cpus, count);
    free(matches);
    free(devices.items);
    gres_conf_free(&conf);
    return is_certain;
}
