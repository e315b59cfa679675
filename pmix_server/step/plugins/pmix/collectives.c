/* Fences, direct modex, and connecting. */
#include "pmix_server/step/plugins/pmix/collectives.h"

#include "common/memory.h"
#include "wire/transport/shared_data.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct member {
    uint32_t step;
    pmix_rank_t rank;
};

static int compare_participants(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void add_run(struct collective_call *call, uint32_t step, uint32_t first, uint32_t count)
{
    call->runs[call->run_count++] = (struct rank_run){step, first, count};
}

static bool follows(const struct member *next, const struct member *last)
{
    return next->step == last->step && next->rank == last->rank + 1;
}

/* In runs, so that a group of all ranks costs as little as the wildcard. */
static void list_participants(struct collective_call *call, const pmix_proc_t procs[], size_t count)
{
    struct member *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct member){namespace_step(hosted, procs[i].nspace), procs[i].rank};
    call->runs = xcalloc(count, sizeof *call->runs);
    qsort(sorted, count, sizeof *sorted, compare_participants);
    for (size_t i = 0, end; i < count; i = end) {
        const struct member first = sorted[i];
        end = i + 1;
        while (end < count && follows(&sorted[end], &sorted[end - 1]))
            end++;
        if (first.rank == PMIX_RANK_LOCAL_PEERS || first.rank == PMIX_RANK_LOCAL_NODE)
            add_run(call, hosted->info.id, hosted->tasks[0].rank, 1);
        else if (first.rank > PMIX_RANK_VALID)
            add_run(call, first.step, 0, ALL_RANKS);
        else
            add_run(call, first.step, first.rank, (uint32_t)(end - i));
    }
    free(sorted);

    /* The agents merge the arrivals of a whole step. Only its own nodes know its size. */
    struct rank_run *run = &call->runs[0];
    if (call->run_count == 1 && run->step == hosted->info.id && run->first == 0 &&
        run->count == hosted->info.map.task_count)
        run->count = ALL_RANKS;
}

static bool is_of_this_step(const pmix_proc_t *proc)
{
    return namespace_step(hosted, proc->nspace) == hosted->info.id;
}

/* Data must not be collected across steps: libpmix 4 and 5 would file the other's under this step's
 * ranks, over their own. A rank that asks for it gets it by direct modex. */
bool collective_spans_steps(const pmix_proc_t procs[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_of_this_step(&procs[i]))
            return true;
    return false;
}

void collective_join(enum collective_kind kind, const char *name, const pmix_proc_t procs[],
                     size_t proc_count, const pmix_info_t info[], size_t info_count,
                     struct bytes contribution, struct callback callback)
{
    struct collective_call call = {.kind = kind,
                                   .timeout = upcall_number(info, info_count, PMIX_TIMEOUT, 0),
                                   .contribution = contribution};
    list_participants(&call, procs, proc_count);
    calls_join(hosted->calls, name, &call, callback);
    free(call.runs);
}

struct modex {
    pmix_modex_cbfunc_t done;
    void *data;
};

static void on_data(void *context, const struct reply *reply)
{
    const struct modex *modex = context;
    struct shared_data *kept = shared_data_keep(reply);
    char *bytes = reply->data.length > 0 ? shared_data_bytes(kept) : NULL;
    modex->done(upcall_status(reply->status), bytes, reply->data.length, modex->data,
                shared_data_release, kept);
}

/* The second half of a fence of several steps, in which each collects its own ranks' data. */
struct own_half {
    struct modex modex;
    pmix_proc_t *procs;
    size_t proc_count;
    char *blob;
    size_t size;
};

static void on_steps_met(void *context, const struct reply *reply)
{
    struct own_half *half = context;
    if (reply->status == REPLY_OK)
        collective_join(COLLECTIVE_FENCE, "own half", half->procs, half->proc_count, NULL, 0,
                        (struct bytes){half->blob, half->size},
                        (struct callback){on_data, &half->modex, sizeof half->modex});
    else
        on_data(&half->modex, reply);
    free(half->procs);
    free(half->blob);
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
                              const pmix_info_t info[], size_t info_count, char *blob, size_t size,
                              pmix_modex_cbfunc_t done, void *data)
{
    const struct modex modex = {done, data};
    /* Even for a plain barrier libpmix gives a blob, but it reads none of them afterwards. */
    const bool collects = blob && upcall_flag(info, info_count, PMIX_COLLECT_DATA);
    if (!collects || !collective_spans_steps(procs, proc_count)) {
        collective_join(COLLECTIVE_FENCE, "fence", procs, proc_count, info, info_count,
                        (struct bytes){blob, collects ? size : 0},
                        (struct callback){on_data, &modex, sizeof modex});
        free(blob);
        return PMIX_SUCCESS;
    }

    struct own_half half = {modex, xcalloc(proc_count, sizeof *procs), 0, blob, size};
    for (size_t i = 0; i < proc_count; i++)
        if (is_of_this_step(&procs[i]))
            half.procs[half.proc_count++] = procs[i];
    collective_join(COLLECTIVE_FENCE, "fence", procs, proc_count, info, info_count,
                    (struct bytes){0}, (struct callback){on_steps_met, &half, sizeof half});
    return PMIX_SUCCESS;
}

/* When a step is introduced, libpmix asks again for each of its ranks that it waits for. It frees
 * the request at the first answer, so there must be no second. */
static struct {
    pthread_mutex_t lock;
    void *requests; /* a tree of libpmix's pointers */
} unanswered = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int compare_pointers(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_new_request(void *request)
{
    pthread_mutex_lock(&unanswered.lock);
    const bool is_new = !tfind(request, &unanswered.requests, compare_pointers);
    must(tsearch(request, &unanswered.requests, compare_pointers));
    pthread_mutex_unlock(&unanswered.lock);
    return is_new;
}

static void on_rank_data(void *context, const struct reply *reply)
{
    const struct modex *modex = context;
    pthread_mutex_lock(&unanswered.lock);
    tdelete(modex->data, &unanswered.requests, compare_pointers);
    pthread_mutex_unlock(&unanswered.lock);
    on_data(context, reply);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t info_count, pmix_modex_cbfunc_t done, void *data)
{
    if (!is_new_request(data))
        return PMIX_SUCCESS;
    const struct modex modex = {done, data};
    const struct fetch_call call = {
        .step = namespace_step(hosted, proc->nspace),
        .rank = proc->rank > PMIX_RANK_VALID ? ALL_RANKS : proc->rank,
        .timeout = upcall_number(info, info_count, PMIX_TIMEOUT, 0),
    };
    calls_ask(hosted->calls, &(struct message){CALL_FETCH, .fetch = call},
              (struct callback){on_rank_data, &modex, sizeof modex});
    return PMIX_SUCCESS;
}

/* The hub introduces the steps to each other before it answers, which is all that this takes. */
static pmix_status_t on_connect(const pmix_proc_t procs[], size_t proc_count,
                                const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
                                void *data)
{
    const struct operation operation = {done, data, PMIX_SUCCESS};
    collective_join(COLLECTIVE_CONNECT, "connection", procs, proc_count, info, info_count,
                    (struct bytes){0},
                    (struct callback){upcall_finish_operation, &operation, sizeof operation});
    return PMIX_SUCCESS;
}

static pmix_status_t on_disconnect(const pmix_proc_t procs[], size_t proc_count,
                                   const pmix_info_t info[], size_t info_count,
                                   pmix_op_cbfunc_t done, void *data)
{
    const struct operation operation = {done, data, PMIX_SUCCESS};
    collective_join(COLLECTIVE_DISCONNECT, "disconnection", procs, proc_count, info, info_count,
                    (struct bytes){0},
                    (struct callback){upcall_finish_operation, &operation, sizeof operation});
    return PMIX_SUCCESS;
}

void upcalls_offer_collectives(pmix_server_module_t *module)
{
    module->fence_nb = on_fence;
    module->direct_modex = on_direct_modex;
    module->connect = on_connect;
    module->disconnect = on_disconnect;
}
