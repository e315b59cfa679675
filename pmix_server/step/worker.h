/* A thread for calls that may block, so that the loop never does. It starts with the first job,
 * and does the jobs in the order given. */
#ifndef STEP_WORKER_H
#define STEP_WORKER_H

#include <ev.h>
#include <sys/queue.h>

/* It belongs to the worker from worker_add until `done` is called. */
struct worker_job {
    void (*run)(void *context);  /* on the worker's thread */
    void (*done)(void *context); /* afterwards, on the loop */
    void *context;
    STAILQ_ENTRY(worker_job) entry;
};

struct worker *worker_create(struct ev_loop *loop);
void worker_add(struct worker *worker, struct worker_job *job);

#endif
