#include "launcher/hub/listing.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/hub/failures.h"
#include "launcher/records/file.h"
#include "launcher/records/progress.h"
#include "launcher/records/step_record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void describe_command_line(const struct launch *launch, struct strings *words)
{
    for (size_t part = 0; part < launch->program_count; part++) {
        if (part > 0)
            strings_add(words, ":");
        strings_add_all(words, launch->programs[part].argv.items);
    }
}

static json_t *number_of(const struct step *step)
{
    if (!step || step->hub->state != HUB_READY)
        return json_null();
    return json_integer((json_int_t)step_number(step));
}

static void describe_step(const struct step *step, json_t *json)
{
    const char *name = step->launch.job_name ? step->launch.job_name : "";
    char *reason = step->state <= STEP_IS_WAITING ? describe_wait(step) : NULL;
    const struct command *command = step->command;
    if (step == command->own_step && command->record.backend) {
        step_record_to_json(&command->record, json);
        step_record_add_usage(&command->record, json);
    }
    json_object_set_new(json, "step", number_of(step));
    json_object_set_new(json, "state", json_string(step->plan ? "running" : "waiting"));
    json_object_set_new(json, "name", json_from_bytes(name));
    json_object_set_new(
        json, "tasks", step->plan ? json_integer((json_int_t)step->plan->task_count) : json_null());
    json_object_set_new(json, "nodes",
                        step->plan ? json_string(step->info.node_list) : json_null());
    json_object_set_new(json, "seconds",
                        json_integer((json_int_t)(monotonic_seconds() - step->since)));
    json_object_set_new(json, "inside", number_of(step_outer(step)));
    json_object_set_new(json, "spawned", json_boolean(step_is_spawned(step)));
    json_object_set_new(json, "waits_for", reason ? json_from_bytes(reason) : json_null());
    json_object_set_new(json, "label", json_from_bytes(step->command->submission.label));
    struct strings words = {0};
    describe_command_line(&step->launch, &words);
    json_object_set_new(json, "command", json_from_words(&words));
    strings_free(&words);
    free(reason);
}

json_t *list_steps(const struct hub *hub)
{
    json_t *running = json_array(), *waiting = json_array();
    for (const struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link))
        if (connection->list.name)
            json_array_append_new(running, progress_to_row(&connection->list));

    for (const struct step *step = steps_first(hub->steps); step; step = TAILQ_NEXT(step, link)) {
        const struct command *command = step->command;
        if (step->state == STEP_IS_OVER ||
            (command->submission.policy.in_list && command->connection))
            continue;
        json_t *json = json_object();
        describe_step(step, json);
        json_array_append_new(step->plan ? running : waiting, json);
    }
    json_array_extend(running, waiting);
    json_decref(waiting);
    return running;
}

static void note_ranks(const struct step *step, hwloc_const_bitmap_t ranks, const char *state)
{
    if (hwloc_bitmap_iszero(ranks))
        return;
    char *text = describe_ranks(ranks);
    command_note(step->command, NOTE_ERROR, "step %" PRIu64 ", %s: %s", step_number(step), text,
                 state);
    free(text);
}

void list_task_states(const struct command *command)
{
    hwloc_bitmap_t running = must(hwloc_bitmap_alloc());
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command) {
        if (step->state != STEP_IS_RUNNING)
            continue;
        hwloc_bitmap_zero(running);
        hwloc_bitmap_set_range(running, 0, (int)step->plan->task_count - 1);
        hwloc_bitmap_andnot(running, running, step->ended_ranks);
        note_ranks(step, running, "running");
        note_ranks(step, step->ended_ranks, "exited");
    }
    hwloc_bitmap_free(running);
}

bool command_is_selected(const struct command *command, const struct step_selector *selector)
{
    if (!command->own_step)
        return false;
    const struct step *step = steps_find_number(command->hub->steps, selector->number);
    if (step)
        return step->command == command;
    return *selector->name && strcmp(command->submission.label, selector->name) == 0;
}

bool list_has_name(const struct connection *connection, const char *name)
{
    return connection->list.name && strcmp(connection->list.name, name) == 0;
}

bool fail_no_such_step(struct error *error, const struct step_selector *selector)
{
    if (selector->number == 0)
        return fail(error, "no step is named '%s'; pxrun --steps lists them", selector->name);
    return fail(error, "there is no step %" PRIu64 "; pxrun --steps lists them", selector->number);
}
