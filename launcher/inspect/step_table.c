#include "launcher/inspect/step_table.h"

#include "common/buffer.h"
#include "common/strings.h"
#include "launcher/inspect/units.h"
#include "launcher/records/progress.h"

#include <stdlib.h>

/* Each of these returns a text that the caller frees, or NULL for none. */
typedef char *cell_maker(const json_t *step, const char *key);

static char *text_cell(const json_t *step, const char *key)
{
    const char *text = json_string_value(json_object_get(step, key));
    return text && *text ? xstrdup(text) : NULL;
}

static char *number_cell(const json_t *step, const char *key)
{
    const json_t *number = json_object_get(step, key);
    if (!json_is_integer(number))
        return NULL;
    return xasprintf("%" JSON_INTEGER_FORMAT, json_integer_value(number));
}

static char *time_cell(const json_t *step, const char *key)
{
    const json_t *number = json_object_get(step, key);
    const long long seconds = json_integer_value(number);
    if (!json_is_integer(number))
        return NULL;
    return xasprintf("%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static double number_of(const json_t *step, const char *key)
{
    return json_number_value(json_object_get(step, key));
}

/* How much of the time its CPUs worked for it. */
static char *busy_cell(const json_t *step, const char *key)
{
    const double offered =
        (number_of(step, "end") - number_of(step, "start")) * number_of(step, "cpus");
    if (!json_is_number(json_object_get(step, key)) || offered <= 0)
        return NULL;
    return xasprintf("%.0f%%", 100 * number_of(step, key) / offered);
}

static char *memory_cell(const json_t *step, const char *key)
{
    const json_int_t mib = json_integer_value(json_object_get(step, key));
    return mib > 0 ? format_memory((uint64_t)mib * 1024) : NULL;
}

static char *command_cell(const json_t *step, const char *key)
{
    struct buffer text = {0};
    const json_t *words = json_object_get(step, key);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        buffer_printf(&text, "%s%s", i > 0 ? " " : "", word ? word : "?");
    }
    static const char *const remarks[] = {"waits_for", "failure"};
    for (size_t i = 0; i < LENGTH_OF(remarks); i++) {
        const char *remark = json_string_value(json_object_get(step, remarks[i]));
        if (remark)
            buffer_printf(&text, "  (%s)", remark);
    }
    if (json_is_object(json_object_get(step, "list"))) {
        struct list_progress progress = progress_from_json(json_object_get(step, "list"));
        char *counts = progress_text(&progress);
        buffer_printf(&text, "  (%s)", counts);
        free(counts);
        progress_free(&progress);
    }
    return buffer_take(&text);
}

static const struct column {
    const char *heading;
    int width; /* as printf takes it: negative to align left */
    bool is_for_ended;
    cell_maker *make;
    const char *key;
} columns[] = {
    {"STEP", -9, false, number_cell, "step"},
    {"STATE", -11, false, text_cell, "state"},
    {"NAME", -14, false, text_cell, "label"},
    {"STATUS", 6, true, number_cell, "status"},
    {"TIME", 9, false, time_cell, "seconds"},
    {"BUSY", 5, true, busy_cell, "cpu_seconds"},
    {"MAX-RSS", 8, true, memory_cell, "max_rss_mib"},
    {"RANK", 5, true, number_cell, "max_rss_rank"},
    {"TASKS", 6, false, number_cell, "tasks"},
    {"NODES", -16, false, text_cell, "nodes"},
    {"COMMAND", 0, false, command_cell, "command"},
};

static void print_cell(FILE *out, const struct column *column, const char *text)
{
    const bool is_last = column == &columns[LENGTH_OF(columns) - 1];
    const bool follows_number = column > columns && column[-1].width > 0 && column->width < 0;
    fprintf(out, "%s%*s%c", follows_number ? " " : "", column->width, text, is_last ? '\n' : ' ');
}

void step_table_print_heading(FILE *out, bool with_ended)
{
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        if (with_ended || !columns[i].is_for_ended)
            print_cell(out, &columns[i], columns[i].heading);
}

void step_table_print_row(FILE *out, const json_t *step, bool with_ended)
{
    for (size_t i = 0; i < LENGTH_OF(columns); i++) {
        if (!with_ended && columns[i].is_for_ended)
            continue;
        char *text = columns[i].make(step, columns[i].key);
        if (text)
            make_printable(text);
        print_cell(out, &columns[i], text ? text : "-");
        free(text);
    }
}
