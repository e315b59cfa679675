/* --dry-run: a row for each task on the first node of each group. */
#include "launcher/preview/plan_view.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

enum table_column {
    RANK,
    PROGRAM,
    COMPONENT,
    NODE,
    CORES,
    THREADS,
    NUMA,
    GPUS,
    MEMORY,
    NICS,
    COLUMN_COUNT
};
enum { MOST_ROWS = 80 };

static const char *const headings[COLUMN_COUNT] = {
    "RANK", "PROGRAM", "HET_GROUP", "NODE", "CORES", "THREADS", "NUMA", "GPUS", "MEMORY", "NICS"};

struct table_printer {
    const struct plan_view *view;
    size_t rows_per_group;
    size_t widths[COLUMN_COUNT]; /* 0 for a column with nothing in it */
};

static char *memory_cell(const struct slot *slot)
{
    if (slot->memory_policy == MEMORY_DEFAULT)
        return xstrdup("");
    return xasprintf("%s %s", slot->memory_policy == MEMORY_PREFER ? "prefer" : "bind",
                     members(slot->memory_nodes).text);
}

static struct strings make_row(const struct table_printer *table, const struct node_group *group,
                               size_t task)
{
    const struct slot *slot = &group->layout->slots[task];
    const bool has_parts = table->view->plan->part_count > 1;
    char *const cells[COLUMN_COUNT] = {
        [RANK] = xasprintf("%u", (unsigned)group->ranks[task]),
        [PROGRAM] = has_parts ? xasprintf("%u", slot->part + 1) : xstrdup(""),
        [COMPONENT] =
            table->view->has_components ? xasprintf("%u", group->first->component) : xstrdup(""),
        [NODE] = xstrdup(group->first->name),
        [CORES] = slot_cores(slot, group->first->machine),
        [THREADS] = bitmap_format(slot->cpus),
        [NUMA] = slot_domains(slot, group->first->machine),
        [GPUS] = slot_gpus(slot),
        [MEMORY] = memory_cell(slot),
        [NICS] = slot_nics(slot, group->first->machine, ""),
    };
    struct strings row = {0};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        strings_adopt(&row, cells[i]);
    return row;
}

/* A long group keeps its first and last rows. */
static size_t rows_skipped_at(const struct table_printer *table, const struct node_group *group,
                              size_t task)
{
    const size_t tasks = group->layout->task_count;
    const bool skips = task == table->rows_per_group / 2 && tasks - 1 > table->rows_per_group;
    return skips ? tasks - table->rows_per_group : 0;
}

static void measure(struct table_printer *table, const struct node_group *group)
{
    for (size_t task = 0; task < group->layout->task_count; task++) {
        task += rows_skipped_at(table, group, task);
        struct strings row = make_row(table, group, task);
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (*row.items[i])
                table->widths[i] =
                    MAX(table->widths[i], MAX(strlen(row.items[i]), strlen(headings[i])));
        strings_free(&row);
    }
}

static void print_row(FILE *out, const struct table_printer *table, const char *const cells[])
{
    fprintf(out, "%*s", (int)table->widths[RANK], cells[RANK]);
    size_t padding = 0;
    for (size_t i = RANK + 1; i < COLUMN_COUNT; i++)
        if (table->widths[i]) {
            const char *text = *cells[i] ? cells[i] : "-";
            fprintf(out, "%*s%s", (int)padding + 2, "", text);
            padding = table->widths[i] - strlen(text);
        }
    fputc('\n', out);
}

static void print_group(FILE *out, const struct table_printer *table,
                        const struct node_group *group)
{
    for (size_t task = 0; task < group->layout->task_count; task++) {
        const size_t skipped = rows_skipped_at(table, group, task);
        if (skipped)
            fprintf(out, "... %zu more on %s, which -v shows\n", skipped, group->first->name);
        task += skipped;
        struct strings row = make_row(table, group, task);
        print_row(out, table, (const char *const *)row.items);
        strings_free(&row);
    }
    print_other_nodes(out, group);
}

void print_table(FILE *out, const struct plan_view *view)
{
    struct table_printer table = {
        .view = view,
        .rows_per_group = view->abridged ? MOST_ROWS / view->shown_count : SIZE_MAX,
    };
    for (size_t i = 0; i < view->shown_count; i++)
        measure(&table, &view->groups[i]);
    print_row(out, &table, headings);
    for (size_t i = 0; i < view->shown_count; i++)
        print_group(out, &table, &view->groups[i]);
    print_groups_not_shown(out, view);
    print_totals(out, view);
}
