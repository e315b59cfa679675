#include "pmix_server/family.h"

#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/proctree.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_FIRST_NUMBER = 4,
    STAT_SESSION = 6,
    STAT_UTIME = 14,
    STAT_STIME,
    STAT_CUTIME,
    STAT_CSTIME,
    STAT_THREADS = 20,
    STAT_RSS = 24,
};

static bool read_process(pid_t pid, struct process *process, uint64_t *thread_count)
{
    char text[1024];
    read_kernel_file(text, sizeof text, "/proc/%d/stat", pid);
    /* "PID (NAME) STATE NUMBER...", where the name may hold anything. */
    const char *name = strchr(text, '(');
    char *next = strrchr(text, ')');
    if (!name || !next || strlen(next) < strlen(") S"))
        return false;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(next - name - 1), name + 1);
    process->state = next[strlen(") ")];
    next += strlen(") S");

    uint64_t fields[STAT_RSS + 1];
    for (size_t i = STAT_FIRST_NUMBER; i <= STAT_RSS; i++)
        fields[i] = strtoull(next, &next, 10);
    const double ticks_a_second = (double)sysconf(_SC_CLK_TCK);
    process->pid = pid;
    process->session = (pid_t)fields[STAT_SESSION];
    process->cpu_seconds = (double)(fields[STAT_UTIME] + fields[STAT_STIME]) / ticks_a_second;
    process->reaped_cpu_seconds =
        (double)(fields[STAT_CUTIME] + fields[STAT_CSTIME]) / ticks_a_second;
    process->rss_kib = fields[STAT_RSS] * (uint64_t)getpagesize() / 1024;
    *thread_count = fields[STAT_THREADS];
    return true;
}

static void add_process(struct family *family, pid_t pid, unsigned depth);

// NOLINTBEGIN(misc-no-recursion): as deep as the processes are nested
static void add_children_of_thread(struct family *family, pid_t pid, pid_t thread, unsigned depth)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, thread);
    FILE *list = fopen(path, "re");
    if (!list)
        return;
    char *line = NULL;
    size_t capacity = 0;
    const bool has_any = getline(&line, &capacity, list) > 0;
    fclose(list);

    uint64_t child;
    for (const char *next = line; has_any && number_scan(&next, INT32_MAX, &child);) {
        add_process(family, (pid_t)child, depth);
        next += strspn(next, " ");
    }
    free(line);
}

static void add_children_of_all_threads(struct family *family, pid_t pid, unsigned depth)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    uint64_t thread;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (number_parse(entry->d_name, INT32_MAX, &thread))
            add_children_of_thread(family, pid, (pid_t)thread, depth);
    closedir(folder);
}

static void add_process(struct family *family, pid_t pid, unsigned depth)
{
    struct process process = {.depth = depth};
    uint64_t thread_count;
    if (!read_process(pid, &process, &thread_count))
        return;
    const size_t place = family->count++;
    family->members = xreallocarray(family->members, family->count, sizeof process);
    family->members[place] = process;

    if (thread_count == 1)
        add_children_of_thread(family, pid, pid, depth + 1);
    else
        add_children_of_all_threads(family, pid, depth + 1);
    family->members[place].has_children = family->count > place + 1;
}
// NOLINTEND(misc-no-recursion)

void family_add(struct family *family, pid_t root)
{
    add_process(family, root, 0);
}

void family_free(struct family *family)
{
    free(family->members);
    *family = (struct family){0};
}

bool family_has(const struct family *family, pid_t pid)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->members[i].pid == pid)
            return true;
    return false;
}

double family_cpu_seconds(const struct family *family)
{
    double sum = 0;
    for (size_t i = 0; i < family->count; i++)
        sum += family->members[i].cpu_seconds + family->members[i].reaped_cpu_seconds;
    return sum;
}

uint64_t family_rss_kib(const struct family *family)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < family->count; i++)
        sum += family->members[i].rss_kib;
    return sum;
}

static bool has_loaded_mpi(pid_t pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, maps) > 0)
        found = strstr(line, "/libmpi") != NULL;
    free(line);
    fclose(maps);
    return found;
}

/* What speaks for a process being the program, the weightiest first. */
enum evidence {
    IS_ALIVE,
    USES_MPI,
    IS_NO_WRAPPER,
    WHOLE_CPU_SECONDS,
    IS_NO_FILTER,
    DEPTH,
    EVIDENCE_COUNT
};

static void gather_evidence(const struct process *process, uint64_t evidence[EVIDENCE_COUNT])
{
    char wait[64]; /* the kernel's function in which it sleeps */
    read_kernel_file(wait, sizeof wait, "/proc/%d/wchan", process->pid);
    const bool reads_pipe = strstr(wait, "pipe_read") || strstr(wait, "pipe_wait");
    const bool awaits_child = strstr(wait, "do_wait") || strstr(wait, "sigsuspend") || reads_pipe;

    evidence[IS_ALIVE] = process->state != 'Z';
    evidence[USES_MPI] = has_loaded_mpi(process->pid);
    evidence[IS_NO_WRAPPER] = !(process->has_children && awaits_child);
    evidence[WHOLE_CPU_SECONDS] = (uint64_t)process->cpu_seconds;
    evidence[IS_NO_FILTER] = !reads_pipe;
    evidence[DEPTH] = process->depth;
}

static bool outweighs(const uint64_t a[EVIDENCE_COUNT], const uint64_t b[EVIDENCE_COUNT])
{
    for (size_t i = 0; i < EVIDENCE_COUNT; i++)
        if (a[i] != b[i])
            return a[i] > b[i];
    return false;
}

const struct process *family_program(const struct family *family)
{
    const struct process *program = &family->members[0];
    uint64_t best[EVIDENCE_COUNT] = {0};
    for (size_t i = 0; family->count > 1 && i < family->count; i++) {
        uint64_t evidence[EVIDENCE_COUNT];
        gather_evidence(&family->members[i], evidence);
        if (outweighs(evidence, best)) {
            program = &family->members[i];
            memcpy(best, evidence, sizeof best);
        }
    }
    return program;
}
