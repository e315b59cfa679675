/* The input is read as pxrun.conf, and as a host file. */
#include "tests/options/fuzzing.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = without_paths(data, size);
    const int fd = memfd_create("input", 0);
    if (write(fd, text, size) != (ssize_t)size)
        abort();
    char *as_conf = xasprintf("PXRUN_CONF=/proc/self/fd/%d", fd);
    char *as_hosts = xasprintf("SLURM_HOSTFILE=/proc/self/fd/%d", fd);
    char *const argv[] = {"pxrun", "true", NULL};
    try_command(2, argv, (char *[]){as_conf, NULL});
    try_command(2, argv, (char *[]){"PXRUN_CONF=", as_hosts, NULL});
    free(as_hosts);
    free(as_conf);
    close(fd);
    free(text);
    return 0;
}
