/* What happens to agents once all are ready: they die and are started again, fall silent, or are
 * taken away with their nodes. */
#ifndef HUB_LOSSES_H
#define HUB_LOSSES_H

#include "launcher/hub/agents/agents.h"
#include "launcher/hub/agents/last_words.h"
#include "launcher/hub/agents/links.h"

/* All of these outlive the losses. */
struct loss_setting {
    struct ev_loop *loop;
    const char *job_id; /* NULL where Slurm has no say */
    const struct job_nodes *nodes;
    struct bootstrap *bootstrap;
    struct last_words *words;
    struct links *links;
    const struct agents_handlers *handlers;
    void *owner;
};

struct losses *losses_create(const struct loss_setting *setting);
/* Accepts NULL. */
void losses_destroy(struct losses *losses);
/* The hub has its allocation, and can be told about nodes. */
void losses_start_telling(struct losses *losses);

void losses_take(struct losses *losses, uint32_t agent, struct agent_loss loss);
/* Slurm says that it has taken the node. */
void losses_take_node_failure(struct losses *losses, const char *name);
/* Tells the hub of the deaths that were waiting for srun's last words. */
void losses_release(struct losses *losses);
void losses_ask_for_drains(struct losses *losses);

/* What comes of starting an agent again. `address` is NULL if it has failed. */
void losses_take_answer(struct losses *losses, uint32_t agent, const char *address);
void losses_take_report(struct losses *losses, uint32_t agent);
/* The srun of a whole component has ended. Returns whether agents remain that it did not start. */
bool losses_take_end_of_srun(struct losses *losses, unsigned component);

/* Why every step ends when Slurm cancels the agents' own. */
void describe_cancellation(struct error *error);

#endif
