/* --dry-run=map: each kind of node as a tree, with a cell for each core and each GPU beside its
 * local CPUs. */
#include "launcher/preview/plan_view.h"

#include "common/memory.h"
#include "common/number.h"
#include "placement/model/bitmap.h"
#include "placement/model/gpu_locality.h"
#include "placement/report/phrase.h"

enum { CELLS_WIDTH = 64, LABEL_WIDTH = 28 };

struct map_printer {
    FILE *out;
    const struct node_group *group;
    const struct machine *machine;
    struct gpu_locality locality;
    bool coloured;
    int cell_width;
};

/* Neighbouring local ranks get different backgrounds. */
static void print_coloured(const struct map_printer *map, size_t task, int width, const char *text)
{
    static const int backgrounds[] = {46, 43, 42, 45, 44, 41};
    if (map->coloured)
        fprintf(map->out, "\033[30;%dm%*s\033[0m", backgrounds[task % LENGTH_OF(backgrounds)],
                width, text);
    else
        fprintf(map->out, "%*s", width, text);
}

static bool has_thread(const struct map_printer *map, hwloc_const_bitmap_t cpus, size_t first,
                       size_t end)
{
    for (size_t i = first; i < end; i++)
        if (hwloc_bitmap_isset(cpus, map->machine->cpus[i].number))
            return true;
    return false;
}

static void print_core(const struct map_printer *map, size_t first, size_t end)
{
    const struct node_group *group = map->group;
    size_t users = 0, lowest = 0;
    for (size_t task = group->layout->task_count; task-- > 0;)
        if (has_thread(map, group->layout->slots[task].cpus, first, end)) {
            users++;
            lowest = task;
        }
    if (users)
        print_coloured(map, lowest, map->cell_width,
                       phrase("%u%c", (unsigned)group->ranks[lowest], users > 1 ? '+' : ' ').text);
    else
        fprintf(map->out, "%*s", map->cell_width,
                has_thread(map, group->first->held.cpus, first, end) ? ". " : "- ");
}

static void print_gpu(const struct map_printer *map, unsigned gpu)
{
    const struct node_group *group = map->group;
    hwloc_bitmap_t ranks = bitmap_create();
    size_t lowest = 0;
    for (size_t task = group->layout->task_count; task-- > 0;)
        for (size_t i = 0; i < group->layout->slots[task].gpu_count; i++)
            if (group->layout->slots[task].gpus[i] == gpu) {
                hwloc_bitmap_set(ranks, group->ranks[task]);
                lowest = task;
            }
    fprintf(map->out, "  GPU %u: ", gpu);
    if (bitmap_size(ranks) == 1)
        print_coloured(map, lowest, 0, phrase("rank %s", members(ranks).text).text);
    else if (bitmap_size(ranks) > 1)
        fprintf(map->out, "ranks %s", members(ranks).text);
    else
        fputs(hwloc_bitmap_isset(group->first->held.gpus, gpu) ? "." : "-", map->out);
    hwloc_bitmap_free(ranks);
}

static bool in_one_row(const struct machine_cpu *one, const struct machine_cpu *other)
{
    return one->l3 == other->l3 && one->numa == other->numa && one->package == other->package;
}

/* Prints the cores of one cache from the CPU at `first`, or as many as fit. Returns their end. */
static size_t print_row(const struct map_printer *map, size_t first)
{
    const struct machine_cpu *cpus = map->machine->cpus;
    const unsigned most_cores = (unsigned)(CELLS_WIDTH / map->cell_width);
    size_t end = first + 1;
    while (end < map->machine->cpu_count && in_one_row(&cpus[first], &cpus[end]) &&
           cpus[end].core - cpus[first].core < most_cores)
        end++;
    fprintf(
        map->out, "%-*s|", LABEL_WIDTH,
        phrase("      L3 %-3u cores %u-%u", cpus[first].l3, cpus[first].core, cpus[end - 1].core)
            .text);
    for (size_t core = first, next = first; core < end; core = next) {
        while (next < end && cpus[next].core == cpus[core].core)
            next++;
        print_core(map, core, next);
    }
    fputc('|', map->out);
    for (unsigned gpu = 0; gpu < map->locality.count; gpu++)
        if (map->locality.start[gpu] >= first && map->locality.start[gpu] < end)
            print_gpu(map, gpu);
    fputc('\n', map->out);
    return end;
}

static void print_nics(const struct map_printer *map)
{
    const struct node_group *group = map->group;
    const struct machine *machine = map->machine;
    hwloc_bitmap_t *ranks = bitmaps_create(machine->nic_count);
    hwloc_bitmap_t nics = bitmap_create();
    for (size_t task = 0; task < group->layout->task_count; task++) {
        machine_nearest_nics(machine, group->layout->slots[task].cpus, nics);
        for (EACH_MEMBER(nic, nics))
            hwloc_bitmap_set(ranks[nic], group->ranks[task]);
    }
    for (size_t nic = 0; nic < machine->nic_count; nic++) {
        const size_t count = bitmap_size(ranks[nic]);
        fprintf(map->out, "  NIC %s: ", machine->nics[nic].name);
        if (count == 0)
            fputs(".\n", map->out);
        else
            fprintf(map->out, "rank%s %s\n", plural(count), members(ranks[nic]).text);
    }
    hwloc_bitmap_free(nics);
    bitmaps_destroy(ranks, machine->nic_count);
}

static void print_group(FILE *out, const struct node_group *group, bool coloured)
{
    const struct machine *machine = group->first->machine;
    const unsigned last_rank = group->ranks[group->layout->task_count - 1];
    struct map_printer map = {out, group, machine, .coloured = coloured,
                              .cell_width = (int)strlen(phrase(" %u+", last_rank).text)};
    gpu_locality_init(&map.locality, machine);
    fprintf(out, "%s: %s\n", group->first->name, counted(group->layout->task_count, "task").text);
    for (size_t i = 0; i < machine->cpu_count; i = print_row(&map, i)) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        const bool new_package = i == 0 || cpu->package != cpu[-1].package;
        if (new_package)
            fprintf(out, "  package %u\n", cpu->package);
        if (new_package || cpu->numa != cpu[-1].numa)
            fprintf(out, "    NUMA %u\n", cpu->numa);
    }
    print_nics(&map);
    gpu_locality_free(&map.locality);
    print_other_nodes(out, group);
    fputc('\n', out);
}

void print_map(FILE *out, const struct plan_view *view)
{
    for (size_t i = 0; i < view->shown_count; i++)
        print_group(out, &view->groups[i], view->coloured);
    print_groups_not_shown(out, view);
    fputs("A core shows its rank, + if it has several, . if it is idle, - if the job lacks it.\n",
          out);
    print_totals(out, view);
}
