#include "pmix_server/family.h"

#include "common/memory.h"
#include "common/number.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void visit_children(pid_t pid, pid_t thread, void (*visit)(void *context, pid_t child),
                    void *context)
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
        visit(context, (pid_t)child);
        next += strspn(next, " ");
    }
    free(line);
}

static void add_child(void *family, pid_t child)
{
    family_add(family, child);
}

static void add_thread(struct family *family, pid_t pid, pid_t thread)
{
    family->threads = xreallocarray(family->threads, family->thread_count + 1, sizeof thread);
    family->threads[family->thread_count++] = thread;
    visit_children(pid, thread, add_child, family);
}

void family_add(struct family *family, pid_t root)
{
    struct process_entry process;
    if (!process_entry_read(root, &process))
        return;
    family->members = xreallocarray(family->members, family->count + 1, sizeof process);
    family->members[family->count++] = process;
    if (process.thread_count == 1) {
        add_thread(family, root, root);
        return;
    }

    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/task", root);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    uint64_t thread;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (number_parse(entry->d_name, INT32_MAX, &thread))
            add_thread(family, root, (pid_t)thread);
    closedir(folder);
}

void family_free(struct family *family)
{
    free(family->members);
    free(family->threads);
    *family = (struct family){0};
}

bool has_mapped(pid_t pid, const char *piece)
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
        found = strstr(line, piece) != NULL;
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

static uint64_t depth_of(const struct family *family, const struct process_entry *process)
{
    uint64_t depth = 0;
    for (size_t i = (size_t)(process - family->members); i-- > 0;) {
        if (family->members[i].pid == process->parent) {
            process = &family->members[i];
            depth++;
        }
    }
    return depth;
}

static void gather_evidence(const struct family *family, size_t member,
                            uint64_t evidence[EVIDENCE_COUNT])
{
    const struct process_entry *process = &family->members[member];
    const bool has_children = member + 1 < family->count && process[1].parent == process->pid;
    char wait[64]; /* the kernel's function in which it sleeps */
    read_kernel_file(wait, sizeof wait, "/proc/%d/wchan", process->pid);
    const bool reads_pipe = strstr(wait, "pipe_read") || strstr(wait, "pipe_wait");
    const bool awaits_child = strstr(wait, "do_wait") || strstr(wait, "sigsuspend") || reads_pipe;

    evidence[IS_ALIVE] = process->state != 'Z';
    evidence[USES_MPI] = has_mapped(process->pid, "/libmpi");
    evidence[IS_NO_WRAPPER] = !(has_children && awaits_child);
    evidence[WHOLE_CPU_SECONDS] = (uint64_t)process->cpu_seconds;
    evidence[IS_NO_FILTER] = !reads_pipe;
    evidence[DEPTH] = depth_of(family, process);
}

static bool outweighs(const uint64_t a[EVIDENCE_COUNT], const uint64_t b[EVIDENCE_COUNT])
{
    for (size_t i = 0; i < EVIDENCE_COUNT; i++)
        if (a[i] != b[i])
            return a[i] > b[i];
    return false;
}

const struct process_entry *family_program(const struct family *family)
{
    const struct process_entry *program = &family->members[0];
    uint64_t best[EVIDENCE_COUNT] = {0};
    for (size_t i = 0; family->count > 1 && i < family->count; i++) {
        uint64_t evidence[EVIDENCE_COUNT];
        gather_evidence(family, i, evidence);
        if (outweighs(evidence, best)) {
            program = &family->members[i];
            memcpy(best, evidence, sizeof best);
        }
    }
    return program;
}

static bool has_twin(const struct family *family, const struct process_entry *process)
{
    for (size_t i = 0; i < family->count; i++) {
        const struct process_entry *other = &family->members[i];
        if (other != process && other->parent == process->parent && !other->is_forked &&
            strcmp(other->name, process->name) == 0)
            return true;
    }
    return false;
}

bool family_is_worker(const struct family *family, size_t member)
{
    const struct process_entry *process = &family->members[member];
    if (process->is_forked || !has_twin(family, process))
        return false;
    uint64_t evidence[EVIDENCE_COUNT];
    gather_evidence(family, member, evidence);
    return evidence[IS_ALIVE] && evidence[IS_NO_FILTER];
}
