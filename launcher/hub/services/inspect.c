#include "launcher/hub/services/inspect.h"

#include "common/hostlist.h"
#include "launcher/hub/failures.h"
#include "launcher/hub/listing.h"

#include <stdlib.h>

static const double MPI_INIT_SECONDS = 60;
/* For nodes to answer. A debugger waits for the tasks to start, however long that takes. */
static const double TIMEOUTS[INSPECTION_KIND_COUNT] = {
    [INSPECT_PHASES] = 10, [INSPECT_RANKS] = 10, [INSPECT_STACKS] = 120};

/* One question for several steps, each of which has an inquiry. */
struct survey {
    struct hub *hub;
    enum inspection_kind kind;
    size_t open_count;
    struct strings silent_nodes;

    struct connection *connection; /* NULL for the hub's own */
    uint32_t id;

    struct command *command; /* the hub's own is of that one's stacks */
    void (*collected)(struct command *command, struct reports *reports);
    struct reports reports;
};

struct inspect_inquiry {
    LIST_ENTRY(inspect_inquiry) link;
    struct step *step;
    enum inspection_kind kind;
    uint64_t call;          /* 0 until the nodes are asked */
    hwloc_bitmap_t awaited; /* the step's nodes, by their place in it */
    ev_timer timer;

    struct survey *survey;                            /* NULL if it is after these: */
    hwloc_bitmap_t missing_ranks;                     /* those that have not called MPI_Init */
    hwloc_bitmap_t waiting_ranks[MPI_PROTOCOL_COUNT]; /* and those that are in a fence */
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
    for (size_t i = 0; i < MPI_PROTOCOL_COUNT; i++)
        hwloc_bitmap_free(inquiry->waiting_ranks[i]);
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

static void report_mixed_protocols(const struct inspect_inquiry *inquiry)
{
    const hwloc_bitmap_t *waiting = inquiry->waiting_ranks;
    if (hwloc_bitmap_iszero(waiting[MPI_BY_PMIX]) || hwloc_bitmap_iszero(waiting[MPI_BY_PMI]) ||
        exit_policy_is_doomed(inquiry->step->command->exit))
        return;
    char *of_pmix = describe_ranks(waiting[MPI_BY_PMIX]);
    char *of_pmi = describe_ranks(waiting[MPI_BY_PMI]);
    char *text =
        xasprintf("after %.0f s MPI still waits, through PMIx in %s and through PMI in %s, "
                  "and the two cannot meet; build all programs with the same MPI library",
                  MPI_INIT_SECONDS, of_pmix, of_pmi);
    command_complain(inquiry->step->command, text);
    free(text);
    free(of_pmi);
    free(of_pmix);
}

static void refuse_for_silent_nodes(const struct survey *survey)
{
    char *folded = hostlist_fold(&survey->silent_nodes);
    struct error error;
    fail(&error, "no answer from %.500s in %.0f s: the node, or pxrun's agent there, is stuck",
         folded, TIMEOUTS[survey->kind]);
    connection_refuse(survey->connection, survey->id, &error);
    free(folded);
}

static void conclude(struct survey *survey)
{
    if (survey->collected)
        survey->collected(survey->command, &survey->reports);
    else if (survey->connection && survey->silent_nodes.count > 0)
        refuse_for_silent_nodes(survey);
    else if (survey->connection)
        connection_tell(survey->connection, survey->id, &(struct message){.type = TELL_FINISHED});
    strings_free(&survey->silent_nodes);
    reports_free(&survey->reports);
    free(survey);
}

static void finish(struct inspect_inquiry *inquiry)
{
    struct survey *survey = inquiry->survey;
    if (!survey) {
        report_missing_ranks(inquiry);
        report_mixed_protocols(inquiry);
    }
    for (int i = -1; survey && (i = hwloc_bitmap_next(inquiry->awaited, i)) >= 0;) {
        const char *name = step_node_name(&inquiry->step->nodes[i]);
        if (strings_find(&survey->silent_nodes, name) == survey->silent_nodes.count)
            strings_add(&survey->silent_nodes, name);
    }
    destroy(inquiry);
    if (survey && --survey->open_count == 0)
        conclude(survey);
}

static void take_report(struct inspect_inquiry *inquiry, const struct step_node *node,
                        struct node_inspection report)
{
    const struct step *step = node->step;
    hwloc_bitmap_clr(inquiry->awaited, (unsigned)(node - step->nodes));
    report.node = step_node_name(node);
    report.step = step_number(step);
    report.line = step->command->submission.policy.line_number;
    report.is_spawned = step_is_spawned(step);
    struct survey *survey = inquiry->survey;
    if (survey && survey->connection)
        connection_tell(survey->connection, survey->id,
                        &(struct message){TELL_INSPECTED, .inspected = report});
    else if (survey)
        reports_add(&survey->reports, &report);
    for (size_t i = 0; !survey && i < report.rank_count; i++) {
        const struct rank_report *rank = &report.ranks[i];
        if (rank->state == RANK_ENDED || rank->rank >= step->plan->task_count)
            continue;
        if (rank->phase == PHASE_BEFORE_INIT)
            hwloc_bitmap_set(inquiry->missing_ranks, rank->rank);
        else if (rank->phase == PHASE_IN_FENCE)
            hwloc_bitmap_set(inquiry->waiting_ranks[rank->protocol], rank->rank);
    }
}

static void answer_for_ended_node(struct inspect_inquiry *inquiry, const struct step_node *node)
{
    const size_t count = node->layout->task_count;
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    taskmap_ranks_of(&node->step->info.map, (uint32_t)(node - node->step->nodes), ranks);
    struct rank_report *reports = xcalloc(count, sizeof *reports);
    for (size_t i = 0; i < count; i++)
        reports[i] = (struct rank_report){.rank = ranks[i], .state = RANK_ENDED, .text = ""};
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
    for (size_t i = 0; i < MPI_PROTOCOL_COUNT; i++)
        inquiry->waiting_ranks[i] = must(hwloc_bitmap_alloc());
    ev_init(&inquiry->timer, on_timer);
    inquiry->timer.data = inquiry;
    LIST_INSERT_HEAD(&step->hub->inquiries->open, inquiry, link);
    return inquiry;
}

static void ask_step(struct survey *survey, struct step *step)
{
    if (step->state != STEP_IS_RUNNING)
        return;
    struct inspect_inquiry *inquiry = create(step, survey->kind);
    inquiry->survey = survey;
    survey->open_count++;
    ask_nodes(inquiry);
}

static void ask_command(struct survey *survey, const struct command *command)
{
    struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        ask_step(survey, step);
}

static bool has_tasks(const struct command *command)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        if (step->state == STEP_IS_RUNNING)
            return true;
    return false;
}

/* The connection of the list that the command is a line of, or NULL. */
static const struct connection *list_of(const struct command *command)
{
    return command->submission.policy.in_list ? command->connection : NULL;
}

static bool is_meant(const struct command *command, const struct step_selector *selector)
{
    if (selector->number == 0 && !*selector->name)
        return has_tasks(command);
    return command_is_selected(command, selector) ||
           (list_of(command) && list_has_name(list_of(command), selector->name));
}

/* The selector must mean one command, or lines of one list. */
static bool check_selector(const struct hub *hub, const struct step_selector *selector,
                           struct error *error)
{
    const bool is_empty = selector->number == 0 && !*selector->name;
    const struct command *command, *first = NULL;
    size_t count = 0;
    TAILQ_FOREACH (command, &hub->commands, link) {
        if (!is_meant(command, selector))
            continue;
        count += !first || !list_of(first) || list_of(first) != list_of(command);
        first = first ? first : command;
    }
    if (count == 0 && is_empty)
        return fail(error, "no step runs; pxrun --steps=all lists those that have ended");
    if (count == 0)
        return fail_no_such_step(error, selector);
    if (count > 1 && is_empty)
        return fail(error,
                    "%zu steps run; give the number or name of one, as pxrun --steps shows it",
                    count);
    return count == 1 ||
           fail(error,
                "%zu steps are named '%s'; give the number of one, as pxrun --steps shows it",
                count, selector->name);
}

/* A debugger's table has the ranks of one step, and spawned children can be named by themselves. */
static void ask_selected(struct survey *survey, const struct step_selector *selector)
{
    struct step *step = steps_find_number(survey->hub->steps, selector->number);
    if (step && (step_is_spawned(step) || survey->kind == INSPECT_PIDS)) {
        ask_step(survey, step);
        return;
    }
    const struct command *command;
    TAILQ_FOREACH (command, &survey->hub->commands, link)
        if (is_meant(command, selector))
            ask_command(survey, command);
}

void inquiries_take_request(struct inquiries *all, struct connection *connection, uint32_t id,
                            const struct inspection *inspection)
{
    struct survey *survey = xcalloc(1, sizeof *survey);
    *survey = (struct survey){
        .hub = all->hub, .kind = inspection->kind, .connection = connection, .id = id};
    struct error error;
    if (check_selector(all->hub, &inspection->step, &error)) {
        ask_selected(survey, &inspection->step);
        if (survey->open_count > 0)
            return;
        fail(&error, "the step has no tasks now; pxrun --steps shows what it waits for");
    }
    connection_refuse(connection, id, &error);
    free(survey);
}

void inquiries_collect_stacks(struct command *command,
                              void (*collected)(struct command *command, struct reports *reports))
{
    struct survey *survey = xcalloc(1, sizeof *survey);
    *survey = (struct survey){
        .hub = command->hub, .kind = INSPECT_STACKS, .command = command, .collected = collected};
    ask_command(survey, command);
    if (survey->open_count == 0)
        free(survey);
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
        struct survey *survey = inquiry->survey;
        if (!survey || survey->connection != connection)
            continue;
        if (survey->open_count == 1)
            survey->connection = NULL; /* nobody hears the conclusion */
        finish(inquiry);
    }
}
