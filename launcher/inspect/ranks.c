#include "launcher/inspect/ranks.h"

#include "common/memory.h"
#include "launcher/inspect/units.h"
#include "launcher/records/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 20, LIST_WIDTH = 24 };
/* Less than this is idle, and a difference of less than that is none. */
enum { IDLE_PERCENT = 5, SMALL_KIB = 64 << 10 };

static const char *const state_names[RANK_STATE_COUNT] = {
    [RANK_STARTING] = "starting",      [RANK_RUNNING] = "running", [RANK_SLEEPING] = "sleeping",
    [RANK_IN_DISK_WAIT] = "disk-wait", [RANK_STOPPED] = "stopped", [RANK_ENDED] = "ended"};

static const char *const phase_names[MPI_PHASE_COUNT] = {[PHASE_BEFORE_INIT] = "before-init",
                                                         [PHASE_RUNNING] = "initialized",
                                                         [PHASE_IN_FENCE] = "fence",
                                                         [PHASE_FINALIZED] = "finalized",
                                                         [PHASE_LOST] = "lost"};

/* No two ranks use quite the same, so each figure counts only as low, usual or high. */
struct medians {
    uint64_t cpu_percent, rss_kib;
};

static int order_numbers(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static struct medians find_medians(const struct reports *reports)
{
    uint64_t *cpu = xcalloc(reports->count + 1, sizeof *cpu);
    uint64_t *rss = xcalloc(reports->count + 1, sizeof *rss);
    size_t count = 0;
    for (size_t i = 0; i < reports->count; i++) {
        const struct rank_report *report = &reports->ranks[i].report;
        if (report->pid) {
            cpu[count] = report->cpu_percent;
            rss[count++] = report->rss_kib;
        }
    }
    qsort(cpu, count, sizeof *cpu, order_numbers);
    qsort(rss, count, sizeof *rss, order_numbers);
    const size_t middle = count > 0 ? (count - 1) / 2 : 0;
    const struct medians medians = {cpu[middle], rss[middle]};
    free(cpu);
    free(rss);
    return medians;
}

static int deviation(uint64_t value, uint64_t median, uint64_t small)
{
    if (value > 2 * median && value - median > small)
        return 1;
    return 2 * value < median && median - value > small ? -1 : 0;
}

/* A busy rank that happens to sleep at the moment it is looked at is no different. */
static enum rank_state steady_state(const struct rank_report *report)
{
    const bool is_busy = report->state == RANK_SLEEPING && report->cpu_percent >= IDLE_PERCENT;
    return is_busy ? RANK_RUNNING : report->state;
}

static int compare_reports(const struct rank_report *a, const struct rank_report *b,
                           const void *context)
{
    const struct medians *medians = context;
    const int differences[] = {
        (int)steady_state(a) - (int)steady_state(b),
        (int)a->phase - (int)b->phase,
        deviation(a->cpu_percent, medians->cpu_percent, 4 * (uint64_t)IDLE_PERCENT) -
            deviation(b->cpu_percent, medians->cpu_percent, 4 * (uint64_t)IDLE_PERCENT),
        deviation(a->rss_kib, medians->rss_kib, SMALL_KIB) -
            deviation(b->rss_kib, medians->rss_kib, SMALL_KIB),
    };
    for (size_t i = 0; i < LENGTH_OF(differences); i++)
        if (differences[i] != 0)
            return differences[i];
    return strcmp(a->text, b->text);
}

enum column { RANKS, COUNT, NODES, FIRST_PID, STATE, CPU, MEMORY, MPI, PROGRAM, COLUMN_COUNT };

struct row {
    char *cells[COLUMN_COUNT];
};

/* Takes over both texts. */
static char *range_of(char *least, char *most)
{
    char *range = strcmp(least, most) == 0 ? xstrdup(most) : xasprintf("%s-%s", least, most);
    free(least);
    free(most);
    return range;
}

static struct row row_of(const struct rank_group *group)
{
    const struct rank_report *first = &group->ranks[0]->report;
    struct rank_report least = *first, most = *first;
    for (size_t i = 1; i < group->count; i++) {
        const struct rank_report *report = &group->ranks[i]->report;
        least.cpu_percent = MIN(least.cpu_percent, report->cpu_percent);
        most.cpu_percent = MAX(most.cpu_percent, report->cpu_percent);
        least.rss_kib = MIN(least.rss_kib, report->rss_kib);
        most.rss_kib = MAX(most.rss_kib, report->rss_kib);
    }

    struct row row = {{[RANKS] = rank_group_ranks(group, LIST_WIDTH),
                       [COUNT] = xasprintf("%zu", group->count),
                       [NODES] = rank_group_nodes(group, LIST_WIDTH),
                       [STATE] = xstrdup(state_names[steady_state(first)])}};
    if (first->pid) {
        row.cells[FIRST_PID] = xasprintf("%u", first->pid);
        row.cells[CPU] =
            range_of(xasprintf("%u%%", least.cpu_percent), xasprintf("%u%%", most.cpu_percent));
        row.cells[MEMORY] = range_of(format_memory(least.rss_kib), format_memory(most.rss_kib));
        row.cells[MPI] = xstrdup(phase_names[first->phase]);
        row.cells[PROGRAM] = xstrdup(first->text);
        make_printable(row.cells[PROGRAM]);
    }
    return row;
}

static const char *cell_of(const struct row *row, enum column column)
{
    return row->cells[column] ? row->cells[column] : "-";
}

static void print_row(FILE *out, const struct row *row, const int widths[COLUMN_COUNT])
{
    for (enum column column = 0; column < PROGRAM; column++) {
        const bool is_number =
            column == COUNT || column == FIRST_PID || column == CPU || column == MEMORY;
        fprintf(out, "%*s  ", is_number ? widths[column] : -widths[column], cell_of(row, column));
    }
    fprintf(out, "%s\n", cell_of(row, PROGRAM));
}

void ranks_print_table(FILE *out, const struct reports *reports)
{
    static const struct row heading = {
        {"RANKS", "COUNT", "NODES", "PID", "STATE", "CPU", "MEMORY", "MPI", "PROGRAM"}};
    const struct medians medians = find_medians(reports);
    struct rank_groups all = rank_groups_create(reports, compare_reports, &medians);

    /* The last row is always the largest group: what the odd ones differ from. */
    const size_t row_count = MIN(all.count, MAX_ROWS);
    struct row rows[MAX_ROWS];
    int widths[COLUMN_COUNT];
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        widths[column] = (int)strlen(heading.cells[column]);
    size_t ranks_left_out = reports->count;
    for (size_t i = 0; i < row_count; i++) {
        const struct rank_group *group = &all.groups[i + 1 < row_count ? i : all.count - 1];
        rows[i] = row_of(group);
        ranks_left_out -= group->count;
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            widths[column] = MAX(widths[column], (int)strlen(cell_of(&rows[i], column)));
    }

    print_row(out, &heading, widths);
    for (size_t i = 0; i < row_count; i++) {
        print_row(out, &rows[i], widths);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            free(rows[i].cells[column]);
    }
    if (ranks_left_out > 0)
        fprintf(out, "and %zu more ranks of %zu kinds; --ranks=%" PRIu64 ",json lists them all\n",
                ranks_left_out, all.count - row_count, reports->step);
    rank_groups_free(&all);
}

static json_t *json_of(const struct reported_rank *rank)
{
    const struct rank_report *report = &rank->report;
    const bool lives = report->pid != 0;
    json_t *json = must(json_object());
    json_object_set_new(json, "rank", json_integer(report->rank));
    json_object_set_new(json, "node", json_from_bytes(rank->node));
    json_object_set_new(json, "pid", lives ? json_integer(report->pid) : json_null());
    json_object_set_new(json, "state", json_string(state_names[report->state]));
    json_object_set_new(json, "cpu_percent", json_integer(report->cpu_percent));
    json_object_set_new(json, "rss_mib", json_integer((json_int_t)mib_of(report->rss_kib)));
    json_object_set_new(json, "mpi", lives ? json_string(phase_names[report->phase]) : json_null());
    json_object_set_new(json, "program", lives ? json_from_bytes(report->text) : json_null());
    return json;
}

/* A rank at a time, so that a large step needs no tree of them all. */
void ranks_print_json(FILE *out, const struct reports *reports)
{
    fprintf(out, "{\"step\": %" PRIu64 ", \"ranks\": [", reports->step);
    for (size_t i = 0; i < reports->count; i++) {
        json_t *json = json_of(&reports->ranks[i]);
        fputs(i > 0 ? ",\n  " : "\n  ", out);
        json_dumpf(json, out, 0);
        json_decref(json);
    }
    fputs("\n]}\n", out);
}
