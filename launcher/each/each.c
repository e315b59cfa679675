#include "launcher/each/each.h"

#include "launcher/client/hub_connection.h"
#include "launcher/client/run.h"
#include "launcher/each/dry_run.h"
#include "launcher/each/list.h"
#include "launcher/each/placeholders.h"
#include "launcher/each/resume.h"
#include "launcher/preview/preview.h"
#include "placement/model/allocation_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct opened_list {
    struct list_source *source;
    struct line_history *history;
    struct reader *reader;
    char *log_path;
    double began;
    struct line_counts counts;
};

static void close_list(struct opened_list *list)
{
    reader_destroy(list->reader);
    line_history_destroy(list->history);
    source_close(list->source);
    free(list->log_path);
}

static bool name_log(const struct options *options, struct opened_list *list,
                     const struct launch *launch, struct error *error)
{
    if (client_file_is_per_step(options->log) || has_placeholder(options->log))
        return fail_usage(error, "--log=%s: a list has one log, not one for each line",
                          options->log);
    list->log_path = client_file_path(options->log, launch, 0);
    return true;
}

/* `loop` is NULL if a pipe may be waited for. */
static bool open_list(struct ev_loop *loop, const struct options *options, struct opened_list *list,
                      struct error *error)
{
    for (size_t i = 0; i < options->parts[0].argv.count; i++)
        if (!placeholders_check(options->parts[0].argv.items[i], error))
            return false;
    list->source = source_open(loop, options->each.file, error);
    if (!list->source)
        return false;
    list->history = options->log ? line_history_create() : NULL;
    list->reader = reader_create(options, list->source, list->history);
    struct line_options *defaults = reader_default_options(list->reader, error);
    const bool opened =
        defaults && (!options->log || name_log(options, list, &defaults->submission.launch, error));
    line_options_release(defaults);
    return opened;
}

/* The first run of a script that says --resume finds no log. */
static bool read_history(const struct options *options, struct opened_list *list,
                         struct error *error)
{
    struct stat status;
    if (options->each.resume == RESUME_NOT || !list->log_path || stat(list->log_path, &status) < 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail_usage(error, "--resume cannot read back %s, which is no regular file",
                          list->log_path);
    return resume_read_log(options, list->log_path, list->history, &list->began, error);
}

static bool check_if_file(struct opened_list *list, struct error *error)
{
    return !source_is_file(list->source) || check_syntax(list->reader, &list->counts, error);
}

bool list_check_file(const struct options *options, struct error *error)
{
    struct stat status;
    const char *path = options->each.file;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    struct opened_list list = {0};
    const bool is_good = open_list(NULL, options, &list, error) && check_if_file(&list, error);
    close_list(&list);
    return is_good;
}

struct description {
    struct allocation *allocation;
    struct error *error;
    bool is_over;
};

static void on_description(void *owner, const struct message *message)
{
    struct description *description = owner;
    if (message->type == TELL_JSON) {
        json_t *json = json_loads(message->text.text, 0, NULL);
        description->allocation = allocation_from_json(json, description->error);
        json_decref(json);
    }
    description->is_over |= message->type == TELL_FINISHED;
}

static void on_no_description(void *owner, const struct error *error)
{
    struct description *description = owner;
    *description->error = *error;
    description->is_over = true;
}

static struct allocation *ask_for_allocation(const struct list_setup *setup, struct error *error)
{
    static const struct hub_connection_handlers handlers = {on_description, on_no_description};
    struct description description = {.error = error};
    fail(error, "so the job's nodes are not known");
    struct hub_connection *connection =
        hub_connection_open(setup->loop, setup->job, setup->printer,
                            &(struct message){.type = CLIENT_DESCRIBE}, &handlers, &description);
    while (!description.is_over)
        ev_run(setup->loop, EVRUN_ONCE);
    hub_connection_close(connection);
    printer_drain(setup->printer);
    return description.allocation;
}

static bool show_list(const struct list_setup *setup, struct error *error)
{
    const struct options *options = setup->options;
    struct allocation *allocation =
        setup->job ? ask_for_allocation(setup, error) : preview_load_allocation(options, error);
    if (!allocation)
        return false;
    const bool fits = setup->counts.some_have_options
                          ? check_sizes(setup->reader, allocation, error)
                          : check_default_size(setup->reader, allocation, error);
    const bool shown = fits && list_print_plan(options, setup->reader, allocation, error);
    allocation_destroy(allocation);
    return shown;
}

static void note_likely_slips(const struct options *options, struct printer *printer)
{
    struct stat input;
    if (!options->input && strcmp(options->each.file, "-") != 0 &&
        strcmp(options->each.file, "/dev/stdin") != 0 && fstat(STDIN_FILENO, &input) == 0 &&
        S_ISREG(input.st_mode) && input.st_size > 0)
        printer_note(printer, NOTE_REMARK,
                     "lines do not get pxrun's standard input; name a file for them with -i");
    if (options->each.resume != RESUME_NOT && options->log &&
        (strstr(options->log, "%j") || strstr(options->log, "%A")))
        printer_note(printer, NOTE_REMARK,
                     "--log=%s has the job's number, so --resume starts over in any other job",
                     options->log);
}

/* The log is locked before it is read, so that no other run adds to it in between. */
static bool prepare(struct list_setup *setup, struct opened_list *list, struct error *error)
{
    const struct options *options = setup->options;
    const bool runs = options->action == ACTION_RUN;
    if (!open_list(runs ? setup->loop : NULL, options, list, error))
        return false;
    if (runs && list->log_path &&
        !(setup->log = log_file_open(list->log_path, RECORD_EXCLUSIVE, setup->printer, error)))
        return false;
    if (!read_history(options, list, error) || !check_if_file(list, error))
        return false;
    note_likely_slips(options, setup->printer);
    if (list->counts.first_with_last_blank)
        printer_note(setup->printer, NOTE_REMARK,
                     "%s:%" PRIu64 " ends in a blank, which is part of the argument",
                     source_name(list->source), list->counts.first_with_last_blank);
    if (reader_first_directive(list->reader))
        printer_note(setup->printer, NOTE_REMARK,
                     "%s:%" PRIu64 " is only a comment here; the job's options belong in the batch "
                     "script, and a line's before ' -- '",
                     source_name(list->source), reader_first_directive(list->reader));
    if (reader_first_moved(list->reader))
        printer_note(setup->printer, NOTE_REMARK,
                     "%s:%" PRIu64 " had another number when it ran, so an output file that {#} "
                     "names may get a second line's output after the first's",
                     source_name(list->source), reader_first_moved(list->reader));
    setup->log_path = list->log_path;
    setup->began = list->began;
    setup->reader = list->reader;
    setup->counts = list->counts;
    return true;
}

int run_list(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    struct list_setup setup = {.loop = loop,
                               .options = options,
                               .job = job,
                               .printer = printer_create(loop, options, NULL, NULL)};
    struct opened_list list = {0};
    struct error error;
    int status = 0;
    bool is_good = prepare(&setup, &list, &error);
    if (is_good && options->action == ACTION_RUN)
        status = list_run(&setup);
    else if (is_good)
        is_good = show_list(&setup, &error);
    if (!is_good) {
        printer_note(setup.printer, NOTE_ERROR, "%s", error.text);
        printer_drain(setup.printer);
        status = status_of_error(&error);
    }
    log_file_close(setup.log);
    close_list(&list);
    printer_destroy(setup.printer);
    return status;
}
