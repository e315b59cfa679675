/* A node answers without libpmix, which its ranks may never have started. */
#include "pmix_server/step/plugins/pmix/proc_table.h"

#include "common/memory.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"

#include <stdlib.h>

static pmix_proc_state_t state_of(const struct task *task)
{
    if (task->state < TASK_RUNNING)
        return PMIX_PROC_STATE_LAUNCH_UNDERWAY;
    if (task->state > TASK_RUNNING)
        return mpi_exit_code(task) ? PMIX_PROC_STATE_TERM_NON_ZERO : PMIX_PROC_STATE_TERMINATED;
    const enum mpi_phase phase = mpi_phase_of(task);
    const bool is_connected = phase == PHASE_RUNNING || phase == PHASE_IN_FENCE;
    return is_connected ? PMIX_PROC_STATE_CONNECTED : PMIX_PROC_STATE_RUNNING;
}

/* Two pairs for each task, so that the hub can join the answers: its host and program, and its
 * numbers. */
void proc_table_serve(struct server *server, uint64_t call)
{
    struct buffer pairs = {0};
    for (size_t i = 0; server->tasks && i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        struct strings argv = {0};
        task_command(task, &argv);
        char *numbers =
            xasprintf("%u %d %d %d", task->rank, task->pid, mpi_exit_code(task), state_of(task));
        key_values_append(&pairs, server->host->name, argv.count ? argv.items[0] : "");
        key_values_append(&pairs, "", numbers);
        free(numbers);
        strings_free(&argv);
    }
    server_send(server, &(struct message){NODE_FETCHED, call, .fetched = {true, bytes_of(&pairs)}});
    buffer_free(&pairs);
}

static int compare_ranks(const void *left, const void *right)
{
    const pmix_proc_info_t *a = left, *b = right;
    return (a->proc.rank > b->proc.rank) - (a->proc.rank < b->proc.rank);
}

void proc_table_add(void *list, const char *key, const struct server *server, uint32_t step,
                    struct bytes answers, const char *only_host)
{
    struct buffer rows = {0};
    const char *host, *program, *unused, *numbers;
    while (key_values_next(&answers, &host, &program) &&
           key_values_next(&answers, &unused, &numbers)) {
        pmix_proc_info_t row = {.hostname = (char *)host, .executable_name = (char *)program};
        char *next;
        row.proc = namespace_proc(server, step, (pmix_rank_t)strtoul(numbers, &next, 10));
        row.pid = (pid_t)strtol(next, &next, 10);
        row.exit_code = (int)strtol(next, &next, 10);
        row.state = (pmix_proc_state_t)strtol(next, &next, 10);
        if (!only_host || strcmp(host, only_host) == 0)
            buffer_append(&rows, &row, sizeof row);
    }
    const pmix_data_array_t table = {PMIX_PROC_INFO, rows.length / sizeof(pmix_proc_info_t),
                                     rows.data};
    if (table.size > 0)
        qsort(table.array, table.size, sizeof(pmix_proc_info_t), compare_ranks);
    PMIx_Info_list_add(list, key, &table, PMIX_DATA_ARRAY);
    buffer_free(&rows);
}
