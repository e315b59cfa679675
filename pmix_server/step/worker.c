#include "pmix_server/step/worker.h"

#include "common/memory.h"

#include <pthread.h>
#include <stdbool.h>

STAILQ_HEAD(job_list, worker_job);

struct worker {
    struct ev_loop *loop;
    ev_async wake;
    bool has_thread;
    pthread_mutex_t lock; /* guards both lists */
    pthread_cond_t added;
    struct job_list waiting, finished;
};

static void run_job(struct worker *worker, struct worker_job *job)
{
    job->run(job->context);
    pthread_mutex_lock(&worker->lock);
    STAILQ_INSERT_TAIL(&worker->finished, job, entry);
    pthread_mutex_unlock(&worker->lock);
    ev_async_send(worker->loop, &worker->wake);
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        while (STAILQ_EMPTY(&worker->waiting))
            pthread_cond_wait(&worker->added, &worker->lock);
        struct worker_job *job = STAILQ_FIRST(&worker->waiting);
        STAILQ_REMOVE_HEAD(&worker->waiting, entry);
        pthread_mutex_unlock(&worker->lock);
        run_job(worker, job);
    }
    return NULL;
}

static void on_wake(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop, (void)events;
    struct worker *worker = watcher->data;
    pthread_mutex_lock(&worker->lock);
    struct worker_job *first = STAILQ_FIRST(&worker->finished);
    STAILQ_INIT(&worker->finished);
    pthread_mutex_unlock(&worker->lock);
    for (struct worker_job *next, *job = first; job; job = next) {
        next = STAILQ_NEXT(job, entry);
        job->done(job->context);
    }
}

struct worker *worker_create(struct ev_loop *loop)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->loop = loop;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->added, NULL);
    STAILQ_INIT(&worker->waiting);
    STAILQ_INIT(&worker->finished);
    ev_async_init(&worker->wake, on_wake);
    worker->wake.data = worker;
    ev_async_start(loop, &worker->wake);
    return worker;
}

void worker_add(struct worker *worker, struct worker_job *job)
{
    pthread_t thread;
    if (!worker->has_thread)
        worker->has_thread = pthread_create(&thread, NULL, work, worker) == 0;
    /* At the limit on processes, it is better to risk blocking than to lose output. */
    if (!worker->has_thread) {
        run_job(worker, job);
        return;
    }
    pthread_mutex_lock(&worker->lock);
    STAILQ_INSERT_TAIL(&worker->waiting, job, entry);
    pthread_cond_signal(&worker->added);
    pthread_mutex_unlock(&worker->lock);
}
