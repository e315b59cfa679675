/* Descriptors, signals, and how processes have ended. */
#ifndef COMMON_PROCESS_H
#define COMMON_PROCESS_H

#include "common/buffer.h"

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Seconds on a clock that never jumps. */
double monotonic_seconds(void);

/* Writes everything, waiting if need be. Leaves errno set on failure. */
bool write_all(int fd, const void *bytes, size_t length);
/* Whether errno only says to try the call again later. */
bool would_block(void);
void set_nonblocking(int fd);
/* Closes *fd unless it is -1, and makes it -1. */
void close_once(int *fd);
/* Leaves only the standard three and `kept`, which may be -1. */
void close_other_descriptors(int kept);
/* Lifts the soft limits that one caller happened to have from a process that serves many.
 * Notes in `before` what they were. */
void raise_limits(uint64_t before[RLIM_NLIMITS]);

/* Blocks `signals` and returns a descriptor that delivers them, or -1. */
int signals_open(const sigset_t *signals);
/* The same for every signal, as a daemon needs. Those of faults stay unblocked, or a crash would
 * pass its handler by: call log_crashes too, which sends Slurm's on to the descriptor. */
int signals_open_all(void);
/* The next signal that is waiting there, or 0. */
int signals_next(int fd);
/* The same, and who sent it: 0 if the kernel did. */
int signals_next_from(int fd, pid_t *sender);
/* Whether the process is Slurm's step daemon. It is safe in a signal handler. */
bool is_slurmstepd(pid_t pid);
/* Leaves no signal blocked or ignored, as a new program expects. */
void signals_reset(void);

/* The status that a shell would report for what waitpid returned. */
int shell_status(int wait_status);
/* Whether the process died of a fault in its own code, which nobody else can have caused. */
bool is_crash(int wait_status);
/* "exited with status 3" or "was killed by signal 9 (Killed)". The caller frees it. */
char *describe_end(int wait_status);

#endif
