/* Tells the hub whether a task here can do nothing until a pxrun that it started has ended. The
 * hub asks when inner steps seem to wait for each other's outer ones, and refuses one of them only
 * if no outer step can end by itself.
 *
 * A task is blocked if one of its processes is pxrun's client, and all the others sleep in a wait
 * that has no timeout and that only one of them can end. So `timeout 9 pxrun ...` is not, nor a
 * script with a `sleep` beside the client. In doubt the answer is no: a step that could have run
 * must not be refused. */
#include "common/memory.h"
#include "common/number.h"
#include "common/own_programs.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/plugin.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SYSCALL_ARGUMENTS = 6 };

enum wait_kind {
    WAIT_NONE,      /* it runs, or will wake by itself */
    WAIT_FOR_CHILD, /* without a timeout, as all below */
    WAIT_FOR_SIGNAL,
    WAIT_FOR_READ,      /* the argument is the descriptor */
    WAIT_UNLESS_MILLIS, /* the argument is a timeout, negative for none */
    WAIT_UNLESS_STRUCT, /* the argument points to a timeout, or is NULL */
};

static const struct {
    long number;
    enum wait_kind kind;
    size_t argument;
} waits[] = {
    {SYS_wait4, WAIT_FOR_CHILD, 0},
    {SYS_waitid, WAIT_FOR_CHILD, 0},
    {SYS_rt_sigsuspend, WAIT_FOR_SIGNAL, 0},
    {SYS_read, WAIT_FOR_READ, 0},
    {SYS_readv, WAIT_FOR_READ, 0},
    {SYS_splice, WAIT_FOR_READ, 0},
    {SYS_epoll_pwait, WAIT_UNLESS_MILLIS, 3},
    {SYS_futex, WAIT_UNLESS_STRUCT, 3},
    {SYS_ppoll, WAIT_UNLESS_STRUCT, 2},
    {SYS_pselect6, WAIT_UNLESS_STRUCT, 4},
    {SYS_rt_sigtimedwait, WAIT_UNLESS_STRUCT, 2},
#ifdef SYS_poll /* newer architectures have only those above */
    {SYS_pause, WAIT_FOR_SIGNAL, 0},
    {SYS_epoll_wait, WAIT_UNLESS_MILLIS, 3},
    {SYS_poll, WAIT_UNLESS_MILLIS, 2},
    {SYS_select, WAIT_UNLESS_STRUCT, 4},
#endif
};

static void read_link(char target[PATH_MAX], const char *path)
{
    const ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
}

static bool is_client(pid_t pid)
{
    char path[PATH_MAX], program[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    read_link(program, path);
    char *name = basename(program);
    name[strcspn(name, " ")] = '\0'; /* before "(deleted)" */
    return strcmp(name, PACKAGE) == 0 || strcmp(name, FULL_PROGRAM_NAME) == 0;
}

static bool holds_open(const char *target)
{
    bool holds = false;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && !holds && (entry = readdir(folder));) {
        char path[PATH_MAX], own[PATH_MAX];
        snprintf(path, sizeof path, "/proc/self/fd/%s", entry->d_name);
        read_link(own, path);
        holds = strcmp(own, target) == 0;
    }
    if (folder)
        closedir(folder);
    return holds;
}

/* A FIFO, a socket and the task's own input can be written from outside. */
static bool is_private_pipe(pid_t pid, uint64_t fd)
{
    char path[PATH_MAX], target[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, (int)fd);
    read_link(target, path);
    return starts_with(target, "pipe:") && !holds_open(target);
}

static enum wait_kind wait_of(pid_t pid, pid_t thread)
{
    char text[256];
    /* Where ptrace is forbidden, only the name of the kernel's function is to be had. */
    if (!read_kernel_file(text, sizeof text, "/proc/%d/task/%d/syscall", pid, thread)) {
        read_kernel_file(text, sizeof text, "/proc/%d/task/%d/wchan", pid, thread);
        return strcmp(text, "do_wait") == 0 ? WAIT_FOR_CHILD : WAIT_NONE;
    }
    /* "NUMBER ARGUMENT...", or "running". */
    char *next;
    const long number = strtol(text, &next, 10);
    if (next == text)
        return WAIT_NONE;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        arguments[i] = strtoull(next, &next, 16);
    for (size_t i = 0; i < LENGTH_OF(waits); i++) {
        if (waits[i].number != number)
            continue;
        const enum wait_kind kind = waits[i].kind;
        const uint64_t argument = arguments[waits[i].argument];
        if ((kind == WAIT_FOR_READ && !is_private_pipe(pid, argument)) ||
            (kind == WAIT_UNLESS_MILLIS && (int32_t)argument >= 0) ||
            (kind == WAIT_UNLESS_STRUCT && argument != 0))
            return WAIT_NONE;
        return kind;
    }
    return WAIT_NONE;
}

static bool has_timer(pid_t pid)
{
    char text[16];
    read_kernel_file(text, sizeof text, "/proc/%d/timers", pid);
    return *text != '\0';
}

static bool all_threads_wait(pid_t pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool wait = true;
    for (const struct dirent *entry; wait && (entry = readdir(folder));) {
        uint64_t thread;
        if (number_parse(entry->d_name, INT32_MAX, &thread))
            wait = wait_of(pid, (pid_t)thread) != WAIT_NONE;
    }
    closedir(folder);
    return wait;
}

/* Libraries keep threads that tick, but those do not wake a program that waits for its child. */
static bool waits_for_good(const struct process_entry *process)
{
    if (process->state == 'Z')
        return true;
    if (process->state != 'S' || has_timer(process->pid))
        return false;
    return wait_of(process->pid, process->pid) == WAIT_FOR_CHILD || all_threads_wait(process->pid);
}

static bool is_blocked(const struct task *task, struct proctree *tree)
{
    const size_t count = proctree_select_group(tree, task->pid);
    bool has_client = false;
    for (size_t i = 0; i < count; i++) {
        if (is_client(tree->entries[i].pid))
            has_client = true;
        else if (!waits_for_good(&tree->entries[i]))
            return false;
    }
    return has_client;
}

static bool take_message(struct server *server, const struct message *message)
{
    if (message->type != STEP_ASK_BLOCKED)
        return false;
    struct proctree tree;
    proctree_read(&tree);
    bool blocked = false;
    for (size_t i = 0; i < server->layout.task_count && !blocked; i++)
        blocked = task_is_alive(&server->tasks[i]) && is_blocked(&server->tasks[i], &tree);
    proctree_free(&tree);
    server_send(server, &(struct message){NODE_BLOCKED, .blocked = {blocked}});
    return true;
}

const struct plugin blocked_plugin = {
    .name = "blocked",
    .take_message = take_message,
    .forget = plugin_keeps_nothing,
};
