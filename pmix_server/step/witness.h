/* A process that Slurm signals before it signals any task.
 *
 * Some process trackers signal every process of a step, one by one. A task may then catch the
 * signal, exit with 0 and be reaped before its parent has been signalled, and would pass for one
 * that had done its work. But they keep an order: proctrack/linuxproc takes children before their
 * parents and lower pids first, and a cgroup lists by pid or by age. So a grandchild whose parent
 * has a lower pid than its brothers is reached before all that descends from them. Whoever asks
 * the witness before it reports a task's end has missed no signal that the task got.
 *
 * This uses nothing but the C library, since pxrun-task has it too. */
#ifndef STEP_WITNESS_H
#define STEP_WITNESS_H

#include <stdint.h>
#include <sys/types.h>

/* A zeroed one has no process, and has seen nothing. */
struct witness {
    pid_t parent; /* the caller's child, of which wait() knows nothing */
    int socket;
};

/* The caller must have blocked all signals. `close_others`, which may be NULL, runs in the new
 * process. On failure there is no witness. */
void witness_start(struct witness *witness, void (*close_others)(int kept_fd));
void witness_stop(struct witness *witness);

/* The signals that it has had since it was last asked: bit N - 1 stands for signal N. */
uint64_t witness_ask(struct witness *witness);

#endif
