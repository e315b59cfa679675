#include "launcher/inspect/step_table.h"

#include "common/buffer.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/strings.h"
#include "launcher/inspect/units.h"
#include "launcher/records/progress.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TABLE_WIDTH = 100, NODES_WIDTH = 9, NAME_WIDTH = 15 };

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

static bool is_waiting(const json_t *step)
{
    return json_is_string(json_object_get(step, "waits_for"));
}

static char *time_cell(const json_t *step, const char *key)
{
    const json_t *number = json_object_get(step, key);
    const long long seconds = json_integer_value(number);
    if (!json_is_integer(number) || seconds < 0 || is_waiting(step))
        return NULL;
    return xasprintf("%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static double number_of(const json_t *step, const char *key)
{
    return json_number_value(json_object_get(step, key));
}

static char *state_cell(const json_t *step, const char *key)
{
    char *state = text_cell(step, key);
    const json_int_t status = json_integer_value(json_object_get(step, "status"));
    if (!state || strcmp(state, "failed") != 0 || status == 0)
        return state;
    free(state);
    return xasprintf("failed %" JSON_INTEGER_FORMAT, status);
}

/* The time of day, or the date if that was long ago. */
static char *start_cell(const json_t *step, const char *key)
{
    enum { HALF_A_DAY = 12 * 3600 };
    const double seconds = number_of(step, key);
    if (!(seconds > 0 && seconds < (double)UINT32_MAX) || !json_object_get(step, "backend"))
        return NULL;
    const time_t start = (time_t)seconds;
    struct tm local;
    char text[32] = "";
    if (localtime_r(&start, &local))
        strftime(text, sizeof text, time(NULL) - start < HALF_A_DAY ? "%H:%M:%S" : "%b %d", &local);
    return xstrdup(text);
}

static char *wait_cell(const json_t *step, const char *key)
{
    const json_t *seconds = json_object_get(step, is_waiting(step) ? "seconds" : key);
    if (!json_is_number(seconds))
        return NULL;
    return format_seconds((uint64_t)MIN(MAX(json_number_value(seconds), 0), UINT32_MAX));
}

/* A list that is too long gives way to a count. */
static char *nodes_cell(const json_t *step, const char *key)
{
    char *list = text_cell(step, key);
    struct strings names = {0};
    if (list && strlen(list) > NODES_WIDTH &&
        hostlist_expand(&names, list, MAX_NODES, &(struct error){0})) {
        free(list);
        list = xasprintf("%zu node%s", names.count, names.count == 1 ? "" : "s");
    }
    strings_free(&names);
    return list;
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

/* A step without -J is called after its program, so its first arguments follow as room allows. */
static char *name_cell(const json_t *step, const char *key)
{
    const char *label = json_string_value(json_object_get(step, key));
    const json_t *words = json_object_get(step, "command");
    const char *program = json_string_value(json_array_get(words, 0));
    if (!label || !program || strcmp(label, basename(program)) != 0)
        return text_cell(step, key);
    struct buffer text = {0};
    buffer_printf(&text, "%s", label);
    for (size_t i = 1; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        if (!word || text.length + 1 + strlen(basename(word)) > NAME_WIDTH)
            break;
        buffer_printf(&text, " %s", basename(word));
    }
    return buffer_take(&text);
}

static const struct step_column {
    const char *heading;
    int width; /* as printf takes it: negative to align left */
    cell_maker *make;
    const char *key;
} columns[] = {
    {"STEP", -7, number_cell, "step"},
    {"STATE", -11, state_cell, "state"},
    {"START", -8, start_cell, "start"},
    {"WAIT", 4, wait_cell, "wait_seconds"},
    {"TIME", 8, time_cell, "seconds"},
    {"TASKS", 5, number_cell, "tasks"},
    {"CPUS", 5, number_cell, "cpus"},
    {"BUSY", 4, busy_cell, "cpu_seconds"},
    {"GPUS", 4, number_cell, "gpus"},
    {"MEM/NODE", 8, memory_cell, "max_node_mib"},
    {"NODES", -NODES_WIDTH, nodes_cell, "nodes"},
    {"NAME", 0, name_cell, "label"},
};

static void print_cell(FILE *out, const struct step_column *column, const char *text)
{
    const bool is_last = column == &columns[LENGTH_OF(columns) - 1];
    const bool follows_number = column > columns && column[-1].width > 0 && column->width < 0;
    fprintf(out, "%s%*s%c", follows_number ? " " : "", column->width, text, is_last ? '\n' : ' ');
}

/* Under the step's row, indented and broken at spaces. `text` may be NULL. */
static void print_remark(FILE *out, const char *text)
{
    enum { INDENT = 8, ROOM = TABLE_WIDTH - INDENT };
    char *copy = xstrdup(text ? text : "");
    make_printable(copy);
    for (const char *rest = copy; *rest; rest += strspn(rest, " ")) {
        const char *space = strlen(rest) > ROOM ? memrchr(rest, ' ', ROOM + 1) : NULL;
        const size_t length = space ? (size_t)(space - rest) : MIN(strlen(rest), ROOM);
        fprintf(out, "%*s%.*s\n", INDENT, "", (int)length, rest);
        rest += length;
    }
    free(copy);
}

static void print_remarks(FILE *out, const json_t *step)
{
    if (json_is_true(json_object_get(step, "spawned"))) {
        char *parent = number_cell(step, "inside");
        char *text = xasprintf("spawned by %s%s", parent ? "step " : "a step that has ended",
                               parent ? parent : "");
        print_remark(out, text);
        free(text);
        free(parent);
    }
    print_remark(out, json_string_value(json_object_get(step, "waits_for")));
    print_remark(out, json_string_value(json_object_get(step, "failure")));
    const json_t *notes = json_object_get(step, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_remark(out, json_string_value(json_array_get(notes, i)));
    if (json_is_object(json_object_get(step, "list"))) {
        struct list_progress progress = progress_from_json(json_object_get(step, "list"));
        char *counts = progress_text(&progress);
        print_remark(out, counts);
        free(counts);
        progress_free(&progress);
    }
}

void step_table_print_heading(FILE *out)
{
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        print_cell(out, &columns[i], columns[i].heading);
}

void step_table_print_row(FILE *out, const json_t *step)
{
    for (size_t i = 0; i < LENGTH_OF(columns); i++) {
        char *text = columns[i].make(step, columns[i].key);
        if (text)
            make_printable(text);
        print_cell(out, &columns[i], text ? text : "-");
        free(text);
    }
    print_remarks(out, step);
}
