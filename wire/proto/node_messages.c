#include "wire/proto/node_messages.h"

#include "common/limits.h"

#include <signal.h>

static bool step_launch_is_valid(const void *decoded)
{
    const struct step_launch *step = decoded;
    return step->info.part_count == step->launch.program_count;
}

bool signal_warns_of_end(int number)
{
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
                                   SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};
    for (size_t i = 0; i < LENGTH_OF(harmless); i++)
        if (number == harmless[i])
            return false;
    return true;
}

static const struct field step_launch_fields[] = {
    {STRUCT(step_launch, launch, launch_schema)},
    {STRUCT(step_launch, info, step_info_schema)},
};
const struct schema step_launch_schema = {SCHEMA(step_launch), .is_valid = step_launch_is_valid};

static const struct field node_layout_fields[] = {
    {FIELD(node_layout, first_agent), .bound = MAX_NODES},
    {FIELD(node_layout, first_node), .bound = MAX_NODES},
    {STRUCT(node_layout, layout, layout_schema)},
};
const struct schema node_layout_schema = {SCHEMA(node_layout)};

static const struct field signal_order_fields[] = {
    {FIELD(signal_order, number), .bound = NSIG},
    {FIELD(signal_order, ends_step)},
    {FIELD(signal_order, origin), .bound = SIGNAL_ORIGIN_COUNT},
};
const struct schema signal_order_schema = {SCHEMA(signal_order)};

static const struct field shared_value_fields[] = {
    {FIELD(shared_value, topic)},
    {FIELD(shared_value, body)},
};
const struct schema shared_value_schema = {SCHEMA(shared_value)};

static const struct field task_end_fields[] = {
    {FIELD(task_end, rank), .bound = MAX_TASKS},
    {FIELD(task_end, wait_status)},
    {FIELD(task_end, mpi), .bound = MPI_STATE_COUNT},
    {FIELD(task_end, killed_by_pxrun)},
    {FIELD(task_end, start_failure)},
    {FIELD(task_end, cause)},
    {FIELD(task_end, ran_out_of_memory)},
    {FIELD(task_end, aborted)},
};
const struct schema task_end_schema = {SCHEMA(task_end)};

static const struct field task_ends_fields[] = {
    {STRUCT_LIST(task_ends, ends, count, task_end_schema)},
};
const struct schema task_ends_schema = {SCHEMA(task_ends)};

static const struct field error_tail_fields[] = {
    {FIELD(error_tail, rank)},
    {FIELD(error_tail, file)},
    {FIELD(error_tail, lines)},
};
const struct schema error_tail_schema = {SCHEMA(error_tail)};

static const struct field rank_number_fields[] = {
    {FIELD(rank_number, rank), .bound = MAX_TASKS},
};
const struct schema rank_number_schema = {SCHEMA(rank_number)};

static const struct field rank_abort_fields[] = {
    {FIELD(rank_abort, rank), .bound = MAX_TASKS},
    {FIELD(rank_abort, code)},
    {FIELD(rank_abort, waits)},
    {FIELD(rank_abort, message)},
};
const struct schema rank_abort_schema = {SCHEMA(rank_abort)};

static const struct field blocked_state_fields[] = {
    {FIELD(blocked_state, blocked)},
};
const struct schema blocked_state_schema = {SCHEMA(blocked_state)};
