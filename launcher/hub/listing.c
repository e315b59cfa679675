#include "launcher/hub/listing.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/hub/failures.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Arguments are bytes, but JSON holds only UTF-8. Frees the text. */
static json_t *json_from_bytes(char *text)
{
    json_t *json = json_string(text);
    if (!json) {
        for (char *next = text; *next; next++)
            *next = isascii(*next) ? *next : '?';
        json = json_string(text);
    }
    free(text);
    return json;
}

static json_t *describe_step(const struct step *step)
{
    const struct launch *launch = &step->submission.launch;
    json_t *command = json_array();
    for (size_t part = 0; part < launch->program_count; part++) {
        if (part > 0)
            json_array_append_new(command, json_string(":"));
        for (char **word = launch->programs[part].argv.items; *word; word++)
            json_array_append_new(command, json_from_bytes(xstrdup(*word)));
    }
    const char *reason =
        step->waiting.reason ? step->waiting.reason : "waiting for the agents to start";
    const bool has_number = step->hub->state == HUB_READY;
    return json_pack(
        "{s:o?, s:s, s:o, s:o?, s:s?, s:I, s:o?, s:o?, s:o}", "step",
        has_number ? json_integer((json_int_t)step_number(step)) : NULL, "state",
        step->plan ? "running" : "waiting", "name",
        json_from_bytes(xstrdup(launch->job_name ? launch->job_name : "")), "tasks",
        step->plan ? json_integer((json_int_t)step->plan->task_count) : NULL, "nodes",
        step->facts.node_list, "seconds", (json_int_t)(monotonic_seconds() - step->since), "inside",
        step->outer ? json_integer((json_int_t)step_number(step->outer)) : NULL, "waits_for",
        step->plan ? NULL : json_from_bytes(xstrdup(reason)), "command", command);
}

json_t *list_steps(const struct hub *hub)
{
    json_t *steps = json_array();
    const struct step *step;
    TAILQ_FOREACH (step, &hub->running, entry)
        json_array_append_new(steps, describe_step(step));
    TAILQ_FOREACH (step, &hub->waiting, entry)
        json_array_append_new(steps, describe_step(step));
    return json_pack("{s:o}", "steps", steps);
}

static void note_ranks(const struct step *step, hwloc_const_bitmap_t ranks, const char *state)
{
    if (hwloc_bitmap_iszero(ranks))
        return;
    char *text = describe_ranks(ranks);
    client_note(step->client, NOTE_ERROR, "step %" PRIu64 ", %s: %s", step_number(step), text,
                state);
    free(text);
}

void list_task_states(struct client *client)
{
    hwloc_bitmap_t running = must(hwloc_bitmap_alloc());
    const struct step *step;
    LIST_FOREACH (step, &client->steps, of_client) {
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
