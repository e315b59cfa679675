/* The scheduler: it takes requests, and returns decisions. It knows nothing of steps, messages or
 * time, so tests/hub/queue.c runs it with no process. */
#ifndef HUB_SCHED_QUEUE_H
#define HUB_SCHED_QUEUE_H

#include "launcher/hub/sched/ledger.h"

/* A step's place in the queue, and then its claim. The owner sets the first eight fields. */
struct ticket {
    struct claim claim; /* first, so that a claim leads to its ticket */
    size_t part_count;
    struct request **parts;
    struct plan *fixed_plan; /* NULL, or the one place that it waits for */
    size_t *node_order;      /* NULL, or the job's nodes in the order in which it sees them */
    hwloc_bitmap_t *gpus;    /* NULL, or for each node those of the job's GPUs that it may see */
    bool explain;
    bool yields; /* one of many from one source: others go first, and it avoids suspect nodes */

    TAILQ_ENTRY(ticket) link;
    struct shape_queue *shape; /* NULL unless it waits */
    uint64_t order;
    bool was_told; /* that it must wait */
};

struct decision {
    struct ticket *ticket;
    enum plan_status status;
    struct plan *plan; /* if it is placed: claimed already, and now the ticket's owner's */
    struct error reason;
    const struct ticket *goes_first; /* it waits for the sake of that one; may be NULL */
};

struct queue *queue_create(const struct allocation *allocation, struct ledger *ledger);
void queue_destroy(struct queue *queue);

void queue_add(struct queue *queue, struct ticket *ticket);
/* Does nothing unless it waits. */
void queue_remove(struct queue *queue, struct ticket *ticket);
/* Something came free, so every waiting ticket is due another try. */
void queue_reconsider(struct queue *queue);
/* The same after the nodes themselves have changed. */
void queue_reconsider_nodes(struct queue *queue);

/* Returns false when there is nothing more to decide. A ticket that is placed or refused has left
 * the queue. One that must wait is reported only the first time. */
bool queue_decide(struct queue *queue, struct decision *decision);

/* Why it waits; NULL if it has not been tried. */
const char *ticket_reason(const struct ticket *ticket);
/* Where it would go if nothing else ran; NULL if nowhere. Good until the queue is next used. */
const struct plan *queue_idle_plan(struct queue *queue, const struct ticket *ticket);
/* Plans outside the queue, and claims nothing. See struct ledger_query for `counts`. */
enum plan_status queue_try(struct queue *queue, const struct ticket *ticket,
                           bool (*counts)(const struct claim *claim, size_t node),
                           struct plan **plan, struct error *error);

#endif
