#include "pmix_server/step/plugins/inspect/stacks.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "pmix_server/family.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* gdb may take a gigabyte for a large program, out of the job's memory. */
enum { TOOLS_AT_ONCE = 4 };
/* Both within the time that the hub waits. */
static const double SECONDS_FOR_ONE = 30;
static const double SECONDS_FOR_ALL = 80;

static const char SYSTEM_PATH[] = "/usr/local/bin:/usr/bin:/bin";

/* The process's number follows the arguments. */
struct tool {
    const char *name;
    char *const arguments[16];
};

static const struct tool python_tool = {"py-spy", {"dump", "--pid", NULL}};
/* The faster first. */
static const struct tool native_tools[] = {
    {"eu-stack", {"--module", "--source", "--inlines", "-n", "100", "-p", NULL}},
    {"gdb",
     {"-nx", "-batch", "-iex", "set auto-load off", "-iex", "set print frame-arguments none", "-ex",
      "thread apply all backtrace 100", "-p", NULL}},
};

struct stack_collection {
    struct ev_loop *loop;
    const struct tool *tool;
    char *path, *python_path; /* NULL where the node has no such tool */
    struct strings environment;
    struct stack_request *requests;
    size_t count, next, running;
    double deadline;
    void (*done)(void *owner);
    void *owner;
};

struct tool_run {
    struct stack_collection *collection;
    struct stack_request *request;
    const struct tool *tool;
    double deadline;
};

static char *find_tool(const struct tool *tool, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        char *path = xasprintf("%s/%s", folders->items[i], tool->name);
        if (*path == '/' && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static void find_tools(struct stack_collection *collection, const char *path)
{
    struct strings folders = {0};
    strings_split(&folders, path ? path : "", ":");
    strings_split(&folders, SYSTEM_PATH, ":");
    for (size_t i = 0; !collection->path && i < LENGTH_OF(native_tools); i++) {
        collection->tool = &native_tools[i];
        collection->path = find_tool(collection->tool, &folders);
    }
    collection->python_path = find_tool(&python_tool, &folders);
    strings_free(&folders);
}

static char *explain_failure(const struct tool *tool, pid_t pid, const char *output)
{
    char text[4096];
    if (!read_kernel_file(text, sizeof text, "/proc/%d/status", pid))
        return xstrdup("it ended meanwhile");
    if (number_after(text, "TracerPid:") != 0)
        return xstrdup("a debugger or tracer is attached to it; ask that, or detach it");

    if (strstr(output, "not permitted") || strstr(output, "Permission denied") ||
        strstr(output, "Could not attach")) {
        read_kernel_file(text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope");
        const long scope = strtol(text, NULL, 10);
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

static void start_tool(struct stack_collection *collection, struct stack_request *request,
                       const struct tool *tool);
static void start_tools(struct stack_collection *collection);

static char *describe_problem(const struct tool_run *run, const struct runner_end *end)
{
    if (end->error && monotonic_seconds() >= run->deadline)
        return xasprintf(
            "%s; a process that waits for a disk or a device cannot be stopped (see --ranks)",
            end->error->text);
    return explain_failure(run->tool, run->request->pid,
                           end->error && !*end->output ? end->error->text : end->output);
}

static void on_tool_ended(void *owner, const struct runner_end *end)
{
    struct tool_run *run = owner;
    struct stack_collection *collection = run->collection;
    struct stack_request *request = run->request;
    if (run->tool == &python_tool)
        thread_stacks_add_python(&request->threads, request->pid, end->output);
    else
        thread_stacks_add_native(&request->threads, end->output);
    if (request->threads.count == 0 && !request->problem)
        request->problem = describe_problem(run, end);
    collection->running--;
    if (run->tool != &python_tool && request->is_python &&
        monotonic_seconds() < collection->deadline)
        start_tool(collection, request, &python_tool);
    free(run);
    start_tools(collection);
}

static void start_tool(struct stack_collection *collection, struct stack_request *request,
                       const struct tool *tool)
{
    static const struct runner_handlers handlers = {.ended = on_tool_ended};
    struct strings argv = {0};
    strings_add(&argv, tool == &python_tool ? collection->python_path : collection->path);
    strings_add_all(&argv, tool->arguments);
    strings_adopt(&argv, xasprintf("%d", request->pid));
    const struct runner_spec spec = {.argv = argv.items,
                                     .name = tool->name,
                                     .environment = collection->environment.items,
                                     .seconds = SECONDS_FOR_ONE,
                                     .own_session = true};
    struct tool_run *run = xcalloc(1, sizeof *run);
    *run = (struct tool_run){collection, request, tool, monotonic_seconds() + SECONDS_FOR_ONE - 1};
    collection->running++;
    runner_start(collection->loop, &spec, &handlers, run);
    strings_free(&argv);
}

static void start_tools(struct stack_collection *collection)
{
    while (collection->next < collection->count && collection->running < TOOLS_AT_ONCE) {
        struct stack_request *request = &collection->requests[collection->next++];
        if (!collection->path && !request->is_python)
            request->problem =
                xstrdup("the node has neither eu-stack nor gdb; have elfutils or gdb installed "
                        "there, or put one on PATH before the step starts");
        else if (monotonic_seconds() > collection->deadline)
            request->problem =
                xasprintf("the tools had not come to it after %.0f s; eu-stack is faster than gdb",
                          SECONDS_FOR_ALL);
        else
            start_tool(collection, request, collection->path ? collection->tool : &python_tool);
    }
    if (collection->running > 0)
        return;
    collection->done(collection->owner);
    strings_free(&collection->environment);
    free(collection->path);
    free(collection->python_path);
    free(collection);
}

struct stack_collection *stacks_prepare(struct stack_request requests[], size_t count,
                                        const struct strings *environment)
{
    struct stack_collection *collection = xcalloc(1, sizeof *collection);
    *collection = (struct stack_collection){.requests = requests, .count = count};
    find_tools(collection, environment_get(environment, "PATH"));
    for (size_t i = 0; collection->python_path && i < count; i++)
        requests[i].is_python =
            has_mapped(requests[i].pid, "/bin/python") || has_mapped(requests[i].pid, "/libpython");
    strings_add_all(&collection->environment, environment->items);
    environment_set(&collection->environment, "LC_ALL", "C");
    environment_unset(&collection->environment, "LD_PRELOAD");
    environment_unset(&collection->environment, "DEBUGINFOD_URLS"); /* nodes have no way out */
    return collection;
}

void stacks_collect(struct stack_collection *collection, struct ev_loop *loop,
                    void (*done)(void *owner), void *owner)
{
    collection->loop = loop;
    collection->done = done;
    collection->owner = owner;
    collection->deadline = monotonic_seconds() + SECONDS_FOR_ALL;
    start_tools(collection);
}
