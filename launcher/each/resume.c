/* A log is a series of runs. One that does not resume starts the list over, and what came before it
 * counts no more.
 *
 * The first release described no runs. There, a run begins with the progress that has no job yet.
 * It has started over if it skipped nothing, or if it runs a line that was ok. Its command is read
 * from its first line's. */
#include "launcher/each/resume.h"

#include "launcher/each/line.h"
#include "launcher/each/placeholders.h"
#include "launcher/options/choices.h"
#include "launcher/records/file.h"
#include "placement/request/setting_value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static json_t *text_or_empty(const char *text)
{
    return json_from_bytes(text ? text : "");
}

/* Empty if the log is in it or below it, so that the two may be moved together. */
static json_t *describe_directory(const char *log_path)
{
    char *here = realpath(".", NULL), *log = realpath(log_path, NULL);
    const bool holds_log = here && log && starts_with(log, here) && log[strlen(here)] == '/';
    json_t *json = text_or_empty(holds_log ? "" : here);
    free(here);
    free(log);
    return json;
}

enum number_use resume_number_use(const struct options *options)
{
    const struct part *part = &options->parts[0];
    bool is_seen = has_number_placeholder(part->directory) ||
                   has_number_placeholder(part->export) || has_number_placeholder(options->input);
    for (size_t i = 0; i < part->argv.count; i++)
        is_seen |= has_number_placeholder(part->argv.items[i]);
    if (is_seen)
        return NUMBERS_CHANGE_WORK;
    return has_number_placeholder(part->output) || has_number_placeholder(part->error)
               ? NUMBERS_NAME_OUTPUT
               : NUMBERS_DO_NOT_MATTER;
}

static json_int_t typed_count(const struct request *request, enum setting_key key)
{
    const struct setting_value *count = request_strongest(request, key);
    return is_explicit(count) ? (json_int_t)count->number : 0;
}

static json_t *describe_task_count(const struct request *request)
{
    const json_int_t tasks = typed_count(request, SET_NTASKS);
    return json_integer(tasks ? tasks
                              : MAX(typed_count(request, SET_NODES), 1) *
                                    MAX(typed_count(request, SET_NTASKS_PER_NODE), 1));
}

/* What bash has exported under the program's name, as a hash; empty if it is no function. */
static json_t *describe_function(const struct strings *argv)
{
    char *name = xasprintf("BASH_FUNC_%s%%%%", argv->count > 0 ? argv->items[0] : "");
    const char *body = getenv(name);
    free(name);
    return body ? must(json_sprintf("%016" PRIx64, hash_of_text(body))) : text_or_empty(NULL);
}

/* A hash of the other options that change what runs. An array's element counts if its files show
 * it. */
static json_t *describe_others(const struct options *options)
{
    struct buffer text = {0};
    for (size_t i = 0; i < options->each.line_defaults->count; i++) {
        const struct choice *choice = &options->each.line_defaults->items[i];
        if (strcmp(choice->row->name, "wrap") == 0 || strcmp(choice->row->name, "task-prolog") == 0)
            buffer_printf(&text, "%s=%s\n", choice->row->name, choice->value);
    }
    const char *output = options->parts[0].output, *element = getenv("SLURM_ARRAY_TASK_ID");
    if (output && element && strstr(output, "%a"))
        buffer_printf(&text, "%s", element);
    json_t *json = text.length > 0
                       ? must(json_sprintf("%016" PRIx64, hash_of_text(buffer_text(&text))))
                       : text_or_empty(NULL);
    buffer_free(&text);
    return json;
}

json_t *run_describe(const struct options *options, const char *log_path)
{
    const struct part *part = &options->parts[0];
    char export[sizeof "0123456789abcdef"] = ""; /* a hash, since it may hold a secret */
    if (part->export && strcasecmp(part->export, "ALL") != 0)
        snprintf(export, sizeof export, "%016" PRIx64, hash_of_text(part->export));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock that dates files */
    const long milliseconds = now.tv_nsec / 1000000;
    return must(json_pack(
        "{s:f, s:b, s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "time",
        (double)now.tv_sec + (double)milliseconds / 1e3, "resumes",
        options->each.resume != RESUME_NOT, "program", json_from_words(&part->argv), "chdir",
        text_or_empty(part->directory), "export", export, "input", text_or_empty(options->input),
        "directory", describe_directory(log_path), "ntasks", describe_task_count(part->request),
        "function", describe_function(&part->argv), "others", describe_others(options)));
}

struct log_reading {
    const struct strings *program;
    struct line_history *history;
    json_t *own_run;
    bool keeps_numbers;

    bool run_is_described, has_checked_command;
    uint32_t run_began;              /* by the history's count */
    double run_time, first_run_time; /* of this run, and of the one that last started over */
    char *difference;      /* between the command of the records that count and this one, or NULL */
    char *unconfirmed_run; /* the first record of a new start that has not yet got its job */
};

static void set_difference(struct log_reading *reading, char *difference)
{
    free(reading->difference);
    reading->difference = difference;
}

static char *describe_program(const json_t *words)
{
    if (json_array_size(words) == 0)
        return xstrdup("lines that are shell commands");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        buffer_printf(&text, "%s", i > 0 ? " " : "the program ");
        shell_append_quoted(&text, word ? word : "");
    }
    make_printable(buffer_text(&text));
    return buffer_take(&text);
}

static char *compare_runs(const json_t *earlier, const json_t *own)
{
    static const struct {
        const char *key, *difference;
    } parts[] = {{"chdir", "another --chdir"},
                 {"export", "another --export"},
                 {"input", "another --input"},
                 {"ntasks", "another number of tasks"},
                 {"function", "another body of the function"},
                 {"others", "another --wrap, --task-prolog or element of the job array"},
                 {"directory", "another working directory"}};
    const json_t *program = json_object_get(earlier, "program");
    if (!json_equal(program, json_object_get(own, "program")))
        return describe_program(program);
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        if (!json_equal(json_object_get(earlier, parts[i].key), json_object_get(own, parts[i].key)))
            return xstrdup(parts[i].difference);
    return NULL;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* A shell command was run as its own words, or as the last argument of a shell. */
static bool is_shell_command(const json_t *command, const char *text)
{
    const size_t count = json_array_size(command);
    const char *first = json_string_value(json_array_get(command, 0));
    const char *last = json_string_value(json_array_get(command, count - 1));
    if (!first || !last)
        return false;
    if (count == 3 && (strcmp(first, BASH_PATH) == 0 || strcmp(first, "/bin/sh") == 0) &&
        ends_with(text, starts_with(last, "exec ") ? last + strlen("exec ") : last))
        return true;
    struct strings words = {0};
    strings_split(&words, text, SHELL_BLANKS);
    bool matches = words.count >= count && (words.count == count || *text == '-');
    for (size_t i = 0; matches && i < count; i++) {
        const char *word = json_string_value(json_array_get(command, i));
        matches = word && strcmp(word, words.items[words.count - count + i]) == 0;
    }
    strings_free(&words);
    return matches;
}

static void check_command_of_line(struct log_reading *reading, const char *record)
{
    json_t *json = json_loads(record, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *command = json_object_get(json, "command");
    const char *text = json_string_value(json_object_get(json, "text"));
    bool matches = true;
    if (text && reading->program->count > 0) {
        struct strings argv = {0};
        program_argv(reading->program, text,
                     (uint64_t)json_integer_value(json_object_get(json, "line")), &argv);
        json_t *expected = json_from_words(&argv);
        matches = json_equal(command, expected);
        json_decref(expected);
        strings_free(&argv);
    } else if (text) {
        matches = is_shell_command(command, text);
    }
    if (!matches)
        set_difference(reading, describe_program(command));
    json_decref(json);
}

static bool has_value(const char *record, const char *key, const char *value)
{
    const char *found = record_find_value(record, key);
    return found && starts_with(found, value);
}

static void start_over(struct log_reading *reading)
{
    line_history_forget_until(reading->history, reading->run_began);
    set_difference(reading, NULL);
    reading->has_checked_command = false;
    reading->first_run_time = reading->run_time;
}

static void take_run(struct log_reading *reading, const char *record)
{
    json_t *json = json_loads(record, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *run = json_object_get(json, "run");
    reading->run_is_described = run != NULL;
    reading->has_checked_command = false;
    reading->run_began = line_history_now(reading->history);
    reading->run_time = json_number_value(json_object_get(run ? run : json, "time"));
    const bool resumes = run ? json_is_true(json_object_get(run, "resumes"))
                             : json_integer_value(json_object_get(json, "skipped")) > 0 ||
                                   json_is_true(json_object_get(json, "may_grow"));
    if (!resumes || line_history_is_empty(reading->history))
        start_over(reading);
    if (run)
        set_difference(reading, compare_runs(run, reading->own_run));
    json_decref(json);
}

static bool begins_run(const char *record)
{
    return has_value(record, RECORD_KEY("job_cpus"), "0") &&
           has_value(record, RECORD_KEY("state"), "\"running\"");
}

/* A new start that is refused, as for its size, has run nothing, and so forgets nothing. */
static void take_start_of_run(struct log_reading *reading, const char *record)
{
    free(reading->unconfirmed_run);
    reading->unconfirmed_run = NULL;
    if (has_value(record, RECORD_KEY("resumes"), "false"))
        reading->unconfirmed_run = xstrdup(record);
    else
        take_run(reading, record);
}

static void confirm_run(struct log_reading *reading)
{
    if (reading->unconfirmed_run)
        take_run(reading, reading->unconfirmed_run);
    free(reading->unconfirmed_run);
    reading->unconfirmed_run = NULL;
}

static void take_number(struct log_reading *reading, const char *record, struct line_id id,
                        enum line_event event)
{
    const char *text = record_find_value(record, RECORD_KEY("line"));
    const uint64_t number = text ? strtoull(text, NULL, 10) : 0;
    line_history_add(reading->history, line_id_at(id, number), event);
    line_history_add(reading->history, line_id_of_number(number), event);
}

static void take_record(void *context, const char *record)
{
    struct log_reading *reading = context;
    const char *value = record_find_value(record, RECORD_KEY("line_id"));
    struct line_id id;
    if (!value) {
        if (begins_run(record))
            take_start_of_run(reading, record);
        else if (record_find_value(record, RECORD_KEY("job_cpus")) &&
                 !has_value(record, RECORD_KEY("job_cpus"), "0"))
            confirm_run(reading);
        return;
    }
    confirm_run(reading);
    if (*value != '"' || !line_id_scan(value + 1, &id))
        return;

    const char *state = record_find_value(record, RECORD_KEY("state"));
    enum line_event event = LINE_WAS_NOT_OK;
    if (state && starts_with(state, "\"ok\""))
        event = LINE_WAS_OK;
    else if (state && starts_with(state, "\"running\""))
        event = LINE_STARTED;

    if (!reading->run_is_described && event == LINE_STARTED &&
        line_history_recall(reading->history, id).is_ok)
        start_over(reading);
    if (!reading->run_is_described && !reading->has_checked_command && event == LINE_WAS_OK) {
        check_command_of_line(reading, record);
        reading->has_checked_command = true;
    }
    line_history_add(reading->history, id, event);
    if (reading->keeps_numbers || has_number_placeholder(record))
        take_number(reading, record, id, event);
}

bool resume_read_log(const struct options *options, const char *path, struct line_history *history,
                     double *began, struct error *error)
{
    struct log_reading reading = {.program = &options->parts[0].argv,
                                  .history = history,
                                  .keeps_numbers =
                                      resume_number_use(options) != NUMBERS_DO_NOT_MATTER,
                                  .own_run = run_describe(options, path)};
    bool is_good = records_read(path, take_record, &reading, error);
    if (is_good && reading.difference && options->each.resume != RESUME_ANYWAY &&
        line_history_has_ok(history))
        is_good = fail_usage(error,
                             "--resume: the log %s is of another command, with %.300s. Name "
                             "another log, leave --resume out to start over, or give "
                             "--resume=anyway to run only the lines that are not ok",
                             path, reading.difference);
    json_decref(reading.own_run);
    *began = line_history_is_empty(history) ? 0 : MAX(reading.first_run_time, 1);
    free(reading.difference);
    free(reading.unconfirmed_run);
    return is_good;
}
