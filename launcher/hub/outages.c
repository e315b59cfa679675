#include "launcher/hub/outages.h"

#include "launcher/hub/agents/agents.h"
#include "launcher/hub/command.h"

#include <stdlib.h>
#include <string.h>

/* A switch that fails takes many nodes with it, and the user needs no line for each. */
enum { MOST_NOTES = 5 };

static bool waits_for_agents(const struct command *command, uint32_t first, uint32_t last)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command) {
        for (size_t i = 0; step->state == STEP_IS_RUNNING && i < step->plan->node_count; i++) {
            const struct step_node *node = &step->nodes[i];
            if (!node->done && first <= node->agent && node->agent <= last)
                return true;
        }
    }
    return false;
}

/* A command's notes hold the name of each node that it has been told is out. */
static bool find_mark(const struct command *command, const char *name, size_t *index)
{
    for (*index = 0; *index < command->notes.count; ++*index)
        if (strcmp(command->notes.items[*index], name) == 0)
            return true;
    return false;
}

static size_t count_marks(const struct command *command)
{
    size_t count = 0;
    for (size_t i = 0; i < command->notes.count; i++)
        count += !strchr(command->notes.items[i], ' ');
    return count;
}

static char *describe(const struct hub *hub, const char *name, struct outage outage)
{
    if (outage.kind == OUTAGE_OF_NETWORK)
        return xasprintf("node %s has been out of reach for %u s; the step waits, and fails "
                         "if that lasts %u s (--node-timeout)",
                         name, outage.seconds, agents_node_timeout(hub->agents));
    if (outage.kind == OUTAGE_OF_AGENT)
        return xasprintf("the agent on %s (pxrund) has not answered for %u s, though its node "
                         "does; it may be stopped or short of CPU, and the step waits for it",
                         name, outage.seconds);
    return xasprintf("node %s answers again", name);
}

void outages_report(struct hub *hub, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return;
    if (message.outage.kind == OUTAGE_OF_AGENT && hub->clock.is_suspended)
        return;
    const bool is_over = message.outage.kind == OUTAGE_OVER;
    const char *name = hub->allocation->nodes[frame->first].name;
    char *text = describe(hub, name, message.outage);
    struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        size_t mark;
        const bool was_told = find_mark(command, name, &mark);
        if (is_over && was_told)
            strings_remove(&command->notes, mark);
        else if (!is_over && !was_told && count_marks(command) < MOST_NOTES &&
                 waits_for_agents(command, frame->first, frame->last))
            strings_add(&command->notes, name);
        else
            continue;
        command_note(command, NOTE_REMARK, "%s", text);
    }
    free(text);
}
