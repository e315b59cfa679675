#include "pmix_server/gpus.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/slurm_syntax.h"
#include "placement/model/slurm_gpus.h"
#include "pmix_server/proctree.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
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

static const char *variable_of(const struct machine *machine, size_t gpu)
{
    return visibility_variables[machine->gpus[gpu].vendor];
}

/* In a step of Slurm's. */

/* Slurm sets every vendor's variable, unless gres.conf has Flags or AutoDetect. */
static enum gpu_vendor only_vendor_named(void)
{
    enum gpu_vendor named = GPU_UNKNOWN;
    for (enum gpu_vendor vendor = GPU_NVIDIA; vendor <= GPU_INTEL; vendor++) {
        if (!getenv(visibility_variables[vendor]))
            continue;
        if (named != GPU_UNKNOWN)
            return GPU_UNKNOWN;
        named = vendor;
    }
    return named;
}

/* KFD has a node for each CPU package, with id 0, and one for each partition of a GPU. The id of
 * a GPU that a cgroup withholds cannot be read. */
static size_t count_amd_partitions(void)
{
    glob_t found;
    if (glob("/sys/class/kfd/kfd/topology/nodes/*/gpu_id", GLOB_NOSORT, NULL, &found) != 0)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char id[32];
        read_kernel_file(id, sizeof id, "%s", found.gl_pathv[i]);
        if (strcmp(id, "0\n") != 0)
            count++;
    }
    globfree(&found);
    return count;
}

/* The caller frees it. NULL if the driver has made none. */
static char *device_file_of(const struct machine_gpu *gpu)
{
    if (gpu->vendor == GPU_NVIDIA) {
        static const char key[] = "Device Minor:";
        char text[1024];
        read_kernel_file(text, sizeof text, "/proc/driver/nvidia/gpus/%s/information", gpu->bus_id);
        const char *line = strstr(text, key);
        return line ? xasprintf("/dev/nvidia%lu", strtoul(line + strlen(key), NULL, 10)) : NULL;
    }
    char *pattern = xasprintf("/sys/bus/pci/devices/%s/drm/renderD*", gpu->bus_id);
    char *file = NULL;
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0) {
        file = xasprintf("/dev/dri/%s", basename(found.gl_pathv[0]));
        globfree(&found);
    }
    free(pattern);
    return file;
}

/* A device cgroup answers access too, and opening would wake the GPU, which can take seconds. */
static void list_usable_devices(const struct machine *machine, struct strings *bus_ids)
{
    for (size_t i = 0; i < machine->gpu_count; i++) {
        char *file = device_file_of(&machine->gpus[i]);
        if (file && access(file, R_OK | W_OK) == 0)
            strings_add(bus_ids, machine->gpus[i].bus_id);
        free(file);
    }
}

static void read_gres_conf(struct buffer *text)
{
    const char *slurm_conf = getenv("SLURM_CONF");
    char *path = path_beside(slurm_conf ? slurm_conf : "/etc/slurm/slurm.conf", "gres.conf");
    slurm_syntax_read_file(text, path);
    free(path);
}

/* Returns whether the job's GPUs are the only ones that it can open. */
static bool match_devices(struct host *host)
{
    const char *cuda_names = getenv(visibility_variables[GPU_NVIDIA]);
    struct buffer gres_conf = {0};
    read_gres_conf(&gres_conf);
    struct gpu_evidence evidence = {
        .held = host->gpus,
        .vendor = only_vendor_named(),
        .has_mig_names = cuda_names && strstr(cuda_names, "MIG-"),
        .gres_conf = buffer_text(&gres_conf),
        .node_name = getenv("SLURMD_NODENAME"),
    };
    if (hwloc_topology_is_thissystem(host->topology)) {
        evidence.amd_gpu_count = count_amd_partitions();
        list_usable_devices(host->machine, &evidence.usable_bus_ids);
    }
    const bool is_confined = machine_match_slurm_gpus(host->machine, &evidence);
    strings_free(&evidence.usable_bus_ids);
    buffer_free(&gres_conf);
    return is_confined;
}

/* Slurm numbers the GPUs over the whole node. Its visibility variables have, at the same place,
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
        const bool is_confined = match_devices(host);
        const char *names = getenv(variable_of(host->machine, (size_t)last));
        for (enum gpu_vendor vendor = GPU_NVIDIA; !names && vendor <= GPU_INTEL; vendor++)
            names = getenv(visibility_variables[vendor]);
        strings_split(&host->gpu_names, names ? names : "", ",");
        /* Under Flags=no_gpu_env in gres.conf there is no such variable. */
        for (size_t i = 0; !names && is_confined && i < numbers.count; i++)
            strings_adopt(&host->gpu_names, xasprintf("%zu", i));
    }
    if (host->gpu_names.count != (size_t)hwloc_bitmap_weight(host->gpus)) {
        strings_free(&host->gpu_names);
        strings_add_all(&host->gpu_names, numbers.items);
    }
    strings_free(&numbers);
}

/* Without Slurm. */

/* The number that the vendor's library gives a GPU when nothing is hidden. */
static size_t vendor_index(const struct machine *machine, size_t gpu)
{
    size_t index = 0;
    for (size_t i = 0; i < gpu; i++)
        index += strcmp(variable_of(machine, i), variable_of(machine, gpu)) == 0;
    return index;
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

void gpus_survey(struct host *host)
{
    const char *slurm_gpus = getenv("SLURM_STEP_GPUS");
    host->gpus = must(hwloc_bitmap_alloc());
    if (slurm_gpus)
        take_slurm_gpus(host, slurm_gpus);
    else if (!host->in_slurm_step)
        take_visible_gpus(host);
}
