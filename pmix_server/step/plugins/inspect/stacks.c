#include "pmix_server/step/plugins/inspect/stacks.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/plugins/inspect/frames.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* gdb may take a gigabyte for a large program, out of the job's memory. */
enum { TOOLS_AT_ONCE = 4 };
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

struct stack_collection {
    struct ev_loop *loop;
    const struct tool *tool;
    char *path;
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
    double deadline;
};

static void find_tool(struct stack_collection *collection, const char *path)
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
}

static void refuse(struct stack_request *request, char *why)
{
    request->text = why;
    request->failed = true;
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

static void start_tools(struct stack_collection *collection);

static void on_tool_ended(void *owner, const struct runner_end *end)
{
    struct tool_run *run = owner;
    struct stack_collection *collection = run->collection;
    struct stack_request *request = run->request;
    /* gdb shows the innermost frame once more when it attaches. */
    const char *stack = strstr(end->output, "\nSTACK\n");
    request->text = frames_from_text(stack ? stack : end->output);
    if (!request->text && end->error && monotonic_seconds() >= run->deadline)
        refuse(
            request,
            xasprintf(
                "%s; a process that waits for a disk or a device cannot be stopped (see --ranks)",
                end->error->text));
    else if (!request->text)
        refuse(request,
               explain_failure(collection->tool, request->pid,
                               end->error && !*end->output ? end->error->text : end->output));
    free(run);
    collection->running--;
    start_tools(collection);
}

static void start_tool(struct stack_collection *collection, struct stack_request *request)
{
    static const struct runner_handlers handlers = {.ended = on_tool_ended};
    struct strings argv = {0};
    strings_add(&argv, collection->path);
    strings_add_all(&argv, collection->tool->arguments);
    strings_adopt(&argv, xasprintf("%d", request->pid));
    const struct runner_spec spec = {.argv = argv.items,
                                     .name = collection->tool->name,
                                     .environment = collection->environment.items,
                                     .seconds = SECONDS_FOR_ONE,
                                     .own_session = true};
    struct tool_run *run = xcalloc(1, sizeof *run);
    *run = (struct tool_run){collection, request, monotonic_seconds() + SECONDS_FOR_ONE - 1};
    collection->running++;
    runner_start(collection->loop, &spec, &handlers, run);
    strings_free(&argv);
}

static void start_tools(struct stack_collection *collection)
{
    while (collection->next < collection->count && collection->running < TOOLS_AT_ONCE) {
        struct stack_request *request = &collection->requests[collection->next++];
        if (request->pid == 0)
            continue;
        if (!collection->tool)
            refuse(request,
                   xstrdup("the node has neither eu-stack nor gdb; have elfutils or gdb installed "
                           "there, or put one on PATH before the step starts"));
        else if (monotonic_seconds() > collection->deadline)
            refuse(request, xasprintf("%s had not come to it after %.0f s; eu-stack is fastest",
                                      collection->tool->name, SECONDS_FOR_ALL));
        else
            start_tool(collection, request);
    }
    if (collection->running > 0)
        return;
    collection->done(collection->owner);
    strings_free(&collection->environment);
    free(collection->path);
    free(collection);
}

struct stack_collection *stacks_prepare(struct stack_request requests[], size_t count,
                                        const struct strings *environment)
{
    struct stack_collection *collection = xcalloc(1, sizeof *collection);
    *collection = (struct stack_collection){.requests = requests, .count = count};
    find_tool(collection, environment_get(environment, "PATH"));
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
