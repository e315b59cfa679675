#include "launcher/inspect/queries.h"

#include "launcher/client/hub_connection.h"
#include "launcher/client/run.h"
#include "launcher/inspect/ranks.h"
#include "launcher/inspect/steps.h"
#include "launcher/preview/preview.h"
#include "launcher/records/backtrace.h"
#include "placement/model/allocation_json.h"

struct query {
    const struct options *options;
    const struct job *job;
    struct printer *printer;
    json_t *answer;
    struct reports reports;
    int status;
    bool finished;
};

static void report(struct query *query, const struct error *error)
{
    printer_note(query->printer, NOTE_ERROR, "%s", error->text);
    query->status = status_of_error(error);
}

static void show_steps(struct query *query)
{
    struct error error;
    if (query->status == 0 && !steps_print(query->options, query->job->id, query->answer, &error))
        report(query, &error);
}

static void show_preview(struct query *query)
{
    if (query->status != 0)
        return;
    struct error error;
    struct allocation *allocation = allocation_from_json(query->answer, &error);
    if (!allocation || !preview(query->options, allocation, &error))
        report(query, &error);
    allocation_destroy(allocation);
}

/* These two show what they have even if some node did not answer: that is when it matters. */
static void show_ranks(struct query *query)
{
    if (query->reports.count == 0)
        return;
    reports_sort(&query->reports);
    if (query->options->format == FORMAT_JSON)
        ranks_print_json(stdout, &query->reports);
    else
        ranks_print_table(stdout, &query->reports);
}

static void show_stacks(struct query *query)
{
    if (!backtrace_print(stdout, stderr, &query->reports))
        query->status = STATUS_FAILED;
}

static const struct question {
    enum message_type request;
    bool names_step;
    enum inspection_kind inspection;
    void (*show)(struct query *query);
} questions[] = {
    [ACTION_PREVIEW] = {CLIENT_DESCRIBE, .show = show_preview},
    [ACTION_STOP] = {.request = CLIENT_STOP},
    [ACTION_LIST_STEPS] = {CLIENT_LIST, .show = show_steps},
    [ACTION_CANCEL] = {CLIENT_CANCEL, .names_step = true},
    [ACTION_LIST_RANKS] = {CLIENT_INSPECT, .names_step = true, INSPECT_RANKS, show_ranks},
    [ACTION_BACKTRACE] = {CLIENT_INSPECT, .names_step = true, INSPECT_STACKS, show_stacks},
};

static struct message request_for(const struct options *options)
{
    const struct question *question = &questions[options->action];
    const struct step_selector step = {options->step.is_number ? options->step.number : 0,
                                       options->step.text};
    struct message request = {.type = question->request};
    if (request.type == CLIENT_CANCEL)
        request.cancellation = (struct cancellation){step, options->cancel_signal};
    else if (request.type == CLIENT_INSPECT)
        request.inspection = (struct inspection){step, question->inspection};
    return request;
}

static void finish(struct query *query)
{
    query->finished = true;
    printer_finish(query->printer);
}

static void on_message(void *owner, const struct message *message)
{
    struct query *query = owner;
    if (message->type == TELL_JSON) {
        query->answer = json_loads(message->text.text, 0, NULL);
    } else if (message->type == TELL_INSPECTED) {
        reports_add(&query->reports, &message->inspected);
    } else if (message->type == TELL_FINISHED) {
        query->status = (int)message->result.status;
        finish(query);
    }
}

/* Without an error, there is no hub. */
static void on_ended(void *owner, const struct error *error)
{
    struct query *query = owner;
    if (query->finished)
        return;
    if (error) {
        report(query, error);
    } else if (questions[query->options->action].names_step) {
        printer_note(query->printer, NOTE_ERROR,
                     "no step runs; pxrun --steps=all lists those that have ended");
        query->status = STATUS_FAILED;
    }
    finish(query);
}

int query_hub(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    static const struct hub_connection_handlers handlers = {on_message, on_ended};
    struct query query = {
        .options = options, .job = job, .printer = printer_create(loop, options, NULL, NULL)};
    const struct message request = request_for(options);
    struct hub_connection *connection =
        hub_connection_open(loop, job, query.printer, &request, &handlers, &query);
    ev_run(loop, 0);
    hub_connection_close(connection);

    if (questions[options->action].show)
        questions[options->action].show(&query);
    printer_drain(query.printer);
    printer_destroy(query.printer);
    json_decref(query.answer);
    reports_free(&query.reports);
    return query.status;
}
