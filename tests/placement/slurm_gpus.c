/* Which devices Slurm's GPU numbers are taken for. */
#include "placement/model/slurm_gpus.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "tests/placement/examples.h"
#include "tests/tap.h"

#include <stdio.h>
#include <string.h>

/* The node n1 has NUMA domains with CPUs 0-1, 2-3, 4-5 and 6-7. A device is a vendor's initial and
 * its domain, and its bus address is its place in the list. */
static const struct match {
    const char *claim;
    const char *devices, *held;
    const char *gpus; /* each a vendor's initial and its near CPUs, or "?" if those are unknown */
    const char *gres_conf, *usable;
    struct gpu_evidence evidence;
    bool is_confined;
} matches[] = {
    {"numbers follow the bus", "N3 N0", "1", .gpus = "N6-7 N0-1"},
    {"another vendor's display card is left out", "A0 N1 N2 N3", "0-2", .gpus = "N2-3 N4-5 N6-7"},
    {"unless Slurm has them all", "A0 N1 N2", "0-2", .gpus = "A0-1 N2-3 N4-5"},
    {"Slurm's variables tell the vendor", "A0 N1 N2", "0", "A0-1", .evidence.vendor = GPU_AMD},
    {"and so does the count in gres.conf", "A0 N1 N2", "0", "A0-1",
     .gres_conf = "Name=gpu File=/dev/dri/renderD128"},
    {"AMD partitions go card by card", "A0 A3", "1", "A0-1 A0-1 A6-7 A6-7",
     .evidence.amd_gpu_count = 4},
    {"but only if their number is known", "A0 A3", "0-3", .gpus = "A? A? A? A?"},
    {"MIG slices are of unknown place", "N0 N3", "1", "N? N?", .evidence.has_mig_names = true},
    {"unless there is one card", "N2", "1", "N4-5 N4-5", .evidence.has_mig_names = true},
    {"or gres.conf has their cores", "N0 N3", "0-2", "N0-3 N4-7 N4-7",
     "Name=gpu MultipleFiles=/dev/nvidia0,/dev/c1 Cores=0-3\n"
     "Name=gpu MultipleFiles=/dev/nvidia1,/dev/c2 Cores=4-7\n"
     "Name=gpu MultipleFiles=/dev/nvidia1,/dev/c3 Cores=4-7\n",
     .evidence.has_mig_names = true},
    {"a GPU without a device is still there", "", "1", .gpus = "U? U?"},
    {"Cores= that agrees with the bus only narrows", "N0 N3", "0", "N0-1 N7",
     .gres_conf = "Name=gpu File=/dev/nvidia0 Cores=0-3\nName=gpu File=/dev/nvidia1 Cores=7"},
    {"Cores= that does not replaces it", "N0 N3", "0", "N4-7 N0-3",
     .gres_conf = "Name=gpu File=/dev/nvidia0 Cores=4-7\nName=gpu File=/dev/nvidia1 Cores=0-3"},
    {"files give the order, and lines for others do not count", "", "0", "U0 U0 U7",
     .gres_conf =
         "# GPUs\r\nNodeName=n[1-2]\tName=gpu File=/dev/nvidia10 \\\r\n  Cores=7\r\n\r\n"
         "NodeName=n3 Name=gpu File=/dev/nvidia0 Cores=3\r\nName=nic File=/dev/x Cores=2\r\n"
         "name=GPU file=/dev/nvidia[8-9] cores=0 # the first two"},
    {"it has the grammar of slurm.conf", "", "0", "U7 U2",
     .gres_conf = "Name = \"gpu\" Files = /dev/g0 Cores=\"7\"\nName=gpu File=/dev/h\\#1 CPUs=2"},
    {"where Slurm detects GPUs, they follow the bus", "N0 N3", "0", "N0-1 N6-7",
     .gres_conf = "AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-1] Cores=4-7"},
    {"a node can turn that off", "", "0", "U3",
     .gres_conf = "NodeName=n1 AutoDetect=off Name=gpu File=/dev/g Cores=3\nAutoDetect=nvml"},
    {"a gres.conf with too few GPUs is not believed", "N0 N3", "1", "N0-1 N6-7",
     .gres_conf = "Name=gpu File=/dev/nvidia0 Cores=4-7"},
    {"nor is a malformed one", "N0", "0", "N0-1", .gres_conf = "Name=gpu File=/dev/g Cores=x"},
    {"the devices that open are the ones held", "N0 N1 N2 N3", "0-1", "N2-3 N6-7 N0-1 N4-5",
     .usable = "3 1", .is_confined = true},
    {"whatever gres.conf says", "N0 N3", "0-1", "N0-1 N6-7",
     "Name=gpu File=/dev/nvidia0 Cores=4-7\nName=gpu File=/dev/nvidia1 Cores=0-3", .usable = "0 1",
     .is_confined = true},
    {"unless more open than are held", "N0 N3", "1", "N0-1 N6-7", .usable = "0 1"},
};

static const char initials[] = "UNAI";

static struct allocation *matched_job(const struct match *match)
{
    struct allocation *job = model_job((struct shape){2, 2, 1, 2, 1, 0}, 1);
    struct machine *machine = job->machines[0];
    struct strings devices = {0};
    strings_split(&devices, match->devices, " ");
    for (size_t i = 0; i < devices.count; i++) {
        const char *device = devices.items[i];
        struct machine_gpu *gpu =
            machine_add_gpu(machine, (enum gpu_vendor)(strchr(initials, device[0]) - initials));
        const int first = 2 * (device[1] - '0');
        hwloc_bitmap_set_range(gpu->near, (unsigned)first, first + 1);
        snprintf(gpu->bus_id, sizeof gpu->bus_id, "%u", (unsigned)i);
    }
    strings_free(&devices);

    struct gpu_evidence evidence = match->evidence;
    model_set(job->nodes[0].held.gpus, match->held);
    evidence.held = job->nodes[0].held.gpus;
    evidence.node_name = "n1";
    evidence.gres_conf = match->gres_conf;
    strings_split(&evidence.usable_bus_ids, match->usable ? match->usable : "", " ");
    const bool is_confined = machine_match_slurm_gpus(machine, &evidence);
    if (match->usable)
        tap_ok(is_confined == match->is_confined, "opening '%s' while holding %s is %sconfinement",
               match->usable, match->held, match->is_confined ? "" : "no ");
    strings_free(&evidence.usable_bus_ids);
    return job;
}

static void try_match(const struct match *match)
{
    struct allocation *job = matched_job(match);
    const struct machine *machine = job->machines[0];
    struct buffer text = {0};
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        buffer_printf(&text, "%s%c%s", i ? " " : "", initials[gpu->vendor],
                      gpu->near_is_unknown ? "?" : members(gpu->near).text);
    }
    tap_same_text(buffer_text(&text), match->gpus, "%s", match->claim);
    buffer_free(&text);
    allocation_destroy(job);
}

static const struct example unknown_places[] = {
    {"tasks get GPUs of unknown place, with a note", "--ntasks-per-gpu=1", "n1:0-3/0 n1:4-7/1",
     "which CPUs are near GPU 0 of n1"},
    {"which is left out where no task follows a GPU", "", "n1:0-7/0,1", NULL},
    {0},
};

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(matches); i++)
        try_match(&matches[i]);
    try_examples(matched_job(&(struct match){.devices = "", .held = "0-1"}), unknown_places);
    return tap_done();
}
