#include "pmix_server/step/plugins/inspect/stacks.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/plugins/inspect/frames.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* gdb may take a gigabyte for a large program, out of the job's memory. */
enum { TOOLS_AT_ONCE = 4, MAX_OUTPUT = 1 << 20 };
/* Both within the time that the hub waits. */
static const double SECONDS_FOR_ONE = 30;
static const double SECONDS_FOR_ALL = 80;

static const char SYSTEM_PATH[] = "/usr/local/bin:/usr/bin:/bin";

/* The faster first. The process's number follows the arguments. */
static const struct tool {
    const char *name;
    char *const arguments[16];
} tools[] = {
    {"eu-stack", {"-1", "--module", "--source", "--inlines", "-n", "100", "-p", NULL}},
    {"gdb",
     {"-nx", "-batch", "-iex", "set auto-load off", "-iex", "set print frame-arguments none", "-ex",
      "echo \\nSTACK\\n", "-ex", "backtrace 100", "-p", NULL}},
};

struct tool_run {
    struct stack_request *request; /* NULL while this place is free */
    pid_t pid;
    struct buffer output;
    double deadline;
};

struct collection {
    const struct tool *tool;
    char *path;
    struct strings environment;
    struct tool_run runs[TOOLS_AT_ONCE];
    struct pollfd outputs[TOOLS_AT_ONCE];
};

static bool find_tool(struct collection *collection, const char *path)
{
    struct strings folders = {0};
    strings_split(&folders, path ? path : "", ":");
    strings_split(&folders, SYSTEM_PATH, ":");
    for (size_t i = 0; !collection->tool && i < LENGTH_OF(tools); i++) {
        for (size_t k = 0; !collection->tool && k < folders.count; k++) {
            free(collection->path);
            collection->path = xasprintf("%s/%s", folders.items[k], tools[i].name);
            if (*collection->path == '/' && access(collection->path, X_OK) == 0)
                collection->tool = &tools[i];
        }
    }
    strings_free(&folders);
    return collection->tool != NULL;
}

static void refuse(struct stack_request *request, char *why)
{
    request->text = why;
    request->failed = true;
}

static void start_tool(struct collection *collection, size_t place, struct stack_request *request)
{
    struct strings argv = {0};
    strings_add(&argv, collection->path);
    strings_add_all(&argv, collection->tool->arguments);
    strings_adopt(&argv, xasprintf("%d", request->pid));

    struct error error;
    int ends[2] = {-1, -1};
    pid_t pid = -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        fail_errno(&error, "cannot run %s", collection->path);
    else
        pid = subprocess_start(&(struct subprocess){.argv = argv.items,
                                                    .environment = collection->environment.items,
                                                    .fds = {-1, ends[1], ends[1]},
                                                    .own_session = true},
                               &error);
    close_once(&ends[1]);
    strings_free(&argv);
    if (pid < 0) {
        close_once(&ends[0]);
        refuse(request, xstrdup(error.text));
        return;
    }
    collection->runs[place] = (struct tool_run){
        .request = request, .pid = pid, .deadline = monotonic_seconds() + SECONDS_FOR_ONE};
    collection->outputs[place] = (struct pollfd){.fd = ends[0], .events = POLLIN};
}

static long number_in_file(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

static char *explain_failure(const struct tool *tool, pid_t pid, const char *output)
{
    char text[4096];
    if (!read_kernel_file(text, sizeof text, "/proc/%d/status", pid))
        return xstrdup("it ended meanwhile");
    if (number_in_file(text, "TracerPid:") != 0)
        return xstrdup("a debugger or tracer is attached to it; ask that, or detach it");

    if (strstr(output, "not permitted") || strstr(output, "Permission denied") ||
        strstr(output, "Could not attach")) {
        read_kernel_file(text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope");
        const long scope = number_in_file(text, "");
        if (scope == 1)
            return xstrdup("ptrace was refused (kernel.yama.ptrace_scope is 1); have the wrapper "
                           "script exec the program, or ask the administrator to set 0");
        if (scope > 1)
            return xasprintf("ptrace was refused; ask the administrator to lower "
                             "kernel.yama.ptrace_scope from %ld",
                             scope);
        return xstrdup("ptrace was refused; run a program that is neither setuid nor undumpable, "
                       "or start it under gdb with --wrap");
    }

    char *said = xstrndup(output, 300);
    make_printable(said);
    char *why = xasprintf("%s gave no stack, and said: %s", tool->name, *said ? said : "nothing");
    free(said);
    return why;
}

static void finish_tool(struct collection *collection, size_t place, bool is_late)
{
    struct tool_run *run = &collection->runs[place];
    struct stack_request *request = run->request;
    const char *output = buffer_text(&run->output);
    /* gdb shows the innermost frame once more when it attaches. */
    const char *stack = strstr(output, "\nSTACK\n");

    if (is_late) {
        kill(run->pid, SIGKILL);
        refuse(request, xasprintf("%s did not finish in %.0f s; a process that waits for a disk "
                                  "or a device cannot be stopped (see --ranks)",
                                  collection->tool->name, SECONDS_FOR_ONE));
    } else if (!(request->text = frames_from_text(stack ? stack : output))) {
        refuse(request, explain_failure(collection->tool, request->pid, output));
    }
    buffer_free(&run->output);
    close_once(&collection->outputs[place].fd);
    run->request = NULL;
}

/* Returns whether any tool still runs. The server's loop reaps them with its other children. */
static bool read_tools(struct collection *collection)
{
    enum { CHUNK = 1 << 16, POLL_MILLISECONDS = 1000 };
    bool any_runs = false;
    for (size_t i = 0; i < TOOLS_AT_ONCE; i++)
        any_runs |= collection->runs[i].request != NULL;
    if (!any_runs)
        return false;

    poll(collection->outputs, TOOLS_AT_ONCE, POLL_MILLISECONDS);
    for (size_t i = 0; i < TOOLS_AT_ONCE; i++) {
        struct tool_run *run = &collection->runs[i];
        if (run->request && collection->outputs[i].revents) {
            const ssize_t length =
                read(collection->outputs[i].fd, buffer_reserve(&run->output, CHUNK), CHUNK);
            if (length <= 0)
                finish_tool(collection, i, false);
            else if (run->output.length < MAX_OUTPUT)
                run->output.length += (size_t)length;
        }
        if (run->request && monotonic_seconds() > run->deadline)
            finish_tool(collection, i, true);
    }
    return true;
}

static size_t wait_for_free_place(struct collection *collection)
{
    for (;; read_tools(collection))
        for (size_t i = 0; i < TOOLS_AT_ONCE; i++)
            if (!collection->runs[i].request)
                return i;
}

void stacks_collect(struct stack_request requests[], size_t count,
                    const struct strings *environment)
{
    struct collection collection = {0};
    for (size_t i = 0; i < TOOLS_AT_ONCE; i++)
        collection.outputs[i].fd = -1;
    const bool has_tool = find_tool(&collection, environment_get(environment, "PATH"));
    strings_add_all(&collection.environment, environment->items);
    environment_set(&collection.environment, "LC_ALL", "C");
    environment_unset(&collection.environment, "LD_PRELOAD");
    environment_unset(&collection.environment, "DEBUGINFOD_URLS"); /* nodes have no way out */

    const double deadline = monotonic_seconds() + SECONDS_FOR_ALL;
    for (size_t i = 0; i < count; i++) {
        if (requests[i].pid == 0)
            continue;
        const size_t place = wait_for_free_place(&collection);
        if (!has_tool)
            refuse(&requests[i],
                   xstrdup("the node has neither eu-stack nor gdb; have elfutils or gdb installed "
                           "there, or put one on PATH before the step starts"));
        else if (monotonic_seconds() > deadline)
            refuse(&requests[i],
                   xasprintf("%s had not come to it after %.0f s; eu-stack is fastest",
                             collection.tool->name, SECONDS_FOR_ALL));
        else
            start_tool(&collection, place, &requests[i]);
    }
    while (read_tools(&collection))
        continue;
    strings_free(&collection.environment);
    free(collection.path);
}
