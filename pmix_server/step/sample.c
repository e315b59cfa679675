/* Memory is hard to add up. A process that has called exec shares its anonymous pages only with
 * those that it forks, so the anonymous pages of all such processes are a floor. Adding the pages
 * of forked processes, and shared memory once for each process, gives a ceiling. Only PSS tells
 * what lies between. */
#include "pmix_server/step/sample.h"

#include "common/limits.h"
#include "common/process.h"

#include <linux/kcmp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void sample_begin(struct sample *sample, const struct server *server)
{
    const size_t count = server->tasks ? server->layout.task_count : 0;
    *sample =
        (struct sample){.rank_count = count, .ranks = xcalloc(count + 1, sizeof *sample->ranks)};
    for (size_t i = 0; i < count; i++) {
        sample->ranks[i].pid = server->tasks[i].pid;
        sample->ranks[i].is_alive = task_is_alive(&server->tasks[i]);
    }
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; sample->ranks && i <= sample->rank_count; i++)
        family_free(&sample->ranks[i].family);
    free(sample->ranks);
    *sample = (struct sample){0};
}

static void add_unless_task(void *context, pid_t pid)
{
    struct sample *sample = context;
    const pid_t group = getpgid(pid);
    size_t owner = sample->rank_count;
    for (size_t i = 0; i < sample->rank_count; i++) {
        if (sample->ranks[i].is_alive && sample->ranks[i].pid == pid)
            return;
        if (sample->ranks[i].pid == group)
            owner = i;
    }
    family_add(&sample->ranks[owner].family, pid);
}

/* What a task leaves behind is adopted by the task's parent: this process, or srun's helper. */
static void find_processes(struct sample *sample)
{
    const pid_t self = getpid();
    for (size_t i = 0; i < sample->rank_count; i++) {
        struct rank_sample *rank = &sample->ranks[i];
        if (rank->is_alive)
            family_add(&rank->family, rank->pid);
    }
    for (size_t i = 0; i < sample->rank_count; i++) {
        const struct family *family = &sample->ranks[i].family;
        const bool has_task = family->count > 0 && family->members[0].pid == sample->ranks[i].pid;
        const pid_t parent = has_task ? family->members[0].parent : self;
        if (parent != self && parent > 1)
            visit_children(parent, parent, add_unless_task, sample);
    }
    visit_children(self, self, add_unless_task, sample);
}

/* A child of vfork or posix_spawn shows its parent's memory as its own, until its exec. */
static bool borrows_memory(const struct process_entry *process)
{
    if (!process->is_forked)
        return false;
    const long order = syscall(SYS_kcmp, process->pid, process->parent, KCMP_VM, 0, 0);
    if (order >= 0)
        return order == 0;
    struct process_entry parent; /* a container may forbid kcmp */
    return process_entry_read(process->parent, &parent) && parent.rss_kib == process->rss_kib;
}

static void add_process(struct rank_sample *rank, const struct process_entry *process)
{
    rank->cpu_seconds += process->cpu_seconds + process->reaped_cpu_seconds;
    if (borrows_memory(process))
        return;
    char text[4096];
    read_kernel_file(text, sizeof text, "/proc/%d/status", process->pid);
    const uint64_t anonymous_kib = number_after(text, "\nRssAnon:");
    const uint64_t peak_kib = number_after(text, "\nVmHWM:");
    if (peak_kib > rank->max_rss_kib) {
        rank->max_rss_kib = peak_kib;
        rank->file_kib = number_after(text, "\nRssFile:");
    }
    rank->rss_kib += process->rss_kib;
    rank->least_kib += process->is_forked ? 0 : anonymous_kib;
    rank->most_kib += anonymous_kib + number_after(text, "\nRssShmem:");
}

/* Helper threads of libraries sleep, and often keep the wide mask that they started with. */
static uint32_t count_usable_cpus(const struct family *family, const double demands[])
{
    static const double BUSY_SHARE = 0.1;
    double most = 0;
    for (size_t i = 0; i < family->thread_count; i++)
        most = MAX(most, demands[i]);
    cpu_set_t all[MAX_CPUS / CPU_SETSIZE] = {0}, one[LENGTH_OF(all)];
    for (size_t i = 0; i < family->thread_count; i++)
        if (demands[i] >= BUSY_SHARE * most &&
            sched_getaffinity(family->threads[i], sizeof one, one) == 0)
            CPU_OR_S(sizeof all, all, all, one);
    return (uint32_t)CPU_COUNT_S(sizeof all, all);
}

static void add_threads(struct rank_sample *rank)
{
    const struct family *family = &rank->family;
    double *demands = xcalloc(family->thread_count + 1, sizeof *demands);
    for (size_t i = 0; i < family->thread_count; i++) {
        char text[128], *next; /* "RUN WAIT SLICES", in nanoseconds */
        read_kernel_file(text, sizeof text, "/proc/%d/schedstat", family->threads[i]);
        const double run = (double)strtoull(text, &next, 10) / 1e9;
        const double wait = (double)strtoull(next, NULL, 10) / 1e9;
        rank->run_seconds += run;
        rank->wait_seconds += wait;
        demands[i] = run + wait;
    }
    if (family->thread_count > 1)
        rank->usable_cpus = count_usable_cpus(family, demands);
    free(demands);
}

void sample_read(struct sample *sample)
{
    sample->time = monotonic_seconds();
    find_processes(sample);
    for (size_t i = 0; i <= sample->rank_count; i++) {
        struct rank_sample *rank = &sample->ranks[i];
        for (size_t k = 0; k < rank->family.count; k++)
            add_process(rank, &rank->family.members[k]);
        add_threads(rank);
        sample->least_kib += rank->least_kib;
        sample->most_kib += rank->most_kib;
    }
}

static uint64_t share_of(const struct process_entry *process)
{
    char text[2048];
    if (borrows_memory(process))
        return 0;
    /* A process that has made itself undumpable does not show its pages. */
    if (!read_kernel_file(text, sizeof text, "/proc/%d/smaps_rollup", process->pid))
        return process->is_forked ? 0 : process->rss_kib;
    /* Linux before 5.3 does not tell the pages of files apart. */
    return number_after(text, "\nPss:") - number_after(text, "\nPss_File:");
}

/* One that has exited or called exec has left its share to the others, who may have shown it. */
static bool keeps_its_pages(const struct process_entry *process)
{
    struct process_entry now;
    return process_entry_read(process->pid, &now) && now.rss_kib > 0 &&
           now.is_forked == process->is_forked;
}

void sample_count_exactly(struct sample *sample)
{
    struct buffer shares = {0};
    for (size_t i = 0; i <= sample->rank_count; i++) {
        const struct family *family = &sample->ranks[i].family;
        for (size_t k = 0; k < family->count; k++) {
            const uint64_t share = share_of(&family->members[k]);
            buffer_append(&shares, &share, sizeof share);
        }
    }

    const uint64_t *next_share = (const uint64_t *)(void *)shares.data;
    sample->least_kib = 0;
    for (size_t i = 0; i <= sample->rank_count; i++) {
        struct rank_sample *rank = &sample->ranks[i];
        uint64_t sum = 0;
        for (size_t k = 0; k < rank->family.count; k++, next_share++)
            sum += keeps_its_pages(&rank->family.members[k]) ? *next_share : 0;
        rank->least_kib = MIN(sum, rank->most_kib);
        sample->least_kib += rank->least_kib;
    }
    sample->is_exact = true;
    buffer_free(&shares);
}
