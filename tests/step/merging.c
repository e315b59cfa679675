/* An agent's merging and the hub's splitting, as a table of scripts. No process is started.
 *
 * The agent has the subtree 0-2, and a step has been launched there with rank N on agent N.
 * A word of a script is a letter and the agent that sends it:
 *     s  started     f  at a fence      e  a clean end     E  a failed end     d  done
 *     n  a note      o  output          u  usage           x  the agent is lost
 * "t" lets the timer run out. The outcome has each message that goes up in brackets, with what the
 * hub makes of it. */
#include "launcher/hub/agents/split.h"
#include "pmix_server/agent/merge.h"
#include "tests/tap.h"

#include <stdlib.h>

enum { STEP = 7, LAST_AGENT = 2 };

static const struct {
    const char *claim, *script, *outcome;
} cases[] = {
    {"nothing goes up until all have started", "s0 s2", ""},
    {"and then in one message", "s0 s2 s1", "[s0 s1 s2]"},
    {"a straggler holds the others up only until the timer", "s0 s2 t s1", "[s0 s2][s1]"},
    {"a whole short step is one message", "e1 d1 e0 d0 e2 d2", "[e0 e1 e2 d0 d1 d2]"},
    {"a failure goes up at once, behind what was held", "e0 E1", "[e0][E1]"},
    {"so does a note", "s0 n1", "[s0][n1]"},
    {"output passes what is held", "s0 o1", "[o1]"},
    {"a fence is one message", "f2 f0 f1", "[f0 f1 f2]"},
    {"two in a row are kept apart", "f0 f0 f1 f2 f1 f2", "[f0 f1 f2 f0][f1 f2]"},
    {"no fence waits for a node that is done", "d1 f0 f2", "[f0 f2 d1]"},
    {"or for one that is lost", "f0 f2 x1", "[f0 f2][x1]"},
    {"the step ends without a lost node", "x2 d0 d1", "[x2][d0 d1]"},
    {"usage is added up, and keeps the least and the most busy rank", "u1 d1 u2 d2 u0 d0",
     "[u(60 us, ranks 0 to 2) d0 d1 d2]"},
    {"usage of a step that runs on leaves with the timer", "u1 u2 t", "[u(50 us, ranks 1 to 2)]"},
    {"what comes after the step's end is passed on", "d0 d1 d2 s1", "[d0 d1 d2][s1]"},
};

static const char letters[MESSAGE_TYPE_LIMIT] = {
    [NODE_STARTED] = 's', [CALL_COLLECTIVE] = 'f', [NODE_ENDS] = 'e',  [NODE_DONE] = 'd',
    [NODE_NOTE] = 'n',    [NODE_OUTPUT] = 'o',     [NODE_USAGE] = 'u', [AGENT_LOST] = 'x'};

static void show_frame(void *outcome, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message)) {
        buffer_printf(outcome, "malformed ");
        return;
    }
    if (message.type == NODE_ENDS) {
        for (size_t i = 0; i < message.ends.count; i++) {
            const struct task_end *end = &message.ends.ends[i];
            buffer_printf(outcome, "%c%u ", end->wait_status ? 'E' : 'e', end->rank);
        }
    } else if (message.type == NODE_USAGE) {
        buffer_printf(outcome, "u(%u us, ranks %u to %u) ",
                      (unsigned)message.usage.cpu_microseconds, message.usage.min_cpu.where,
                      message.usage.max_cpu.where);
    } else {
        buffer_printf(outcome, "%c%u ", letters[message.type], frame->first);
    }
    message_free(&message);
}

static void show_message(void *owner, const struct frame *frame)
{
    struct buffer *outcome = owner;
    buffer_printf(outcome, "[");
    split_frame(frame, show_frame, outcome);
    outcome->data[outcome->length - 1] = ']';
}

static void send_word(struct merge *merge, char letter, uint32_t agent)
{
    struct message message = {.type = NODE_ENDS};
    for (enum message_type type = 0; type < MESSAGE_TYPE_LIMIT; type++)
        if (letters[type] == letter)
            message.type = type;

    struct task_end end = {
        .rank = agent, .wait_status = letter == 'E', .start_failure = "", .cause = ""};
    struct rank_run all = {.step = STEP, .count = ALL_RANKS};
    const struct extreme time = {10 * ((uint64_t)agent + 1), agent};
    if (message.type == NODE_ENDS)
        message.ends = (struct task_ends){1, &end};
    else if (message.type == CALL_COLLECTIVE)
        message.collective = (struct collective_call){.run_count = 1, .runs = &all};
    else if (message.type == NODE_USAGE)
        message.usage = (struct step_usage){
            .cpu_microseconds = time.value, .ranks_done = 1, .min_cpu = time, .max_cpu = time};
    else if (message.type == NODE_NOTE)
        message.text.text = "a note";
    else if (message.type == NODE_OUTPUT)
        message.output = (struct output_chunk){0};
    else if (message.type == AGENT_LOST)
        message.loss = (struct agent_loss){0};

    struct buffer payload = {0};
    message_encode(&message, &payload);
    merge_send(merge, &(struct frame){message.type, STEP, agent, agent, bytes_of(&payload)});
    buffer_free(&payload);
}

static char *run_script(struct ev_loop *loop, const char *script)
{
    struct buffer outcome = {0};
    struct merge *merge = merge_create(loop, 0, LAST_AGENT, show_message, &outcome);
    merge_observe(merge, &(struct frame){.type = STEP_LAUNCH, .id = STEP, .last = LAST_AGENT});
    struct strings words = {0};
    strings_split(&words, script, " ");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (*word == 't')
            ev_run(loop, 0);
        else
            send_word(merge, word[0], (uint32_t)(word[1] - '0'));
    }
    strings_free(&words);
    merge_destroy(merge);
    return buffer_take(&outcome);
}

int main(void)
{
    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        char *outcome = run_script(loop, cases[i].script);
        tap_same_text(outcome, cases[i].outcome, "%s", cases[i].claim);
        free(outcome);
    }
    ev_loop_destroy(loop);
    return tap_done();
}
