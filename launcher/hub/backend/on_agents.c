/* The back end that runs a step on pxrun's agents. */
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/backend/backend.h"

static bool continues_run(const struct step_node *previous, const struct step_node *node)
{
    return node->layout == previous->layout && node->agent == previous->agent + 1;
}

static void send_layouts(struct step *step)
{
    const struct step_node *nodes = step->nodes;
    const size_t count = step->plan->node_count;
    size_t first = 0;
    while (first < count) {
        size_t last = first;
        while (last + 1 < count && continues_run(&nodes[last], &nodes[last + 1]))
            last++;
        const struct node_layout layout = {nodes[first].agent, (uint32_t)first,
                                           *nodes[first].layout};
        struct buffer payload = {0};
        message_encode(&(struct message){STEP_LAYOUT, .layout = layout}, &payload);
        agents_send(step->hub->agents,
                    &(struct frame){STEP_LAYOUT, step->info.id, nodes[first].agent,
                                    nodes[last].agent, bytes_of(&payload)});
        buffer_free(&payload);
        first = last + 1;
    }
}

static void launch(struct step *step)
{
    step_send(step, &(struct message){STEP_LAUNCH, .launch = {step->launch, step->info}});
    send_layouts(step);
}

static void send_signal(struct step *step, const struct signal_order *order)
{
    step_send(step, &(struct message){STEP_SIGNAL, .signal = *order});
}

/* Step servers of MPI ranks stay to answer for their data, until nobody can ask any more. */
static void end(struct step *step)
{
    if (step->exit.joined_mpi)
        step_send(step, &(struct message){.type = STEP_RELEASE});
}

const struct backend agents_backend = {
    .name = "agents", .launch = launch, .signal = send_signal, .end = end};
