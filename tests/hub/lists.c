/* The scheduler under long lists, in simulated time. As the client does, the test keeps a window of
 * lines submitted, and adds one whenever one starts. */
#include "common/memory.h"
#include "launcher/hub/sched/queue.h"
#include "placement/report/phrase.h"
#include "tests/placement/model.h"
#include "tests/tap.h"

#include <stdlib.h>

enum { WINDOW = 64, NODES = 4, CORES = 32 };

struct line {
    struct ticket ticket;
    struct request *request;
    struct plan *plan;
    unsigned cores;
    double duration, submitted, started;
    struct line *next_running;
};

struct simulation {
    struct allocation *job;
    struct ledger *ledger;
    struct queue *queue;
    double now, busy; /* the latter in core-seconds */
    size_t waiting;
    struct line *running; /* the first to end comes first */
};

static void submit(struct simulation *simulation, struct line *line, const char *settings,
                   bool is_in_list)
{
    line->request = must(model_request(settings, &(struct error){0}));
    line->ticket = (struct ticket){.part_count = 1, .parts = &line->request, .yields = is_in_list};
    line->submitted = simulation->now;
    queue_add(simulation->queue, &line->ticket);
    simulation->waiting++;
}

static double end_of(const struct line *line)
{
    return line->started + line->duration;
}

static void start_what_fits(struct simulation *simulation)
{
    struct decision decision;
    while (queue_decide(simulation->queue, &decision)) {
        if (decision.status == PLAN_REFUSED)
            abort();
        if (decision.status != PLAN_PLACED)
            continue;
        struct line *line = (struct line *)decision.ticket;
        line->plan = decision.plan;
        line->started = simulation->now;
        simulation->waiting--;
        struct line **place = &simulation->running;
        while (*place && end_of(*place) <= end_of(line))
            place = &(*place)->next_running;
        line->next_running = *place;
        *place = line;
    }
}

static void end_next(struct simulation *simulation)
{
    struct line *line = simulation->running;
    simulation->running = line->next_running;
    simulation->now = end_of(line);
    simulation->busy += line->cores * line->duration;
    ledger_release(simulation->ledger, &line->ticket.claim);
    queue_reconsider(simulation->queue);
    plan_destroy(line->plan);
    request_destroy(line->request);
}

/* A command that is no line of the list. */
struct other_command {
    size_t before_line;
    const char *settings; /* NULL ends them */
    struct line line;
};

struct outcome {
    double busy_share, longest_wait;
};

static struct phrase settings_for(unsigned cores)
{
    const unsigned nodes = (cores + CORES - 1) / CORES;
    return phrase("--nodes=%u --ntasks=%u --cpus-per-task=%u", nodes, nodes, cores / nodes);
}

/* Lines take from 0.5 to 1.5 s. */
static struct outcome run_list(size_t count, unsigned (*cores_of)(size_t line),
                               struct other_command *others)
{
    struct simulation simulation = {.job =
                                        model_job((struct shape){2, 1, 1, CORES / 2, 1, 0}, NODES)};
    simulation.ledger = ledger_create(simulation.job);
    simulation.queue = queue_create(simulation.job, simulation.ledger);
    struct line *lines = xcalloc(count, sizeof *lines);
    unsigned short seed[3] = {1, 2, 3};
    size_t next = 0;
    while (next < count || simulation.running) {
        if (others && others->settings && others->before_line == next) {
            submit(&simulation, &others->line, others->settings, false);
            others++;
        } else if (next < count && simulation.waiting < WINDOW) {
            lines[next] = (struct line){.cores = cores_of(next), .duration = 0.5 + erand48(seed)};
            submit(&simulation, &lines[next], settings_for(lines[next].cores).text, true);
            next++;
        } else {
            end_next(&simulation);
        }
        start_what_fits(&simulation);
    }
    if (simulation.waiting > 0)
        abort();

    struct outcome outcome = {.busy_share = simulation.busy / simulation.now / (NODES * CORES)};
    for (size_t i = 0; i < count; i++)
        outcome.longest_wait = MAX(outcome.longest_wait, lines[i].started - lines[i].submitted);
    free(lines);
    queue_destroy(simulation.queue);
    ledger_destroy(simulation.ledger);
    allocation_destroy(simulation.job);
    return outcome;
}

static unsigned one_core(size_t line)
{
    (void)line;
    return 1;
}

static unsigned up_to_8_cores(size_t line)
{
    return 1 + (unsigned)(line * 5 % 8);
}

/* 1 to 32 cores, and 34 to 48 on two nodes. No two of over 16 cores share a node, so no schedule
 * could keep more than 84% of the job busy. */
static unsigned forty_sizes(size_t line)
{
    const unsigned size = 1 + (unsigned)(line * 17 % 40);
    return size <= CORES ? size : 2 * size - CORES;
}

static unsigned a_node_now_and_then(size_t line)
{
    return line % 500 == 250 ? CORES : 1;
}

static unsigned the_job_now_and_then(size_t line)
{
    return line % 1000 == 500 ? NODES * CORES : 1;
}

static void try_list(const char *title, size_t count, unsigned (*cores_of)(size_t line),
                     unsigned least_percent, unsigned longest_wait)
{
    const struct outcome outcome = run_list(count, cores_of, NULL);
    tap_note("%.1f%% busy, and the longest wait was %.1f s", 100 * outcome.busy_share,
             outcome.longest_wait);
    tap_ok(100 * outcome.busy_share >= least_percent, "%s keep %u%% of the job busy", title,
           least_percent);
    tap_ok(outcome.longest_wait <= longest_wait, "and none waits over %u s", longest_wait);
}

static double wait_of(const struct other_command *command)
{
    return command->line.started - command->line.submitted;
}

static void try_other_commands(void)
{
    struct other_command others[] = {
        {500, "--ntasks=1 --cpus-per-task=1", {.duration = 1}},
        {1000, "--ntasks=1 --cpus-per-task=16", {.duration = 1}},
        {1500, "--nodes=4", {.duration = 1}},
        {0},
    };
    run_list(2000, one_core, others);
    tap_ok(wait_of(&others[0]) < 0.1, "a small command gets the next free core");
    tap_ok(wait_of(&others[1]) < 2, "a larger one waits for one generation of lines");
    tap_ok(wait_of(&others[2]) < 2, "and so does one that needs the whole job");
}

/* The first node is where a wide step would go in an idle job. */
static void try_beside_a_server(void)
{
    struct other_command others[] = {
        {0, "--nodelist=n1 --ntasks=1 --cpus-per-task=1", {.duration = 1000}},
        {500, "--nodes=1 --ntasks=1", {.duration = 1}},
        {0},
    };
    const struct outcome outcome = run_list(2000, a_node_now_and_then, others);
    tap_note("the command waited %.1f s, and a line at most %.1f s", wait_of(&others[1]),
             outcome.longest_wait);
    tap_ok(wait_of(&others[1]) < 8 && outcome.longest_wait < 8,
           "nothing waits for a node that another step holds for good");
}

int main(void)
{
    try_list("lines of one core", 4000, one_core, 97, 2);
    try_list("lines of 1 to 8 cores", 1000, up_to_8_cores, 93, 20);
    try_list("lines of 40 sizes", 320, forty_sizes, 75, 30);
    try_list("small lines with some of a node", 4000, a_node_now_and_then, 88, 4);
    try_list("small lines with some of the whole job", 4000, the_job_now_and_then, 85, 4);
    try_other_commands();
    try_beside_a_server();
    return tap_done();
}
