/* Stands in for libcuda.so.1 on a node of two GPUs. With $BLIND it shows both to everyone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags);
int cuDeviceGetPCIBusId(char *address, int size, int gpu);

int cuInit(unsigned flags)
{
    return (int)flags;
}

int cuDeviceGetPCIBusId(char *address, int size, int gpu)
{
    const char *visible = getenv("BLIND") ? "0,1" : getenv("CUDA_VISIBLE_DEVICES");
    const size_t place = (size_t)gpu * strlen("0,");
    if (!visible || place >= strlen(visible))
        return 1;
    snprintf(address, (size_t)size, "00FF:C%c:00.0", visible[place]);
    return 0;
}
