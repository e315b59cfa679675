/* The delays around a signal that the hub and the step servers must agree on, in milliseconds. */
#ifndef PROTO_SIGNAL_DELAYS_H
#define PROTO_SIGNAL_DELAYS_H

enum {
    /* Slurm signals the processes of a step one by one: how long it may take to reach the last. */
    AGENT_DELAY_MS = 200,
    /* How long a node holds a signal that the client got, in case Slurm sends it too. A user's kill
     * of pxrun waits this long, so it is short. */
    RELAY_DELAY_MS = 300,
    /* The same if slurmstepd sent it to the client. Slurm tells the nodes one by one. */
    SLURM_RELAY_DELAY_MS = 1500,
    /* Signals this close together are one event. */
    SAME_EVENT_MS = 1000,
    /* slurmd waits at least this long before it kills, whatever KillWait is. */
    SLURM_KILL_MARGIN_MS = 5000,
    /* How long the end of a task that died of SIGTERM waits for the news that the job is ending.
     * The hub must hear that first, or it would kill the ranks that are still saving their work. */
    SIGTERM_REPORT_DELAY_MS = 300,
    /* What the hub adds to its wait for a relayed SIGKILL. */
    RELAY_ALLOWANCE_MS = 3000,
};

_Static_assert(SIGTERM_REPORT_DELAY_MS > AGENT_DELAY_MS, "the job's end overtakes a task's");
_Static_assert(RELAY_ALLOWANCE_MS > SLURM_RELAY_DELAY_MS, "the hub outwaits the nodes");

static inline double seconds_of_ms(int milliseconds)
{
    return milliseconds / 1e3;
}

#endif
