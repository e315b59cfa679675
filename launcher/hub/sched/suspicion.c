/* A run of quick failures may be the node's fault or the lines'. There is no time to find out
 * first, because a bad node takes hundreds of lines a second. So the node is suspected at once and
 * gets no more lines. If the others are still doing well a moment later, it is set aside. If not,
 * it was the lines, and the node needs a longer run to be suspected again.
 *
 * A line of several nodes counts for each, since the rank that fails first need not be on the bad
 * one. Its sound partners are cleared by their next line that succeeds. */
#include "launcher/hub/sched/suspicion.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SUSPICIOUS_RUN = 8, ABSENCE_GROWTH = 4 };

static const double QUICK_SECONDS = 10, SECONDS_TO_JUDGE = 1, FIRST_ABSENCE_SECONDS = 60;

struct track_record {
    bool was_tried, is_set_aside;
    double until;   /* of a suspect: when it is judged, or let back in */
    double absence; /* for the next time that it is set aside */
    uint64_t ended, quick_failures;
    uint64_t run, suspicious_run; /* of quick failures */
};

struct suspicion {
    struct ledger *ledger;
    size_t node_count;
    struct track_record *records;
};

static bool is_in(const struct suspicion *suspicion, size_t node, enum node_state state)
{
    return ledger_node_state(suspicion->ledger, node) == state;
}

struct suspicion *suspicion_create(struct ledger *ledger, size_t node_count)
{
    struct suspicion *suspicion = xcalloc(1, sizeof *suspicion);
    *suspicion =
        (struct suspicion){ledger, node_count, xcalloc(node_count, sizeof *suspicion->records)};
    for (size_t node = 0; node < node_count; node++)
        suspicion->records[node] = (struct track_record){.absence = FIRST_ABSENCE_SECONDS,
                                                         .suspicious_run = SUSPICIOUS_RUN};
    return suspicion;
}

void suspicion_destroy(struct suspicion *suspicion)
{
    if (!suspicion)
        return;
    for (size_t node = 0; node < suspicion->node_count; node++)
        if (is_in(suspicion, node, NODE_IS_SUSPECT))
            ledger_set_node_state(suspicion->ledger, node, NODE_IS_UP);
    free(suspicion->records);
    free(suspicion);
}

static void acquit(struct suspicion *suspicion, size_t node)
{
    struct track_record *record = &suspicion->records[node];
    record->suspicious_run = 2 * MAX(record->run, SUSPICIOUS_RUN);
    ledger_set_node_state(suspicion->ledger, node, NODE_IS_UP);
}

/* Where lines fail everywhere, no node is to blame. */
static void acquit_if_none_is_left(struct suspicion *suspicion)
{
    if (ledger_count_nodes(suspicion->ledger, NODE_IS_UP) > 0)
        return;
    for (size_t node = 0; node < suspicion->node_count; node++)
        if (is_in(suspicion, node, NODE_IS_SUSPECT) && !suspicion->records[node].is_set_aside)
            acquit(suspicion, node);
}

void suspicion_take_start(struct suspicion *suspicion, const struct plan *plan)
{
    for (size_t i = 0; i < plan->node_count; i++)
        suspicion->records[plan->nodes[i].node].was_tried = true;
}

bool suspicion_take_end(struct suspicion *suspicion, const struct plan *plan, bool failed,
                        double seconds, double now)
{
    bool has_new_suspect = false;
    for (size_t i = 0; i < plan->node_count; i++) {
        const size_t node = plan->nodes[i].node;
        struct track_record *record = &suspicion->records[node];
        record->ended++;
        if (!failed || seconds > QUICK_SECONDS) {
            record->run = 0;
            record->suspicious_run = SUSPICIOUS_RUN;
            continue;
        }
        record->quick_failures++;
        if (++record->run < record->suspicious_run || !is_in(suspicion, node, NODE_IS_UP))
            continue;
        ledger_set_node_state(suspicion->ledger, node, NODE_IS_SUSPECT);
        record->is_set_aside = false;
        record->until = now + SECONDS_TO_JUDGE;
        has_new_suspect = true;
    }
    if (has_new_suspect)
        acquit_if_none_is_left(suspicion);
    return has_new_suspect;
}

static bool some_node_does_well(const struct suspicion *suspicion)
{
    for (size_t node = 0; node < suspicion->node_count; node++) {
        const struct track_record *record = &suspicion->records[node];
        const bool seldom_fails = record->run == 0 && record->quick_failures <= record->ended / 4;
        if (is_in(suspicion, node, NODE_IS_UP) && seldom_fails && record->was_tried)
            return true;
    }
    return false;
}

static void set_aside(struct track_record *record, double now, struct node_verdict *verdict)
{
    verdict->seconds_aside = MIN(verdict->seconds_aside, record->absence);
    verdict->failures_in_a_row = MIN(verdict->failures_in_a_row, record->run);
    record->is_set_aside = true;
    record->until = now + record->absence;
    record->absence *= ABSENCE_GROWTH;
}

void suspicion_review(struct suspicion *suspicion, double now, bool is_last,
                      struct node_verdict *verdict)
{
    const bool others_do_well = some_node_does_well(suspicion);
    verdict->seconds_aside = INFINITY;
    verdict->failures_in_a_row = UINT64_MAX;
    for (size_t node = 0; node < suspicion->node_count; node++) {
        struct track_record *record = &suspicion->records[node];
        const bool is_due = now >= record->until || (is_last && !record->is_set_aside);
        if (!is_in(suspicion, node, NODE_IS_SUSPECT) || !is_due)
            continue;
        if (record->is_set_aside) {
            /* Its run goes on, so one more failure is enough. */
            ledger_set_node_state(suspicion->ledger, node, NODE_IS_UP);
        } else if (others_do_well && record->run > 0) {
            set_aside(record, now, verdict);
            hwloc_bitmap_set(verdict->nodes, (unsigned)node);
        } else {
            acquit(suspicion, node);
        }
    }
}

double suspicion_deadline(const struct suspicion *suspicion)
{
    double deadline = INFINITY;
    for (size_t node = 0; node < suspicion->node_count; node++)
        if (is_in(suspicion, node, NODE_IS_SUSPECT))
            deadline = MIN(deadline, suspicion->records[node].until);
    return deadline;
}
