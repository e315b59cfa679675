/* libpmix holds a request until the rank commits its data, even if the rank has ended without.
 * It cannot be asked whether that is so. A request is therefore failed here once it has stayed
 * unanswered for a while after the task's end. */
#include "pmix_server/step/plugins/pmix/direct_modex.h"

#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <stdlib.h>

static const double CHECK_INTERVAL = 1;

struct modex_request {
    const struct task *task;
    uint64_t call;
    _Atomic bool is_answered;
    bool saw_task_end;
    ev_timer check;
};

static void answer_not_found(struct server *server, uint64_t call)
{
    server_send(server, &(struct message){NODE_FETCHED, .call = call, .fetched.found = false});
}

static void on_check_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct modex_request *fetch = timer->data;
    if (fetch->is_answered) {
        ev_timer_stop(loop, timer);
        free(fetch);
    } else if (fetch->saw_task_end) {
        ev_timer_stop(loop, timer); /* but libpmix still points to the fetch */
        answer_not_found(fetch->task->server, fetch->call);
    } else {
        fetch->saw_task_end = fetch->task->state > TASK_RUNNING;
    }
}

/* On libpmix's thread. The hub passes over a second answer. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libpmix's
static void on_fetched(pmix_status_t status, char *data, size_t size, void *context)
{
    struct modex_request *fetch = context;
    const struct fetched_data fetched = {.found = status == PMIX_SUCCESS, .data = {data, size}};
    calls_post(hosted->calls, &(struct message){NODE_FETCHED, fetch->call, .fetched = fetched});
    fetch->is_answered = true;
}

void direct_modex_serve(struct server *server, uint64_t call, uint32_t rank)
{
    const struct task *task = server_task(server, rank);
    /* The rank may not have called yet, so nothing is known of its version. */
    struct error error;
    if (!task || !server->launch.offer_mpi || !libpmix_start(server, false, &error)) {
        answer_not_found(server, call);
        return;
    }

    struct modex_request *fetch = xcalloc(1, sizeof *fetch);
    *fetch = (struct modex_request){.task = task, .call = call};
    ev_timer_init(&fetch->check, on_check_due, CHECK_INTERVAL, CHECK_INTERVAL);
    fetch->check.data = fetch;
    ev_timer_start(server->loop, &fetch->check);
    const pmix_proc_t proc = namespace_proc(server, server->info.id, rank);
    const pmix_status_t status = PMIx_server_dmodex_request(&proc, on_fetched, fetch);
    if (status != PMIX_SUCCESS)
        on_fetched(status, NULL, 0, fetch);
}
