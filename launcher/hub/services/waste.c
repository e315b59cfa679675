/* The nodes report at the same ages, but not in the same instant. So a finding is held for a few
 * seconds, in which the other nodes add their ranks to it. Only memory cannot wait.
 *
 * A step's record keeps each of its notes. The user hears each kind once on a connection, which is
 * once for a whole list. */
#include "launcher/hub/services/waste.h"

#include "common/process.h"
#include "launcher/hub/bulletin.h"
#include "launcher/hub/command.h"
#include "launcher/hub/records.h"
#include "launcher/hub/waste_notes.h"

#include <stdlib.h>

static const double SECONDS_TO_GATHER = 4;

enum waste_kind {
    WASTE_CROWDING = 1 << 0,
    WASTE_IDLE_GPUS = 1 << 1,
    WASTE_IDLE_CORES = 1 << 2,
    WASTE_FULL_MEMORY = 1 << 3,
};

struct waste {
    struct step_usage usage;
    unsigned found;
    double started;
    ev_timer gathered;
};

/* Frees the text, which may be NULL. */
static void tell(struct step *step, enum waste_kind kind, char *text)
{
    struct command *command = step->command;
    struct connection *connection = command->connection;
    if (text && !(step->waste->found & kind)) {
        step->waste->found |= kind;
        strings_add(&command->record.notes, text);
        if (connection && !(connection->waste_told & kind)) {
            connection->waste_told |= kind;
            command_note(command, NOTE_REMARK, "%s", text);
        }
    }
    free(text);
}

/* A shell, a monitor and a step that starts other steps are not there to keep their CPUs busy. */
static bool is_meant_to_work(const struct step *step)
{
    return !step->launch.pty && !step->has_inner_steps && plan_claims_anything(step->plan);
}

static void judge(struct step *step)
{
    const struct step_usage *usage = &step->waste->usage;
    tell(step, WASTE_CROWDING, describe_crowding(&usage->crowding));
    if (usage->idleness.node_count == 0 || !is_meant_to_work(step))
        return;
    tell(step, WASTE_IDLE_GPUS,
         describe_idle_gpus(&usage->idleness, step->plan, step->hub->allocation));
    tell(step, WASTE_IDLE_CORES, describe_idle_cores(&usage->idleness, step->plan));
}

static void on_gathered(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct step *step = timer->data;
    judge(step);
    bulletin_review(step->hub->bulletin);
}

void waste_begin(struct step *step)
{
    if (step_is_spawned(step))
        return;
    step->waste = xcalloc(1, sizeof *step->waste);
    step->waste->started = monotonic_seconds();
    ev_init(&step->waste->gathered, on_gathered);
    step->waste->gathered.data = step;
    tell(step, WASTE_CROWDING, describe_thread_setting(&step->launch, step->plan));
}

void waste_take_usage(struct step_node *node, struct message *message)
{
    struct step *step = node->step;
    const struct step_usage *more = &message->usage;
    records_take_usage(step, more);
    bulletin_review(step->hub->bulletin);
    struct waste *waste = step->waste;
    if (!waste)
        return;
    step_usage_add(&waste->usage, more);
    tell(step, WASTE_FULL_MEMORY, describe_full_memory(more->max_of_job, step->hub->allocation));

    const bool has_finding = more->crowding.ranks.count > 0 || more->idleness.node_count > 0;
    if (has_finding && !ev_is_active(&waste->gathered)) {
        const double until_age = waste->started + CROWDING_AGE - monotonic_seconds();
        ev_timer_set(&waste->gathered, MAX(until_age, 0) + SECONDS_TO_GATHER, 0);
        ev_timer_start(step->hub->loop, &waste->gathered);
    }
}

void waste_end(struct step *step)
{
    if (!step->waste)
        return;
    judge(step);
    ev_timer_stop(step->hub->loop, &step->waste->gathered);
    step_usage_free(&step->waste->usage);
    free(step->waste);
    step->waste = NULL;
}
