/* What a step's processes on this node use, at one moment. */
#ifndef STEP_SAMPLE_H
#define STEP_SAMPLE_H

#include "pmix_server/family.h"
#include "pmix_server/step/server.h"

struct rank_sample {
    pid_t pid; /* the task's, and its process group; 0 if it has not started */
    bool is_alive;
    struct family family; /* the task's own first, and then what it has left behind */
    double cpu_seconds;   /* also of the children that those have reaped */
    /* Of the threads that exist now: how long they have run, and waited for a CPU. */
    double run_seconds, wait_seconds;
    uint32_t usable_cpus; /* in the kernel's masks of the busier threads; 0 with only one thread */
    uint64_t rss_kib;
    uint64_t max_rss_kib, file_kib; /* the peak of its largest process, and that one's files now */
    /* With a shared page counted once, and without the pages of files, which the kernel can take
     * back. The first is never too high and the second never too low. */
    uint64_t least_kib, most_kib;
};

struct sample {
    double time;
    size_t rank_count;
    struct rank_sample *ranks;    /* by local rank; one more has the processes of no rank */
    uint64_t least_kib, most_kib; /* the sums of the ranks' */
    uint64_t likely_kib;          /* the sampler's estimate, from its last exact count */
    bool is_exact;                /* each `least_kib` is the true figure */
};

/* On the loop: notes which tasks there are. */
void sample_begin(struct sample *sample, const struct server *server);
/* These two may block. The second walks every page table, which takes milliseconds a GiB. */
void sample_read(struct sample *sample);
void sample_count_exactly(struct sample *sample);
void sample_free(struct sample *sample);

#endif
