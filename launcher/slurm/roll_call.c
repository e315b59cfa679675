#include "launcher/slurm/roll_call.h"

#include "common/memory.h"
#include "common/runner.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/scontrol.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>

enum { SECONDS_TO_ANSWER = 10, LONGEST_PAUSE = 60 };

/* sinfo's answer starts with this, which tells it from a warning. */
#define DRAIN_MARK "drained:"

struct roll_call {
    struct ev_loop *loop;
    const char *job_id;
    const struct job_nodes *nodes;
    const struct roll_call_handlers *handlers;
    void *owner;
    struct runner *nodes_question, *drains_question; /* NULL unless they are out */
    ev_timer pause;                                  /* after a question for drains */
    bool wants_drains;
};

static struct runner *ask(struct roll_call *call, char *const argv[],
                          const struct runner_handlers *handlers)
{
    struct strings environment = {0};
    slurm_query_environment(&environment);
    const struct runner_spec question = {.argv = argv,
                                         .environment = environment.items,
                                         .seconds = SECONDS_TO_ANSWER,
                                         .own_session = true};
    struct runner *runner = runner_start(call->loop, &question, handlers, call);
    strings_free(&environment);
    return runner;
}

static void on_record(void *owner, const struct runner_end *end)
{
    struct roll_call *call = owner;
    call->nodes_question = NULL;
    struct job_record record = {0};
    if (!end->error)
        scontrol_parse_job(end->output, call->job_id, &record);
    for (size_t i = 0; record.nodes.count > 0 && i < call->nodes->count; i++) {
        const struct job_node *node = call->nodes->items[i];
        if (!job_nodes_find(&record.nodes, node->component, node->name))
            call->handlers->taken(call->owner, node);
    }
    job_record_free(&record);
    call->handlers->done(call->owner);
}

void roll_call_ask_for_nodes(struct roll_call *call)
{
    static const struct runner_handlers handlers = {.ended = on_record};
    char *const argv[] = {SLURM_SCONTROL, "show", "job", (char *)call->job_id, NULL};
    if (!call->nodes_question)
        call->nodes_question = ask(call, argv, &handlers);
}

static void on_drains(void *owner, const struct runner_end *end)
{
    struct roll_call *call = owner;
    call->drains_question = NULL;
    if (end->error)
        return;
    struct strings lines = {0};
    struct job_nodes drained = {0};
    strings_split(&lines, end->output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (starts_with(lines.items[i], DRAIN_MARK))
            job_nodes_add_list(&drained, 0, lines.items[i] + sizeof DRAIN_MARK - 1,
                               &(struct error){0});
    for (size_t i = 0; i < call->nodes->count; i++) {
        const struct job_node *node = call->nodes->items[i];
        call->handlers->drained(call->owner, node, job_nodes_find(&drained, 0, node->name));
    }
    job_nodes_free(&drained);
    strings_free(&lines);
}

void roll_call_ask_for_drains(struct roll_call *call)
{
    static const struct runner_handlers handlers = {.ended = on_drains};
    static char format[] = "--format=" DRAIN_MARK "%N";
    char *const argv[] = {"sinfo", "--noheader", "--all", "--states=drain,fail", format, NULL};
    call->wants_drains = ev_is_active(&call->pause) || call->drains_question;
    if (call->nodes->count < 2 || call->wants_drains)
        return;
    call->drains_question = ask(call, argv, &handlers);
    call->pause.repeat = MIN(MAX(2 * call->pause.repeat, 1), LONGEST_PAUSE);
    ev_timer_again(call->loop, &call->pause);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct roll_call *call = timer->data;
    if (call->drains_question)
        return;
    ev_timer_stop(loop, timer);
    if (call->wants_drains)
        roll_call_ask_for_drains(call);
    else
        timer->repeat = 0;
}

struct roll_call *roll_call_create(struct ev_loop *loop, const char *job_id,
                                   const struct job_nodes *nodes,
                                   const struct roll_call_handlers *handlers, void *owner)
{
    struct roll_call *call = xcalloc(1, sizeof *call);
    *call = (struct roll_call){
        .loop = loop, .job_id = job_id, .nodes = nodes, .handlers = handlers, .owner = owner};
    ev_init(&call->pause, on_pause_over);
    call->pause.data = call;
    return call;
}

void roll_call_destroy(struct roll_call *call)
{
    if (!call)
        return;
    runner_forget(call->nodes_question, SIGKILL);
    runner_forget(call->drains_question, SIGKILL);
    ev_timer_stop(call->loop, &call->pause);
    free(call);
}
