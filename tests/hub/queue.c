/* The scheduler and the ledger, as a table of scripts. No process is started.
 *
 * The job has two nodes of four cores. A script's lines are:
 *     a=SETTINGS    step a is submitted; see model.h for the settings
 *     a<b=SETTINGS  by a task of b
 *     a*=SETTINGS   as a line of a list
 *     -a            a ends, or is withdrawn
 *     !2, +2        the second node loses its agent, or gets one
 *     ?2, ~2, _2    it is silent, suspect or drained
 * The outcome has, for each line, the steps that start, (wait) and are !refused. */
#include "launcher/hub/sched/queue.h"
#include "common/buffer.h"
#include "common/memory.h"
#include "tests/placement/model.h"
#include "tests/tap.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define CORE "--ntasks=1 --cpus-per-task=1"
#define HALF "--nodes=1 --ntasks=1 --cpus-per-task=2"
#define NODE "--nodes=1 --ntasks=1"
#define ALL "--nodes=2 --ntasks=2"
#define ON(node) "--nodelist=n" #node " " NODE
/* Eight small steps come and go, one after the other. */
#define PASS "z=" CORE ";-z;"
#define PASS_8_TIMES PASS PASS PASS PASS PASS PASS PASS PASS
#define PASSED_8_TIMES "z||z||z||z||z||z||z||z||"

static const struct {
    const char *claim, *script, *outcome;
} cases[] = {
    {"steps that fit run side by side", "a=" NODE ";b=" NODE, "a|b|"},
    {"one that does not waits for an end", "a=" ALL ";b=" CORE ";-a", "a|(b)|b|"},
    {"one that never could is refused", "a=--nodes=3", "!a|"},
    {"also while others run", "a=" ALL ";b=--nodes=3", "a|!b|"},
    {"the oldest goes first", "a=" ALL ";b=" ALL ";c=" ALL ";-a;-b", "a|(b)|(c)|b|c|"},
    {"whatever the shapes", "a=" ALL ";b=" NODE ";c=" ALL ";d=" NODE ";-a;-b;-d",
     "a|(b)|(c)|(d)|bd||c|"},
    {"one end may start several", "a=" ALL ";b=" HALF ";c=" HALF ";d=" CORE ";-a",
     "a|(b)|(c)|(d)|bcd|"},
    {"a withdrawn step leaves its turn to the next", "a=" ALL ";b=" ALL ";c=" ALL ";-b;-a",
     "a|(b)|(c)||c|"},
    {"a drained node gets no step that can go elsewhere", "_1;a=" NODE ";b=" NODE ";-a",
     "|a|(b)|b|"},
    {"but one that needs it", "_1;a=" ALL ";-a;b=" ON(1), "|a||b|"},
    {"only lines keep off a suspect", "~1;a*=" NODE ";b*=" NODE ";c=" NODE ";-c;+1",
     "|a|(b)|c||b|"},
    {"--overlap neither waits nor holds", "a=" ALL ";b=--overlap " ALL ";-a;c=" ALL, "a|b||c|"},
    {"a small step passes a wide one", "a=" CORE ";b=" ALL ";c=" CORE, "a|(b)|c|"},
    {"but only eight times", "a=" CORE ";b=" ALL ";" PASS_8_TIMES "c=" CORE ";-a;-b",
     "a|(b)|" PASSED_8_TIMES "(c)|b|c|"},
    {"what the wide one does not need stays open",
     "a=--nodelist=n1 " CORE ";b=" ON(1) ";" PASS_8_TIMES "c=--nodelist=n1 " CORE ";d=" ON(2),
     "a|(b)|" PASSED_8_TIMES "(c)|d|"},
    {"its reservation ends with it", "a=" CORE ";b=" ALL ";" PASS_8_TIMES "c=" CORE ";-b",
     "a|(b)|" PASSED_8_TIMES "(c)|c|"},
    {"an inner step may use what its outer one holds", "a=" ALL ";b<a=" ALL, "a|b|"},
    {"but not twice", "a=" ALL ";b<a=" ALL ";c<a=" CORE ";-b", "a|b|(c)|c|"},
    {"nor what another holds", "a=" ON(1) ";b=" ON(2) ";c<a=" ALL ";-b", "a|b|(c)|c|"},
    {"no reservation holds it back, since its outer step waits for it",
     "a=" CORE ";b=" ALL ";" PASS_8_TIMES "c<a=" HALF, "a|(b)|" PASSED_8_TIMES "c|"},
    {"a command goes before the lines of a list", "a*=" ALL ";b*=" ALL ";c=" ALL ";-a;-c",
     "a|(b)|(c)|c|b|"},
    {"and they pass it only once", "a*=" CORE ";b=" ALL ";c*=" CORE ";d*=" CORE ";-a;-c",
     "a|(b)|c|(d)||b|"},
    {"a node without an agent is not used", "!1;a=" NODE ";b=" NODE ";+1", "|a|(b)|b|"},
    {"not even by a step that claims nothing", "!1;a=--overlap " ALL ";+1", "|(a)|a|"},
    {"a step that needs a lost node is refused", "?2;a=" ALL, "|!a|"},
    {"also if it was waiting", "a=" ON(1) ";b=" ALL ";?2", "a|(b)|!b|"},
    {"a node that comes back is used again", "?2;a=" NODE ";b=" NODE ";+2", "|a|(b)|b|"},
    {"a line that avoids a node waits for the other",
     "a=" ON(2) ";b*=avoid=n1 " CORE ";c*=" CORE ";-a", "a|(b)|c|b|"},
    {"but not once that is lost", "a=" ON(2) ";b*=avoid=n1 " CORE ";?2", "a|(b)|b|"},
};

struct model_step {
    struct ticket ticket;
    struct request *request;
    struct plan *plan;
};

struct model_hub {
    struct allocation *job;
    struct ledger *ledger;
    struct queue *queue;
    struct model_step steps['z' - 'a' + 1];
};

static struct model_step *step_named(struct model_hub *hub, char name)
{
    return &hub->steps[name - 'a'];
}

static void submit(struct model_hub *hub, const char *line)
{
    struct model_step *step = step_named(hub, line[0]);
    step->request = must(model_request(strchr(line, '=') + 1, &(struct error){0}));
    step->ticket =
        (struct ticket){.part_count = 1, .parts = &step->request, .yields = line[1] == '*'};
    if (line[1] == '<')
        step->ticket.claim.outer = &step_named(hub, line[2])->ticket.claim;
    queue_add(hub->queue, &step->ticket);
}

static void end(struct model_hub *hub, struct model_step *step)
{
    queue_remove(hub->queue, &step->ticket);
    ledger_release(hub->ledger, &step->ticket.claim);
    if (step->plan)
        queue_reconsider(hub->queue);
    plan_destroy(step->plan);
    request_destroy(step->request);
    *step = (struct model_step){0};
}

static void run_line(struct model_hub *hub, const char *line, struct buffer *outcome)
{
    if (islower(line[0])) {
        submit(hub, line);
    } else if (line[0] == '-') {
        end(hub, step_named(hub, line[1]));
    } else {
        const size_t node = (size_t)(line[1] - '1');
        hub->job->nodes[node].lost = line[0] == '?';
        static const char signs[NODE_STATE_COUNT] = "+~_!?#";
        ledger_set_node_state(
            hub->ledger, node,
            (enum node_state)((char *)memchr(signs, line[0], sizeof signs) - signs));
        queue_reconsider_nodes(hub->queue);
    }

    struct decision decision;
    while (queue_decide(hub->queue, &decision)) {
        struct model_step *step = (struct model_step *)decision.ticket;
        const int name = 'a' + (int)(step - hub->steps);
        step->plan = decision.plan;
        if (decision.status == PLAN_PLACED)
            buffer_printf(outcome, "%c", name);
        else if (decision.status == PLAN_MUST_WAIT)
            buffer_printf(outcome, "(%c)", name);
        else
            buffer_printf(outcome, "!%c", name);
    }
    buffer_printf(outcome, "|");
}

static char *run_script(const char *script)
{
    struct model_hub hub = {.job = model_job((struct shape){1, 1, 1, 4, 1, 0}, 2)};
    hub.ledger = ledger_create(hub.job);
    hub.queue = queue_create(hub.job, hub.ledger);
    struct strings lines = {0};
    strings_split(&lines, script, ";");
    struct buffer outcome = {0};
    for (size_t i = 0; i < lines.count; i++)
        run_line(&hub, lines.items[i], &outcome);

    for (size_t i = LENGTH_OF(hub.steps); i-- > 0;)
        end(&hub, &hub.steps[i]);
    strings_free(&lines);
    queue_destroy(hub.queue);
    ledger_destroy(hub.ledger);
    allocation_destroy(hub.job);
    return buffer_take(&outcome);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        char *outcome = run_script(cases[i].script);
        tap_same_text(outcome, cases[i].outcome, "%s", cases[i].claim);
        free(outcome);
    }
    return tap_done();
}
