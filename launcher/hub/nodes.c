#include "launcher/hub/nodes.h"

#include "common/hostlist.h"
#include "common/log.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/hub/sched/line_share.h"
#include "launcher/hub/sched/suspicion.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A switch that fails takes many nodes with it, and the user needs no line for each. */
enum { MOST_OUTAGE_NOTES = 5 };

struct node_watch {
    struct hub *hub;
    struct suspicion *suspicion; /* NULL while there is no list */
    ev_timer judgement;
    double *silent_since; /* by node, on the job's clock; NAN for one that answers. NULL at first */
};

static void take_change(struct hub *hub)
{
    queue_reconsider_nodes(hub->queue);
    hub_review(hub);
}

void nodes_set_state(struct hub *hub, uint32_t node, enum node_state state)
{
    static const char *const names[] = {"up", "suspect", "drained", "restarting", "silent", "lost"};
    const enum node_state before = ledger_node_state(hub->ledger, node);
    if (before == state || before == NODE_IS_LOST)
        return;
    log_debug("node %s is %s", hub->allocation->nodes[node].name, names[state]);
    ledger_set_node_state(hub->ledger, node, state);
    if (before >= NODE_IS_RESTARTING && state < NODE_IS_RESTARTING && hub->nodes->silent_since)
        hub->nodes->silent_since[node] = NAN;
    hub->allocation->nodes[node].lost = state >= NODE_IS_SILENT; /* for placement */
    take_change(hub);
}

void nodes_set_drained(struct hub *hub, uint32_t node, bool is_drained)
{
    const enum node_state state = ledger_node_state(hub->ledger, node);
    if (is_drained ? state < NODE_IS_DRAINED : state == NODE_IS_DRAINED)
        nodes_set_state(hub, node, is_drained ? NODE_IS_DRAINED : NODE_IS_UP);
}

bool nodes_are_all_out(const struct hub *hub)
{
    return ledger_count_nodes(hub->ledger, NODE_IS_SILENT) +
               ledger_count_nodes(hub->ledger, NODE_IS_LOST) ==
           hub->allocation->node_count;
}

void nodes_set_aside_busy(const struct step *step)
{
    for (size_t i = 0; i < step->plan->node_count; i++)
        if (claim_holds_node(&step->ticket.claim, i))
            nodes_set_state(step->hub, step->nodes[i].agent, NODE_IS_SILENT);
}

static bool waits_for_agent(const struct command *command, uint32_t agent)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command) {
        const struct step_node *node =
            step->state == STEP_IS_RUNNING ? step_node_of_agent(step, agent) : NULL;
        if (node && !node->done)
            return true;
    }
    return false;
}

static char *describe_outage(const char *name, struct outage outage, uint32_t limit)
{
    if (outage.kind == OUTAGE_OF_NETWORK)
        return xasprintf("node %s has been out of reach for %u s; the step waits, and fails "
                         "if that lasts %u s (--node-timeout)",
                         name, outage.seconds, limit);
    if (outage.kind == OUTAGE_OF_AGENT)
        return xasprintf("the agent on %s (pxrund) has not answered for %u s, though its node "
                         "does; it may be stopped or short of CPU, and the step waits for it",
                         name, outage.seconds);
    return xasprintf("node %s answers again", name);
}

static void set_silent_since(struct hub *hub, size_t node, double time)
{
    struct node_watch *watch = hub->nodes;
    if (!watch->silent_since) {
        watch->silent_since = xcalloc(hub->allocation->node_count, sizeof *watch->silent_since);
        for (size_t i = 0; i < hub->allocation->node_count; i++)
            watch->silent_since[i] = NAN;
    }
    watch->silent_since[node] = time;
}

double nodes_silence(const struct hub *hub, size_t node)
{
    const double *since = hub->nodes->silent_since;
    return since && !isnan(since[node]) ? job_clock_now(&hub->clock) - since[node] : 0;
}

/* An outage that is noticed only after the lease has run out gets no note: the step fails at once.
 */
static uint32_t lease_of(const struct command *command)
{
    const bool has_lease = plugin_option(&command->own_step->launch, "lease") != NULL;
    return has_lease ? command->submission.policy.lease : UINT32_MAX;
}

void nodes_report_outage(struct hub *hub, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message) ||
        (message.outage.kind == OUTAGE_OF_AGENT && hub->clock.is_suspended))
        return;
    const bool is_over = message.outage.kind == OUTAGE_OVER;
    set_silent_since(hub, frame->first,
                     is_over ? NAN : job_clock_now(&hub->clock) - message.outage.seconds);
    const char *name = hub->allocation->nodes[frame->first].name;
    struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        struct strings *told = &command->silent_nodes;
        const size_t index = strings_find(told, name);
        if (is_over && index < told->count)
            strings_remove(told, index);
        else if (!is_over && index == told->count && told->count < MOST_OUTAGE_NOTES &&
                 waits_for_agent(command, frame->first) &&
                 message.outage.seconds < lease_of(command))
            strings_add(told, name);
        else
            continue;
        char *text = describe_outage(name, message.outage,
                                     MIN(lease_of(command), agents_node_timeout(hub->agents)));
        command_note(command, NOTE_REMARK, "%s", text);
        free(text);
    }
}

/* Nodes that are set aside together, as those of one line are, share a note. */
static void announce(const struct hub *hub, const struct node_verdict *verdict)
{
    struct strings names = {0};
    for (unsigned node = 0; node < hub->allocation->node_count; node++)
        if (hwloc_bitmap_isset(verdict->nodes, node))
            strings_add(&names, hub->allocation->nodes[node].name);
    char *nodes = hostlist_fold(&names);
    char *text = xasprintf("node%s %s %s set aside for %.0f min: %" PRIu64
                           " lines in a row have failed there at once, while other nodes do well",
                           plural(names.count), nodes, names.count == 1 ? "is" : "are",
                           verdict->seconds_aside / 60, verdict->failures_in_a_row);
    for (struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link))
        if (connection->has_list)
            connection_tell(connection, 0,
                            &(struct message){TELL_NOTE, .note = {NOTE_ERROR, text}});
    free(text);
    free(nodes);
    strings_free(&names);
}

static void judge_suspects(struct node_watch *watch, bool is_last)
{
    struct hub *hub = watch->hub;
    const double now = monotonic_seconds();
    struct node_verdict verdict = {.nodes = must(hwloc_bitmap_alloc())};
    suspicion_review(watch->suspicion, now, is_last, &verdict);
    if (!hwloc_bitmap_iszero(verdict.nodes))
        announce(hub, &verdict);
    hwloc_bitmap_free(verdict.nodes);
    take_change(hub);

    const double deadline = suspicion_deadline(watch->suspicion);
    watch->judgement.repeat = isfinite(deadline) ? deadline - now : 0;
    ev_timer_again(hub->loop, &watch->judgement);
}

static void on_judgement_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    judge_suspects(timer->data, false);
}

struct node_watch *nodes_create(struct hub *hub)
{
    struct node_watch *watch = xcalloc(1, sizeof *watch);
    watch->hub = hub;
    ev_init(&watch->judgement, on_judgement_due);
    watch->judgement.data = watch;
    return watch;
}

static bool is_line(const struct step *step)
{
    return step->ticket.yields && step->plan && step->command->connection;
}

void nodes_take_start(const struct step *step)
{
    struct hub *hub = step->hub;
    if (!is_line(step))
        return;
    if (!hub->nodes->suspicion)
        hub->nodes->suspicion = suspicion_create(hub->ledger, hub->allocation->node_count);
    step->command->connection->has_list = true;
    suspicion_take_start(hub->nodes->suspicion, step->plan);
}

void nodes_take_end(const struct step *step, enum step_result result)
{
    struct node_watch *watch = step->hub->nodes;
    if (step->plan && (result == RESULT_FAILED || result == RESULT_LOST))
        agents_ask_for_drains(step->hub->agents);
    if (!is_line(step) || !watch->suspicion || (result != RESULT_OK && result != RESULT_FAILED))
        return;
    const double now = monotonic_seconds();
    const bool has_new_suspect = suspicion_take_end(watch->suspicion, step->plan,
                                                    result != RESULT_OK, now - step->since, now);
    const struct command *first = LIST_FIRST(&step->command->connection->commands);
    const bool is_last = !LIST_NEXT(first, of_connection);
    if (has_new_suspect || (is_last && ledger_count_nodes(step->hub->ledger, NODE_IS_SUSPECT) > 0))
        judge_suspects(watch, is_last);
}

void nodes_drop_connection(struct hub *hub, const struct connection *connection)
{
    if (!connection->has_list)
        return;
    for (const struct connection *other = connections_first(hub->connections); other;
         other = LIST_NEXT(other, link))
        if (other != connection && other->has_list)
            return;
    ev_timer_stop(hub->loop, &hub->nodes->judgement);
    suspicion_destroy(hub->nodes->suspicion);
    hub->nodes->suspicion = NULL;
    take_change(hub);
}

/* Says how the step would be larger if the nodes in that state were in use. NULL if it would not.
 */
static char *describe_shortfall(const struct step *step, enum node_state state)
{
    const struct hub *hub = step->hub;
    const bool ignores_job_size = step->ticket.claim.is_line || line_around(&step->ticket.claim);
    if (ledger_count_nodes(hub->ledger, state) == 0 || ignores_job_size)
        return NULL;
    struct strings names = {0};
    struct allocation with = *hub->allocation;
    with.nodes = xcalloc(with.node_count, sizeof *with.nodes);
    for (size_t i = 0; i < with.node_count; i++) {
        with.nodes[i] = hub->allocation->nodes[i];
        if (ledger_node_state(hub->ledger, i) == state) {
            with.nodes[i].lost = false;
            strings_add(&names, with.nodes[i].name);
        }
    }
    const struct placement_input input = {
        .part_count = step->ticket.part_count, .parts = step->ticket.parts, .allocation = &with};
    const struct plan *plan = step->plan;
    struct plan *whole = NULL;
    char *text = NULL, *folded = hostlist_fold(&names);
    if (plan_create(&input, &whole, &(struct error){0}) == PLAN_PLACED &&
        (whole->task_count > plan->task_count ||
         (whole->node_count > plan->node_count && state == NODE_IS_LOST)))
        text = xasprintf(
            "%zu task%s on %zu node%s instead of %zu on %zu, because the job has lost %.200s",
            plan->task_count, plural(plan->task_count), plan->node_count, plural(plan->node_count),
            whole->task_count, whole->node_count, folded);
    plan_destroy(whole);
    free(folded);
    free(with.nodes);
    strings_free(&names);
    return text;
}

/* The line then fails as lost, and runs again at its full size. */
static bool check_line_is_whole(const struct step *step, struct error *error)
{
    const struct claim *line = line_around(&step->ticket.claim);
    for (size_t i = 0; line && i < line->plan->node_count; i++) {
        const struct node *node = &step->hub->allocation->nodes[line->plan->nodes[i].node];
        if (node->lost)
            return fail(error, "the line around this step has lost %s", node->name);
    }
    return true;
}

bool nodes_check_size(const struct step *step, struct error *error)
{
    if (!check_line_is_whole(step, error))
        return false;
    char *shortfall = describe_shortfall(step, NODE_IS_SILENT);
    if (shortfall) {
        fail(error,
             "it would run %s, which may come back; give the smaller size with -N and -n, or "
             "try again later, if need be after pxrun --stop",
             shortfall);
        free(shortfall);
        return false;
    }
    shortfall = describe_shortfall(step, NODE_IS_LOST);
    if (shortfall) {
        fail(error, "it runs %s; with -N and -n it would be refused", shortfall);
        command_complain(step->command, error->text);
    }
    free(shortfall);
    return true;
}
