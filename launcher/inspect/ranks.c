#include "launcher/inspect/ranks.h"

#include "common/memory.h"
#include "launcher/inspect/units.h"
#include "launcher/records/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 20, LIST_WIDTH = 20 };
enum { IDLE_PERCENT = 5 };

static const char *const state_names[RANK_STATE_COUNT] = {
    [RANK_STARTING] = "starting",      [RANK_RUNNING] = "running", [RANK_SLEEPING] = "sleeping",
    [RANK_IN_DISK_WAIT] = "disk-wait", [RANK_STOPPED] = "stopped", [RANK_ENDED] = "ended"};

static const char *const phase_names[MPI_PHASE_COUNT] = {[PHASE_BEFORE_INIT] = "before-init",
                                                         [PHASE_RUNNING] = "initialized",
                                                         [PHASE_IN_FENCE] = "fence",
                                                         [PHASE_FINALIZED] = "finalized",
                                                         [PHASE_LOST] = "lost"};

enum column {
    STEP,
    LINE,
    RANKS,
    COUNT,
    NODES,
    FIRST_PID,
    STATE,
    CPU,
    CPU_TIME,
    MEMORY,
    GPU,
    SILENT,
    MPI,
    PROGRAM,
    COLUMN_COUNT
};

static char *format_percent(uint64_t percent)
{
    return xasprintf("%" PRIu64 "%%", percent);
}

static char *format_milliseconds(uint64_t milliseconds)
{
    return format_seconds(milliseconds / 1000);
}

/* No two ranks use quite the same, so each figure counts only as low, usual or high. */
static const struct figure {
    enum column column;
    uint64_t noise; /* a difference up to this is none */
    char *(*format)(uint64_t value);
} figures[] = {
    {CPU, 8, format_percent}, /* three of the kernel's ticks in a sample */
    {CPU_TIME, 1000, format_milliseconds},
    {MEMORY, 64 << 10, format_memory},
    {GPU, 20, format_percent},
    {SILENT, 60, format_seconds},
};

static uint64_t value_of(const struct rank_report *report, enum column column)
{
    const uint64_t values[COLUMN_COUNT] = {[CPU] = report->cpu_percent,
                                           [CPU_TIME] = report->cpu_milliseconds,
                                           [MEMORY] = report->rss_kib,
                                           [GPU] = report->gpu_percent,
                                           [SILENT] = report->silent_seconds};
    return values[column];
}

static int order_numbers(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t find_median(const struct reports *reports, enum column column)
{
    uint64_t *values = xcalloc(reports->count + 1, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < reports->count; i++)
        if (reports->ranks[i].report.pid)
            values[count++] = value_of(&reports->ranks[i].report, column);
    qsort(values, count, sizeof *values, order_numbers);
    const uint64_t median = values[count > 0 ? (count - 1) / 2 : 0];
    free(values);
    return median;
}

static int deviation(const struct rank_report *report, const struct figure *figure, uint64_t median)
{
    const uint64_t value = value_of(report, figure->column);
    if (value > 2 * median && value - median > figure->noise)
        return 1;
    return 2 * value < median && median - value > figure->noise ? -1 : 0;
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
    const uint64_t *medians = context;
    int order = (int)steady_state(a) - (int)steady_state(b);
    if (order == 0)
        order = (int)a->phase - (int)b->phase;
    if (order == 0)
        order = a->has_gpu_load - b->has_gpu_load;
    for (size_t i = 0; order == 0 && i < LENGTH_OF(figures); i++)
        order = deviation(a, &figures[i], medians[i]) - deviation(b, &figures[i], medians[i]);
    return order != 0 ? order : strcmp(a->text, b->text);
}

/* A node cannot tell a program without MPI from one that has yet to call MPI_Init. */
static bool uses_mpi(const struct reports *reports)
{
    for (size_t i = 0; i < reports->count; i++)
        if (reports->ranks[i].report.phase != PHASE_BEFORE_INIT)
            return true;
    return false;
}

struct row {
    char *cells[COLUMN_COUNT];
};

static char *range_of(const struct rank_group *group, const struct figure *figure)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < group->count; i++) {
        least = MIN(least, value_of(&group->ranks[i]->report, figure->column));
        most = MAX(most, value_of(&group->ranks[i]->report, figure->column));
    }
    char *low = figure->format(least), *high = figure->format(most);
    char *range = strcmp(low, high) == 0 ? xstrdup(high) : xasprintf("%s-%s", low, high);
    free(low);
    free(high);
    return range;
}

static char *ranks_of(const struct rank_group *group)
{
    char *list = rank_group_numbers(group, NUMBER_OF_RANK, LIST_WIDTH);
    char *cell = xasprintf("%s%s", group->ranks[0]->is_spawned ? "spawned " : "", list);
    free(list);
    return cell;
}

static struct row row_of(const struct rank_group *group, bool with_step, bool with_mpi)
{
    const struct rank_report *first = &group->ranks[0]->report;
    struct row row = {{[RANKS] = ranks_of(group),
                       [COUNT] = xasprintf("%zu", group->count),
                       [NODES] = rank_group_nodes(group, LIST_WIDTH),
                       [STATE] = xstrdup(state_names[steady_state(first)])}};
    if (with_step)
        row.cells[STEP] = rank_group_numbers(group, NUMBER_OF_STEP, LIST_WIDTH);
    if (group->ranks[0]->line)
        row.cells[LINE] = rank_group_numbers(group, NUMBER_OF_LINE, LIST_WIDTH);
    if (first->pid) {
        row.cells[FIRST_PID] = xasprintf("%u", first->pid);
        for (size_t i = 0; i < LENGTH_OF(figures); i++)
            if (figures[i].column != GPU || first->has_gpu_load)
                row.cells[figures[i].column] = range_of(group, &figures[i]);
        if (with_mpi)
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
            column > RANKS && column != NODES && column != STATE && column != MPI;
        if (widths[column] > 0)
            fprintf(out, "%*s  ", is_number ? widths[column] : -widths[column],
                    cell_of(row, column));
    }
    fprintf(out, "%s\n", cell_of(row, PROGRAM));
}

void ranks_print_table(FILE *out, const struct reports *reports)
{
    static const struct row heading = {{"STEP", "LINE", "RANKS", "COUNT", "NODES", "PID", "STATE",
                                        "CPU", "CPU-TIME", "MEMORY", "GPU", "SILENT", "MPI",
                                        "PROGRAM"}};
    uint64_t medians[LENGTH_OF(figures)];
    for (size_t i = 0; i < LENGTH_OF(figures); i++)
        medians[i] = find_median(reports, figures[i].column);
    const bool with_mpi = uses_mpi(reports);
    struct rank_groups all = rank_groups_create(reports, compare_reports, medians);

    /* The last row is always the largest group: what the odd ones differ from. */
    const size_t row_count = MIN(all.count, MAX_ROWS);
    struct row rows[MAX_ROWS];
    int widths[COLUMN_COUNT] = {0}; /* a column with nothing in it is left out */
    size_t ranks_left_out = reports->count;
    for (size_t i = 0; i < row_count; i++) {
        const struct rank_group *group = &all.groups[i + 1 < row_count ? i : all.count - 1];
        rows[i] = row_of(group, reports->has_several_steps, with_mpi);
        ranks_left_out -= group->count;
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            if (rows[i].cells[column])
                widths[column] = MAX(widths[column], (int)MAX(strlen(heading.cells[column]),
                                                              strlen(rows[i].cells[column])));
    }

    print_row(out, &heading, widths);
    for (size_t i = 0; i < row_count; i++) {
        print_row(out, &rows[i], widths);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            free(rows[i].cells[column]);
    }
    if (ranks_left_out > 0 && reports->ranks[0].line)
        fprintf(out, "and %zu more ranks of %zu kinds; add ',json' to list them all\n",
                ranks_left_out, all.count - row_count);
    else if (ranks_left_out > 0)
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
    json_object_set_new(json, "step", json_integer((json_int_t)rank->step));
    json_object_set_new(json, "line",
                        rank->line ? json_integer((json_int_t)rank->line) : json_null());
    json_object_set_new(json, "spawned", json_boolean(rank->is_spawned));
    json_object_set_new(json, "node", json_from_bytes(rank->node));
    json_object_set_new(json, "pid", lives ? json_integer(report->pid) : json_null());
    json_object_set_new(json, "state", json_string(state_names[report->state]));
    json_object_set_new(json, "cpu_percent", json_integer(report->cpu_percent));
    json_object_set_new(json, "rss_mib", json_integer((json_int_t)mib_of(report->rss_kib)));
    json_object_set_new(json, "cpu_seconds", json_real((double)report->cpu_milliseconds / 1e3));
    json_object_set_new(json, "gpu_percent",
                        report->has_gpu_load ? json_integer(report->gpu_percent) : json_null());
    json_object_set_new(json, "silent_seconds",
                        lives ? json_integer(report->silent_seconds) : json_null());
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
        json_dumpf(json, out, JSON_REAL_PRECISION(12));
        json_decref(json);
    }
    fputs("\n]}\n", out);
}
