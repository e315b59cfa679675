/* Stands in for NVIDIA's libnvidia-ml.so.1. A GPU's load and MiB are the two numbers in the file
 * FOLDER/BUS_ID. A file FOLDER/hang or FOLDER/crash makes a reading create FOLDER/called,
 * and then do that. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef FOLDER
#define FOLDER "."
#endif

enum { SUCCESS = 0, NOT_SUPPORTED = 3 };

static int read_device(const char *bus_id, unsigned long *percent, unsigned long *mib)
{
    const bool hangs = access(FOLDER "/hang", F_OK) == 0;
    const bool crashes = access(FOLDER "/crash", F_OK) == 0;
    if (hangs || crashes) {
        close(creat(FOLDER "/called", 0600));
        if (crashes)
            raise(SIGKILL);
        for (;;)
            pause();
    }
    char path[PATH_MAX], text[64] = "", *next;
    snprintf(path, sizeof path, FOLDER "/%s", bus_id);
    FILE *file = fopen(path, "r");
    if (!file)
        return NOT_SUPPORTED;
    const int status = fgets(text, sizeof text, file) ? SUCCESS : NOT_SUPPORTED;
    fclose(file);
    *percent = strtoul(text, &next, 10);
    *mib = strtoul(next, NULL, 10);
    return status;
}

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, const char **device)
{
    *device = bus_id;
    return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(const char *device, unsigned gpu_and_memory[2])
{
    unsigned long percent = 0, mib = 0;
    const int status = read_device(device, &percent, &mib);
    gpu_and_memory[0] = gpu_and_memory[1] = (unsigned)percent;
    return status;
}

int nvmlDeviceGetMemoryInfo(const char *device, unsigned long long total_free_used[3])
{
    unsigned long percent = 0, mib = 0;
    const int status = read_device(device, &percent, &mib);
    total_free_used[0] = 80ULL << 30;
    total_free_used[2] = (unsigned long long)mib << 20;
    total_free_used[1] = total_free_used[0] - total_free_used[2];
    return status;
}
