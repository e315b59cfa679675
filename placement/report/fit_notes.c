#include "placement/report/fit_notes.h"

#include "placement/report/phrase.h"

#include <inttypes.h>

void note_what_gave_way(const struct effective_options *requested,
                        const struct effective_options *fitted, const struct task_count *count,
                        struct strings *notes)
{
    const struct phrase tasks = counted(count->tasks, "task");
    if (count->cause && count->tasks < count->asked && count->rule != COUNT_AS_MANY_AS_FIT)
        say(notes, "%s gives %s, but there is room for only %zu", count->cause->label,
            counted(count->asked, "task").text, count->tasks);
    if (count->cause && count->tasks > count->asked)
        say(notes, "%s gives way to one task on each of the %zu nodes asked for",
            count->cause->label, count->tasks);
    for (size_t key = 0; key < SETTING_KEY_COUNT; key++) {
        const struct setting_value *value = requested->value[key];
        if (!value || fitted->number[key] == value->number || key == SET_NTASKS_PER_NODE)
            continue;
        if (fitted->value[key])
            say(notes, "%s shrinks to %" PRIu64 ", to leave room for %s", value->label,
                fitted->number[key], tasks.text);
        else
            say(notes, "%s is set aside, to leave room for %s", value->label, tasks.text);
    }
    if (fitted->overcommit && !requested->overcommit)
        say(notes, "there are too few CPUs for %s, so tasks share them", tasks.text);
}

static void note_overruled_ntasks(const struct effective_options *options,
                                  const struct task_count *count, struct strings *notes)
{
    const struct setting_value *ntasks = options->value[SET_NTASKS];
    if (count->rule != COUNT_PER_GPU || !ntasks || ntasks->number == count->tasks)
        return;
    if (source_of(ntasks) == source_of(count->cause))
        say(notes, "%s gives %s; %s may only have been implied by Slurm", count->cause->label,
            counted(count->tasks, "task").text, ntasks->label);
}

static void note_too_few_tasks(const struct node_selection *selection,
                               const struct task_count *count, struct strings *notes)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *ntasks = options->value[SET_NTASKS];
    const size_t product =
        explicit_number(options, SET_NTASKS_PER_NODE) * explicit_number(options, SET_NODES);
    if (is_explicit(ntasks) && count->tasks < product)
        say(notes, "starting %s (%s), not %zu: beside -n, %s is only an upper limit",
            counted(count->tasks, "task").text, ntasks->label, product,
            options->value[SET_NTASKS_PER_NODE]->label);
    else if (selection->share_count < selection->fewest)
        say(notes, "using %s, not %zu, since there %s only %s",
            counted(selection->share_count, "node").text, selection->fewest,
            count->tasks == 1 ? "is" : "are", counted(count->tasks, "task").text);
}

static void note_limit_is_no_count(const struct setting_value *limit,
                                   const struct task_count *count, struct strings *notes)
{
    if (count->rule == COUNT_ONE_A_NODE && is_explicit(limit))
        say(notes, "%s is only an upper limit: give -n for more than one task a node",
            limit->label);
}

/* Where the count follows from the nodes, a node that can take no task changes it. */
static void note_node_left_out(struct node_selection *selection, const struct task_count *count,
                               struct strings *notes)
{
    const bool follows_nodes = count->rule == COUNT_PER_NODE || count->rule == COUNT_ONE_A_NODE;
    if (!follows_nodes || count->factor >= selection->preferred)
        return;
    for (size_t i = 0; i < selection->candidate_count; i++) {
        const size_t node = selection->candidates[i];
        const struct node_capacity *capacity = selection_capacity(selection, node);
        if (capacity->max_tasks > 0)
            continue;
        const struct setting_value *cause = limit_cause(selection->options, capacity->limit);
        const struct phrase reason = cause ? phrase(" under %s", cause->label) : (struct phrase){0};
        say(notes, "using %zu of %s: %s has no room for a task%s", count->factor,
            counted(selection->preferred, "node").text,
            selection->state->allocation->nodes[node].name, reason.text);
        return;
    }
}

/* People who give only a size often mean one task of it. */
static void note_count_from_size(const struct node_selection *selection,
                                 const struct task_count *count, struct strings *notes)
{
    if (count->rule == COUNT_AS_MANY_AS_FIT && count->tasks > selection->share_count)
        say(notes, "starting %s, as many as fit with %s; give -n to choose the number",
            counted(count->tasks, "task").text, count->cause->label);
}

void note_surprising_count(struct node_selection *selection, const struct task_count *count,
                           struct strings *notes)
{
    const struct effective_options *options = selection->options;
    note_count_from_size(selection, count, notes);
    note_overruled_ntasks(options, count, notes);
    note_too_few_tasks(selection, count, notes);
    note_limit_is_no_count(options->value[SET_NTASKS_PER_SOCKET], count, notes);
    note_limit_is_no_count(options->value[SET_NTASKS_PER_CORE], count, notes);
    note_node_left_out(selection, count, notes);
}
