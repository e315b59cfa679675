#include "pmix_server/step/plugins/pmix/job_control.h"

#include "common/memory.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/process_sets.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <signal.h>
#include <stdlib.h>

/* One request, with a call to the hub for each of its targets. */
struct control_request {
    pmix_info_cbfunc_t done;
    void *data;
    size_t answers_left;
    pmix_status_t status;
};

static void on_target_answered(void *context, const struct reply *reply)
{
    struct control_request *request = *(struct control_request **)context;
    if (reply->status != REPLY_OK)
        request->status = upcall_status(reply->status);
    if (--request->answers_left > 0)
        return;
    request->done(request->status, NULL, 0, request->data, NULL, NULL);
    free(request);
}

/* 0 if the directives ask for none. */
static int signal_of(const pmix_info_t info[], size_t count)
{
    if (upcall_flag(info, count, PMIX_JOB_CTRL_KILL))
        return SIGKILL;
    if (upcall_flag(info, count, PMIX_JOB_CTRL_TERMINATE))
        return SIGTERM;
    const uint32_t number = upcall_number(info, count, PMIX_JOB_CTRL_SIGNAL, 0);
    return number < NSIG ? (int)number : 0;
}

/* libpmix serves the requests to clean up files itself, but only if its host has this. */
static pmix_status_t on_job_control(const pmix_proc_t *caller, const pmix_proc_t targets[],
                                    size_t target_count, const pmix_info_t info[], size_t count,
                                    pmix_info_cbfunc_t done, void *data)
{
    (void)caller;
    const pmix_proc_t own_step = namespace_proc(hosted, hosted->info.id, PMIX_RANK_WILDCARD);
    if (target_count == 0) {
        targets = &own_step;
        target_count = 1;
    }
    const char *set_name = upcall_text(info, count, PMIX_JOB_CTRL_DEFINE_PSET);
    const int number = signal_of(info, count);
    if (!set_name && number == 0)
        return PMIX_ERR_NOT_SUPPORTED;
    if (set_name)
        process_sets_define(hosted, set_name, targets, target_count);

    /* The hub's answer about the step comes after the new set has. */
    if (number == 0) {
        targets = &own_step;
        target_count = 1;
    }
    struct control_request *request = xcalloc(1, sizeof *request);
    *request = (struct control_request){done, data, target_count, PMIX_SUCCESS};
    for (size_t i = 0; i < target_count; i++) {
        const uint32_t step = namespace_step(hosted, targets[i].nspace);
        const bool is_whole = targets[i].rank == PMIX_RANK_WILDCARD;
        const struct fetch_call call = {
            .kind = number ? FETCH_SIGNAL : FETCH_MODEX,
            .step = step,
            .rank = is_whole ? ALL_RANKS : MIN(targets[i].rank, PMIX_RANK_VALID),
            .signal = number,
            .dismisses =
                is_whole && step != hosted->info.id && (number == SIGKILL || number == SIGTERM),
        };
        calls_ask(hosted->calls, &(struct message){CALL_FETCH, .fetch = call},
                  (struct callback){on_target_answered, &request, sizeof(void *)});
    }
    return PMIX_SUCCESS;
}

void job_control_signal(struct server *server, const struct message *message)
{
    const struct fetch_call *call = &message->fetch;
    bool was_sent = false;
    for (size_t i = 0; server->tasks && i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        if (!task_is_alive(task) || (call->rank != ALL_RANKS && call->rank != task->rank))
            continue;
        if (call->dismisses)
            mpi_dismiss(task);
        was_sent |= kill(-task->pid, call->signal) == 0 || kill(task->pid, call->signal) == 0;
    }
    server_send(server, &(struct message){NODE_FETCHED, message->call, .fetched.found = was_sent});
}

void upcalls_offer_job_control(pmix_server_module_t *module)
{
    module->job_control = on_job_control;
}
