#include "launcher/preview/topology_file.h"

#include "common/memory.h"
#include "common/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TOPOLOGY_FILE = 64 << 20 };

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

/* The major version of hwloc whose format the file says it has, or 0. */
static uint64_t format_version(const char *path)
{
    static const char tag[] = "<topology version=\"";
    char opening[1024] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    opening[fread(opening, 1, sizeof opening - 1, file)] = '\0';
    fclose(file);
    const char *cursor = strstr(opening, tag);
    if (!cursor)
        return 0;
    cursor += strlen(tag);
    uint64_t version;
    return number_scan(&cursor, UINT16_MAX, &version) ? version : 0;
}

static bool fail_unreadable(struct error *error, const char *path)
{
    const uint64_t written = format_version(path);
    const unsigned readable = hwloc_get_api_version() >> 16;
    if (written > readable)
        return fail(error,
                    "%s is in the format of hwloc %" PRIu64
                    ", and this pxrun uses hwloc %u. Write it with 'lstopo --export-xml-flags v%u "
                    "FILE.xml'",
                    path, written, readable, readable);
    return fail(error, "%s is no topology that hwloc can read. Make one with 'lstopo FILE.xml'",
                path);
}

struct machine *load_topology(const char *path, hwloc_bitmap_t allowed, struct error *error)
{
    hwloc_topology_t topology;
    if (!is_loadable(path, error))
        return NULL;
    if (hwloc_topology_init(&topology) < 0) {
        fail_errno(error, "cannot start hwloc");
        return NULL;
    }
    machine_prepare_topology(topology, true);
    struct machine *machine = NULL;
    if (hwloc_topology_set_xml(topology, path) < 0 || hwloc_topology_load(topology) < 0)
        fail_unreadable(error, path);
    else
        machine = machine_from_topology(topology, error);
    if (machine) {
        machine_list_cpus(machine, allowed);
        hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(topology));
    }
    hwloc_topology_destroy(topology);
    return machine;
}
