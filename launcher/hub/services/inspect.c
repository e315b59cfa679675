#include "launcher/hub/services/inspect.h"

#include "common/hostlist.h"
#include "launcher/hub/failures.h"
#include "launcher/hub/listing.h"

#include <stdlib.h>

static const double MPI_INIT_SECONDS = 60;
/* For nodes to answer. A debugger waits for the tasks to start, however long that takes. */
static const double TIMEOUTS[INSPECTION_KIND_COUNT] = {
    [INSPECT_PHASES] = 10, [INSPECT_RANKS] = 10, [INSPECT_STACKS] = 120};

struct inspect_inquiry {
    LIST_ENTRY(inspect_inquiry) link;
    struct step *step;
    enum inspection_kind kind;
    uint64_t call;          /* 0 until the nodes are asked */
    hwloc_bitmap_t awaited; /* the step's nodes, by their place in it */
    ev_timer timer;

    struct connection *connection; /* NULL for the hub's own inquiry */
    uint32_t id;

    hwloc_bitmap_t missing_ranks; /* the hub's own: those that have not called MPI_Init */
    void (*collected)(struct step *step, struct reports *reports); /* or those of stacks */
    struct reports reports;
};

struct inquiries {
    struct hub *hub;
    LIST_HEAD(, inspect_inquiry) open;
    uint64_t last_call;
};

struct inquiries *inquiries_create(struct hub *hub)
{
    struct inquiries *all = xcalloc(1, sizeof *all);
    all->hub = hub;
    return all;
}

static void destroy(struct inspect_inquiry *inquiry)
{
    ev_timer_stop(inquiry->step->hub->loop, &inquiry->timer);
    LIST_REMOVE(inquiry, link);
    hwloc_bitmap_free(inquiry->awaited);
    hwloc_bitmap_free(inquiry->missing_ranks);
    reports_free(&inquiry->reports);
    free(inquiry);
}

static void report_missing_ranks(const struct inspect_inquiry *inquiry)
{
    const struct step *step = inquiry->step;
    if (hwloc_bitmap_iszero(inquiry->missing_ranks) || exit_policy_is_doomed(step->command->exit))
        return;
    const uint32_t first = (uint32_t)hwloc_bitmap_first(inquiry->missing_ranks);
    char *ranks = describe_ranks(inquiry->missing_ranks);
    char *text = xasprintf("after %.0f s the others still wait for MPI_Init in %s (from %s on); "
                           "pxrun --ranks and --backtrace show what holds them up",
                           MPI_INIT_SECONDS, ranks, step_node_name(step_node_of_rank(step, first)));
    command_complain(step->command, text);
    free(text);
    free(ranks);
}

static void fail_for_silent_nodes(const struct inspect_inquiry *inquiry, struct error *error)
{
    struct strings names = {0};
    for (int i = -1; (i = hwloc_bitmap_next(inquiry->awaited, i)) >= 0;)
        strings_add(&names, step_node_name(&inquiry->step->nodes[i]));
    char *folded = hostlist_fold(&names);
    fail(error, "no answer from %.500s in %.0f s: the node, or pxrun's agent there, is stuck",
         folded, TIMEOUTS[inquiry->kind]);
    free(folded);
    strings_free(&names);
}

static void finish(struct inspect_inquiry *inquiry)
{
    struct error error;
    if (inquiry->collected) {
        inquiry->collected(inquiry->step, &inquiry->reports);
    } else if (!inquiry->connection) {
        report_missing_ranks(inquiry);
    } else if (hwloc_bitmap_iszero(inquiry->awaited)) {
        connection_tell(inquiry->connection, inquiry->id, &(struct message){.type = TELL_FINISHED});
    } else {
        fail_for_silent_nodes(inquiry, &error);
        connection_refuse(inquiry->connection, inquiry->id, &error);
    }
    destroy(inquiry);
}

static void take_report(struct inspect_inquiry *inquiry, const struct step_node *node,
                        struct node_inspection report)
{
    const struct step *step = node->step;
    hwloc_bitmap_clr(inquiry->awaited, (unsigned)(node - step->nodes));
    report.node = step_node_name(node);
    report.step = step_number(step);
    if (inquiry->connection) {
        connection_tell(inquiry->connection, inquiry->id,
                        &(struct message){TELL_INSPECTED, .inspected = report});
        return;
    }
    if (inquiry->collected)
        reports_add(&inquiry->reports, &report);
    for (size_t i = 0; i < report.rank_count; i++)
        if (report.ranks[i].phase == PHASE_BEFORE_INIT && report.ranks[i].state != RANK_ENDED &&
            report.ranks[i].rank < step->plan->task_count)
            hwloc_bitmap_set(inquiry->missing_ranks, report.ranks[i].rank);
}

static void answer_for_ended_node(struct inspect_inquiry *inquiry, const struct step_node *node)
{
    const size_t count = node->layout->task_count;
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    taskmap_ranks_of(&node->step->info.map, (uint32_t)(node - node->step->nodes), ranks);
    struct rank_report *reports = xcalloc(count, sizeof *reports);
    for (size_t i = 0; i < count; i++)
        reports[i] = (struct rank_report){.rank = ranks[i], .state = RANK_ENDED};
    take_report(inquiry, node, (struct node_inspection){.rank_count = count, .ranks = reports});
    free(reports);
    free(ranks);
}

static void ask_nodes(struct inspect_inquiry *inquiry)
{
    struct step *step = inquiry->step;
    inquiry->call = ++step->hub->inquiries->last_call;
    hwloc_bitmap_set_range(inquiry->awaited, 0, (int)step->plan->node_count - 1);
    for (size_t i = 0; i < step->plan->node_count; i++)
        if (step->nodes[i].done)
            answer_for_ended_node(inquiry, &step->nodes[i]);
    step_send(step,
              &(struct message){STEP_INSPECT, inquiry->call, .inspection.kind = inquiry->kind});

    ev_timer_set(&inquiry->timer, TIMEOUTS[inquiry->kind], 0);
    if (TIMEOUTS[inquiry->kind] > 0)
        ev_timer_start(step->hub->loop, &inquiry->timer);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct inspect_inquiry *inquiry = timer->data;
    if (inquiry->call == 0)
        ask_nodes(inquiry);
    else
        finish(inquiry);
}

static struct inspect_inquiry *create(struct step *step, enum inspection_kind kind)
{
    struct inspect_inquiry *inquiry = xcalloc(1, sizeof *inquiry);
    *inquiry = (struct inspect_inquiry){.step = step,
                                        .kind = kind,
                                        .awaited = must(hwloc_bitmap_alloc()),
                                        .missing_ranks = must(hwloc_bitmap_alloc())};
    ev_init(&inquiry->timer, on_timer);
    inquiry->timer.data = inquiry;
    LIST_INSERT_HEAD(&step->hub->inquiries->open, inquiry, link);
    return inquiry;
}

static struct step *find_only_step(const struct hub *hub, struct error *error)
{
    struct step *found = NULL;
    size_t count = 0;
    const struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        if (command->own_step && command->own_step->state == STEP_IS_RUNNING) {
            found = command->own_step;
            count++;
        }
    }
    if (count == 0)
        fail(error, "no step runs; pxrun --steps=all lists those that have ended");
    else if (count > 1)
        fail(error, "%zu steps run; give the number or name of one, as pxrun --steps shows it",
             count);
    return count == 1 ? found : NULL;
}

static struct step *find_step(const struct hub *hub, const struct step_selector *selector,
                              struct error *error)
{
    if (selector->number == 0 && !*selector->name)
        return find_only_step(hub, error);
    struct step *step = NULL;
    size_t count = 0;
    const struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        if (command_is_selected(command, selector)) {
            step = steps_find_number(hub->steps, selector->number);
            step = step ? step : command->own_step;
            count++;
        }
    }
    if (count == 0)
        fail_no_such_step(error, selector);
    else if (count > 1)
        fail(error, "%zu steps are named '%s'; give the number of one, as pxrun --steps shows it",
             count, selector->name);
    else if (step->state != STEP_IS_RUNNING)
        fail(error, "the step has no tasks now; pxrun --steps shows what it waits for");
    else
        return step;
    return NULL;
}

void inquiries_take_request(struct inquiries *all, struct connection *connection, uint32_t id,
                            const struct inspection *inspection)
{
    struct error error;
    struct step *step = find_step(all->hub, &inspection->step, &error);
    if (!step) {
        connection_refuse(connection, id, &error);
        return;
    }
    struct inspect_inquiry *inquiry = create(step, inspection->kind);
    inquiry->connection = connection;
    inquiry->id = id;
    ask_nodes(inquiry);
}

void inquiries_collect_stacks(struct step *step,
                              void (*collected)(struct step *step, struct reports *reports))
{
    struct inspect_inquiry *inquiry = create(step, INSPECT_STACKS);
    inquiry->collected = collected;
    ask_nodes(inquiry);
}

void inquiries_watch_mpi_init(struct step *step)
{
    if (step->plan->task_count == 1)
        return;
    struct inspect_inquiry *inquiry = create(step, INSPECT_PHASES);
    ev_timer_set(&inquiry->timer, MPI_INIT_SECONDS, 0);
    ev_timer_start(step->hub->loop, &inquiry->timer);
}

static bool awaits(const struct inspect_inquiry *inquiry, const struct step_node *node)
{
    return inquiry->step == node->step &&
           hwloc_bitmap_isset(inquiry->awaited, (unsigned)(node - node->step->nodes));
}

void inquiries_take_answer(struct step_node *node, struct message *message)
{
    struct inspect_inquiry *inquiry;
    LIST_FOREACH (inquiry, &node->step->hub->inquiries->open, link)
        if (inquiry->call == message->call && awaits(inquiry, node))
            break;
    if (!inquiry)
        return;
    take_report(inquiry, node, message->inspected);
    if (hwloc_bitmap_iszero(inquiry->awaited))
        finish(inquiry);
}

void inquiries_drop_node(struct inquiries *all, const struct step_node *node)
{
    for (struct inspect_inquiry *next, *inquiry = LIST_FIRST(&all->open); inquiry; inquiry = next) {
        next = LIST_NEXT(inquiry, link);
        if (!awaits(inquiry, node))
            continue;
        answer_for_ended_node(inquiry, node);
        if (hwloc_bitmap_iszero(inquiry->awaited))
            finish(inquiry);
    }
}

void inquiries_drop_step(struct inquiries *all, const struct step *step)
{
    for (struct inspect_inquiry *next, *inquiry = LIST_FIRST(&all->open); inquiry; inquiry = next) {
        next = LIST_NEXT(inquiry, link);
        if (inquiry->step == step)
            finish(inquiry);
    }
}

void inquiries_drop_connection(struct inquiries *all, const struct connection *connection)
{
    for (struct inspect_inquiry *next, *inquiry = LIST_FIRST(&all->open); inquiry; inquiry = next) {
        next = LIST_NEXT(inquiry, link);
        if (inquiry->connection == connection)
            destroy(inquiry);
    }
}
