/* What an agent reads from sysfs about its devices, here from a folder laid out as the kernel's. */
#include "pmix_server/device_details.h"

#include "common/buffer.h"
#include "common/filename.h"
#include "common/memory.h"
#include "placement/model/machine.h"
#include "tests/tap.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETS "cpuset=\"0x1\" complete_cpuset=\"0x1\" nodeset=\"0x1\" complete_nodeset=\"0x1\""
#define DEVICE(bus, type, children)                                                                \
    "<object type=\"PCIDev\" pci_busid=\"0000:" bus ":00.0\" pci_type=\"" type                     \
    " [0000:0000] 00\">" children "</object>"
#define VERBS(name, lid)                                                                           \
    "<object type=\"OSDev\" name=\"" name "\" osdev_type=\"3\"><info name=\"Port1State\" "         \
    "value=\"4\"/><info name=\"Port1LID\" value=\"" lid "\"/></object>"

/* clang-format off */
static const char xml[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n"
    "<object type=\"Machine\" os_index=\"0\" " SETS " allowed_cpuset=\"0x1\" allowed_nodeset=\"0x1\">"
    "<object type=\"NUMANode\" os_index=\"0\" " SETS "/><object type=\"PU\" os_index=\"0\" " SETS "/>"
    "<object type=\"Bridge\" bridge_type=\"0-1\" depth=\"0\" bridge_pci=\"0000:[11-63]\">"
    DEVICE("11", "1200 [1002:74a1]", "")
    DEVICE("12", "1200 [1002:74a1]", "")
    DEVICE("13", "1200 [1002:74a1]", "")
    DEVICE("21", "0380 [8086:0bd5]", "")
    DEVICE("22", "0380 [8086:0bd5]", "")
    DEVICE("31", "0200 [17db:0501]", "<object type=\"OSDev\" name=\"hsn0\" osdev_type=\"2\"/>")
    DEVICE("61", "0207 [15b3:101b]", VERBS("mlx5_0", "0x12"))
    DEVICE("62", "0200 [15b3:1021]", VERBS("mlx5_1", "0x0"))
    "</object></object></topology>\n";
/* clang-format on */

static const char *const files[][2] = {
    {"class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 64\nsimd_count 0\n"},
    {"class/kfd/kfd/topology/nodes/1/properties",
     "x 0\nsimd_count 8\nlocation_id 4864\ndomain 0\n"},
    {"class/kfd/kfd/topology/nodes/2/properties", ""}, /* withheld */
    {"class/kfd/kfd/topology/nodes/3/properties",
     "x 0\nsimd_count 8\nlocation_id 4352\ndomain 0\n"},
    {"class/kfd/kfd/topology/nodes/4/properties",
     "x 0\nsimd_count 8\nlocation_id 4865\ndomain 0\n"},
    {"bus/pci/devices/0000:21:00.0/tile0/x", ""},
    {"bus/pci/devices/0000:21:00.0/tile1/x", ""},
    {"bus/pci/devices/0000:22:00.0/drm/card1/gt/gt0/x", ""},
    {"bus/pci/devices/0000:22:00.0/drm/card1/gt/gt1/x", ""},
    {"bus/pci/devices/0000:31:00.0/cxi/cxi3/x", ""},
    {"class/infiniband/mlx5_0/ports/1/rate", "100 Gb/sec (2X HDR)\n"},
    {"class/infiniband/mlx5_1/ports/1/rate", "400 Gb/sec (4X NDR)\n"},
};

static void write_files(const char *sysfs)
{
    for (size_t i = 0; i < LENGTH_OF(files); i++) {
        char *path = xasprintf("%s/%s", sysfs, files[i][0]);
        filename_make_folders(path, S_IRWXU);
        FILE *file = must(fopen(path, "we"));
        fputs(files[i][1], file);
        fclose(file);
        free(path);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void expect_devices(hwloc_topology_t topology, const char *expected, const char *claim)
{
    struct machine *machine = must(machine_from_topology(topology, &(struct error){0}));
    struct buffer text = {0};
    for (size_t i = 0; i < machine->gpu_count; i++)
        buffer_printf(&text, "%.2sx%u ", machine->gpus[i].bus_id + strlen("0000:"),
                      machine->gpus[i].tile_count);
    for (size_t i = 0; i < machine->nic_count; i++)
        buffer_printf(&text, "%s ", machine->nics[i].name);
    tap_same_text(buffer_text(&text), expected, "%s", claim);
    buffer_free(&text);
    machine_destroy(machine);
}

int main(void)
{
    char sysfs[] = "/tmp/px-test.XXXXXX";
    write_files(must(mkdtemp(sysfs)));
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", true);
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_xmlbuffer(topology, xml, sizeof xml);
    machine_prepare_topology(topology, true);
    if (tap_ok(hwloc_topology_load(topology) == 0, "the topology loads")) {
        tap_ok(hwloc_get_next_bridge(topology, NULL) != NULL, "it keeps its bridges");
        expect_devices(topology, "11x1 12x1 13x1 21x1 22x1 cxi0 mlx5_0 ",
                       "without details, GPUs follow the bus and InfiniBand is preferred");
        topology_add_device_details(topology, sysfs);
        expect_devices(topology, "13x1 12x1 11x1 21x2 22x2 cxi3 mlx5_1 ",
                       "the kernel tells KFD's order, tiles, cxi's names and the faster network");
    }
    hwloc_topology_destroy(topology);
    nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return tap_done();
}
