#include "launcher/client/queries.h"

#include "launcher/client/connection.h"
#include "launcher/client/run.h"
#include "launcher/preview/preview.h"
#include "placement/model/allocation_json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct query {
    const struct options *options;
    struct printer *printer;
    json_t *answer;
    int status;
    bool finished;
};

static void finish(struct query *query, int status)
{
    query->status = status;
    query->finished = true;
    printer_finish(query->printer);
}

static void on_message(void *owner, const struct message *message)
{
    struct query *query = owner;
    if (message->type == TELL_JSON)
        query->answer = json_loads(message->text.text, 0, NULL);
    else if (message->type == TELL_FINISHED)
        finish(query, (int)message->result.status);
}

static void on_ended(void *owner, const struct error *error)
{
    struct query *query = owner;
    const enum action action = query->options->action;
    if (query->finished)
        return;
    const bool failed = action != ACTION_STOP && (error || action == ACTION_CANCEL);
    if (failed && error)
        printer_note(query->printer, NOTE_ERROR, "%s", error->text);
    else if (failed)
        printer_note(query->printer, NOTE_ERROR, "there is no step %" PRIu64 ": no step runs",
                     query->options->step_to_cancel);
    finish(query, failed ? STATUS_FAILED : 0);
}

static void print_number(const json_t *number, int width)
{
    if (json_is_integer(number))
        printf("%*" JSON_INTEGER_FORMAT, width, json_integer_value(number));
    else
        printf("%*s", width, "-");
}

static void print_step(const json_t *step)
{
    const json_int_t seconds = json_integer_value(json_object_get(step, "seconds"));
    const char *nodes = json_string_value(json_object_get(step, "nodes"));
    const char *reason = json_string_value(json_object_get(step, "waits_for"));
    print_number(json_object_get(step, "step"), -9);
    printf(" %-7s %3lld:%02lld:%02lld ", json_string_value(json_object_get(step, "state")),
           seconds / 3600, seconds / 60 % 60, seconds % 60);
    print_number(json_object_get(step, "tasks"), 6);
    printf("  %-16s", nodes ? nodes : "-");
    const json_t *command = json_object_get(step, "command");
    for (size_t i = 0; i < json_array_size(command); i++) {
        putchar(' ');
        for (const char *next = json_string_value(json_array_get(command, i)); next && *next;
             next++)
            putchar(iscntrl((unsigned char)*next) ? ' ' : *next);
    }
    if (reason)
        printf("  (%s)", reason);
    putchar('\n');
}

static void print_steps(json_t *answer, enum format format)
{
    if (format == FORMAT_JSON) {
        json_object_del(answer, "recent");
        if (answer)
            json_dumpf(answer, stdout, JSON_INDENT(2));
        puts(answer ? "" : "{\"steps\": []}");
        return;
    }
    printf("%-9s %-7s %9s %6s  %-16s %s\n", "STEP", "STATE", "TIME", "TASKS", "NODES", "COMMAND");
    const json_t *steps = json_object_get(answer, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        print_step(json_array_get(steps, i));
}

static void show_answer(struct query *query)
{
    struct error error;
    if (query->options->action == ACTION_LIST_STEPS) {
        print_steps(query->answer, query->options->format);
    } else if (query->options->action == ACTION_PREVIEW) {
        struct allocation *allocation = allocation_from_json(query->answer, &error);
        if (!allocation || !preview(query->options, allocation, &error)) {
            printer_note(query->printer, NOTE_ERROR, "%s", error.text);
            query->status = status_of_error(&error);
        }
        allocation_destroy(allocation);
    }
}

int query_hub(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    static const struct connection_handlers handlers = {on_message, on_ended};
    static const enum message_type requests[] = {[ACTION_PREVIEW] = CLIENT_DESCRIBE,
                                                 [ACTION_STOP] = CLIENT_STOP,
                                                 [ACTION_LIST_STEPS] = CLIENT_LIST,
                                                 [ACTION_CANCEL] = CLIENT_CANCEL};
    struct query query = {.options = options, .printer = printer_create(loop, options, NULL, NULL)};
    struct message request = {.type = requests[options->action]};
    if (options->action == ACTION_CANCEL)
        request.cancellation.step.number = options->step_to_cancel;
    struct connection *connection =
        connection_open(loop, job, query.printer, &request, &handlers, &query);
    ev_run(loop, 0);
    connection_close(connection);
    if (query.status == 0)
        show_answer(&query);
    printer_destroy(query.printer);
    json_decref(query.answer);
    return query.status;
}
