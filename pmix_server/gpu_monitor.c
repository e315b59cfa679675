#include "pmix_server/gpu_monitor.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "placement/model/bitmap.h"
#include "pmix_server/proctree.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static const double SECONDS_WANTED = 120;
/* A round is followed by a rest of so many times its cost, which makes 0.04% of a core. */
static const double REST = 2500;
static const double SHORTEST_PERIOD = 1, LONGEST_PERIOD = 15;

/* The part of NVML's interface that is needed. Its functions return 0 on success. */
struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml {
    char *path_tried; /* NULL before the first try */
    bool is_ready;
    int (*find_device)(const char *bus_id, void **device);
    int (*get_utilization)(void *device, struct nvml_utilization *utilization);
    int (*get_memory)(void *device, struct nvml_memory *memory);
};

void gpu_monitor_want(const struct host *host, const char *library_path)
{
    if (library_path)
        snprintf(host->shared->gpu_library_path, sizeof host->shared->gpu_library_path, "%s",
                 library_path);
    host->shared->gpus_wanted_until = monotonic_seconds() + SECONDS_WANTED;
}

struct gpu_reading gpu_monitor_read(const struct host *host, unsigned gpu)
{
    const struct shared_gpu *shared = &host->shared->gpus[gpu];
    return (struct gpu_reading){.count = shared->count,
                                .percent_sum = shared->percent_sum,
                                .is_fresh = monotonic_seconds() < shared->fresh_until,
                                .percent = shared->percent,
                                .used_kib = shared->used_kib};
}

static void *open_nvml(const char *library_path)
{
    static const char name[] = "libnvidia-ml.so.1";
    void *library = dlopen(name, RTLD_NOW);
    struct strings folders = {0};
    strings_split(&folders, library_path, ":");
    for (size_t i = 0; !library && i < folders.count; i++) {
        char *path = xasprintf("%s/%s", folders.items[i], name);
        library = *path == '/' ? dlopen(path, RTLD_NOW) : NULL;
        free(path);
    }
    strings_free(&folders);
    return library;
}

static bool load_nvml(struct nvml *nvml, const struct node_shared *shared)
{
    char *path = xstrndup(shared->gpu_library_path, sizeof shared->gpu_library_path);
    const bool is_new = !nvml->path_tried || strcmp(path, nvml->path_tried) != 0;
    free(nvml->path_tried);
    nvml->path_tried = path;
    void *library = is_new ? open_nvml(path) : NULL;
    if (!library)
        return false;
    int (*initialize)(void);
    *(void **)&initialize = dlsym(library, "nvmlInit_v2");
    *(void **)&nvml->find_device = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    *(void **)&nvml->get_utilization = dlsym(library, "nvmlDeviceGetUtilizationRates");
    *(void **)&nvml->get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    return initialize && nvml->find_device && nvml->get_utilization && nvml->get_memory &&
           initialize() == 0;
}

/* NVML has no load for a GPU that MIG has divided. */
static bool read_nvidia(const struct nvml *nvml, const char *bus_id, struct gpu_reading *reading)
{
    void *device;
    struct nvml_utilization utilization;
    struct nvml_memory memory;
    if (!nvml->is_ready || nvml->find_device(bus_id, &device) != 0 ||
        nvml->get_utilization(device, &utilization) != 0)
        return false;
    reading->percent = utilization.gpu;
    reading->used_kib = nvml->get_memory(device, &memory) == 0 ? memory.used >> 10 : 0;
    return true;
}

static bool read_amd(const char *bus_id, struct gpu_reading *reading)
{
    char text[32];
    if (!read_kernel_file(text, sizeof text, "/sys/bus/pci/devices/%s/gpu_busy_percent", bus_id) ||
        !*text)
        return false;
    reading->percent = (uint32_t)strtoul(text, NULL, 10);
    read_kernel_file(text, sizeof text, "/sys/bus/pci/devices/%s/mem_info_vram_used", bus_id);
    reading->used_kib = strtoull(text, NULL, 10) >> 10;
    return true;
}

static void read_gpus(const struct host *host, struct nvml *nvml, double period)
{
    for (EACH_MEMBER(number, host->gpus)) {
        const struct machine_gpu *gpu = &host->machine->gpus[number];
        if (gpu->vendor == GPU_NVIDIA && !nvml->is_ready)
            nvml->is_ready = load_nvml(nvml, host->shared);
        struct gpu_reading reading;
        const bool is_read = (gpu->vendor == GPU_NVIDIA && *gpu->bus_id &&
                              read_nvidia(nvml, gpu->bus_id, &reading)) ||
                             (gpu->vendor == GPU_AMD && read_amd(gpu->bus_id, &reading));
        if (!is_read || reading.percent > 100)
            continue;
        struct shared_gpu *shared = &host->shared->gpus[number];
        shared->percent = reading.percent;
        shared->used_kib = reading.used_kib;
        shared->percent_sum += reading.percent;
        shared->count++;
        shared->fresh_until = monotonic_seconds() + 3 * period;
    }
}

static _Noreturn void monitor(const struct host *host, pid_t agent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != agent)
        _exit(0);
    prctl(PR_SET_NAME, "pxrund-gpus");
    /* If it hangs in the driver, it must hold nothing open that others wait for. */
    const int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close_other_descriptors(-1);
    log_fd = -1;

    struct nvml nvml = {0};
    double period = SHORTEST_PERIOD;
    for (bool is_first = true;; is_first = false) {
        const clock_t began = clock();
        if (monotonic_seconds() < host->shared->gpus_wanted_until)
            read_gpus(host, &nvml, period);
        /* The first round also loads the library. */
        const double cost = is_first ? 0 : (double)(clock() - began) / CLOCKS_PER_SEC;
        period = MAX(SHORTEST_PERIOD, MIN(cost * REST, MIN(2 * period, LONGEST_PERIOD)));
        sleep((unsigned)period);
    }
}

void gpu_monitor_start(const struct host *host, pid_t *pid)
{
    if (*pid != 0 || host->shared->gpus_wanted_until == 0)
        return;
    const pid_t agent = getpid();
    *pid = fork();
    if (*pid == 0)
        monitor(host, agent);
}
