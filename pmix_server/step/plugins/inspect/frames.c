/* The tools write a frame like this:
 *
 *     gdb        #1  0x00005601 in solve (n=...) at src/cg.c:120
 *                #0  pause () from /lib/libc.so.6
 *     eu-stack   #1  0x00005601 solve - /home/u/sim
 *                    /home/u/src/cg.c:120:5
 *     py-spy         load_batch (train.py:2)
 *
 * Ranks that wait for the same thing must come out equal. So addresses and arguments are dropped,
 * and with them all that changes while a rank spins: the innermost frame's line, and the frames
 * inside a call of MPI's. */
#include "pmix_server/step/plugins/inspect/frames.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/strings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FRAMES = 100, LONGEST_NAME = 200 };

struct frame_text {
    struct bytes function, source, library;
};

static struct bytes bytes_between(const char *start, const char *end)
{
    return (struct bytes){start, MIN((size_t)(end - start), LONGEST_NAME)};
}

static struct bytes file_name_of(const char *path)
{
    const char *name = basename(path);
    return bytes_between(name, name + strlen(name));
}

/* "cg.c:120" of "/src/cg.c:120:5". */
static struct bytes source_of(const char *path)
{
    struct bytes source = file_name_of(path + strspn(path, " "));
    const char *line = strchr(source.data, ':');
    if (line)
        source = bytes_between(source.data, line + 1 + strspn(line + 1, "0123456789"));
    return source;
}

static const char *find_last(const char *text, const char *mark)
{
    const char *last = NULL;
    for (const char *next = text; (next = strstr(next, mark)); next++)
        last = next;
    return last;
}

static struct frame_text parse_frame(const char *line)
{
    const char *start = line + strspn(line, "#0123456789");
    start += strspn(start, " ");
    if (starts_with(start, "0x"))
        start += strspn(start, "0123456789abcdefx");
    const char *const gdb_source = find_last(start, ") at ");
    const char *const gdb_library = find_last(start, ") from ");
    const char *const eu_library = strstr(start, " - ");
    const char *const arguments = find_last(start, " ("); /* gdb prints no value in them */

    const char *end = start + strlen(start);
    if (eu_library || arguments)
        end = eu_library ? eu_library : arguments;
    if (starts_with(start, " in "))
        start += strlen(" in");
    start = MIN(start + strspn(start, " "), end);

    struct frame_text frame = {.function = bytes_between(start, end)};
    if (gdb_source)
        frame.source = source_of(gdb_source + strlen(") at "));
    else if (gdb_library)
        frame.library = file_name_of(gdb_library + strlen(") from "));
    else if (eu_library)
        frame.library = file_name_of(eu_library + strlen(" - "));
    return frame;
}

/* C's MPI_Barrier and PMPI_Barrier, and Fortran's pmpi_barrier_. A user's own mpi_setup is none. */
static bool is_mpi_call(struct bytes function)
{
    return starts_with(function.data, "MPI_") ||
           strncasecmp(function.data, "PMPI_", strlen("PMPI_")) == 0;
}

static void append_frame(struct buffer *stack, const struct frame_text *frame, bool with_line)
{
    if (frame->function.length > 0)
        buffer_append(stack, frame->function.data, frame->function.length);
    else
        buffer_printf(stack, "??");
    if (frame->source.length > 0) {
        const size_t name_length = MIN(strcspn(frame->source.data, ":"), frame->source.length);
        buffer_printf(stack, " at %.*s", (int)(with_line ? frame->source.length : name_length),
                      frame->source.data);
    } else if (frame->library.length > 0) {
        buffer_printf(stack, " in %.*s", (int)frame->library.length, frame->library.data);
    }
    buffer_printf(stack, "\n");
}

char *frames_from_text(const char *text)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    struct frame_text frames[MAX_FRAMES];
    size_t count = 0, innermost = 0;
    for (size_t i = 0; i < lines.count && count < MAX_FRAMES; i++) {
        const char *line = lines.items[i];
        if (line[0] == '#' && isdigit((unsigned char)line[1])) {
            frames[count] = parse_frame(line);
            if (is_mpi_call(frames[count].function))
                innermost = count;
            count++;
        } else if (count > 0 && starts_with(line, "    ")) {
            frames[count - 1].source = source_of(line);
        }
    }

    struct buffer stack = {0};
    for (size_t i = innermost; i < count; i++)
        append_frame(&stack, &frames[i], i > innermost);
    strings_free(&lines);
    return count > 0 ? buffer_take(&stack) : NULL;
}

static struct thread_stack *stack_of(struct thread_stacks *stacks, pid_t thread)
{
    for (size_t i = 0; i < stacks->count; i++)
        if (stacks->items[i].thread == thread)
            return &stacks->items[i];
    stacks->items = xreallocarray(stacks->items, stacks->count + 1, sizeof *stacks->items);
    stacks->items[stacks->count] = (struct thread_stack){.thread = thread};
    return &stacks->items[stacks->count++];
}

void thread_stacks_free(struct thread_stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++)
        free(stacks->items[i].frames);
    free(stacks->items);
    *stacks = (struct thread_stacks){0};
}

/* Cuts the text before each line that starts a thread. */
static void split_threads(const char *text, struct strings *threads)
{
    const char *start = NULL;
    for (const char *line = text; *line; line += *line == '\n') {
        if (starts_with(line, "TID ") || starts_with(line, "Thread ")) {
            if (start)
                strings_adopt(threads, xstrndup(start, (size_t)(line - start)));
            start = line;
        }
        line += strcspn(line, "\n");
    }
    if (start)
        strings_add(threads, start);
}

/* "TID 7:", "Thread 2 (Thread 0x7f01 (LWP 7)):" or "Thread 1 (process 7):". */
static pid_t native_thread_of(const char *text)
{
    static const char *const marks[] = {"TID ", "(LWP ", "(process "};
    for (size_t i = 0; i < LENGTH_OF(marks); i++) {
        const char *mark = memmem(text, strcspn(text, "\n"), marks[i], strlen(marks[i]));
        if (mark)
            return (pid_t)strtol(mark + strlen(marks[i]), NULL, 10);
    }
    return 0;
}

void thread_stacks_add_native(struct thread_stacks *stacks, const char *text)
{
    struct strings threads = {0};
    split_threads(text, &threads);
    for (size_t i = 0; i < threads.count; i++) {
        char *frames = frames_from_text(threads.items[i]);
        if (!frames)
            continue;
        struct thread_stack *stack = stack_of(stacks, native_thread_of(threads.items[i]));
        free(stack->frames);
        stack->frames = frames;
    }
    strings_free(&threads);
}

static bool is_interpreters(const char *frame)
{
    return starts_with(frame, "Py") || starts_with(frame, "_Py") || strstr(frame, " in python") ||
           strstr(frame, " in libpython");
}

/* What Python has called, such as a wait in MPI or NCCL. */
static void append_called_frames(struct buffer *stack, const char *native)
{
    struct strings frames = {0};
    strings_split(&frames, native ? native : "", "\n");
    for (size_t i = 0; i < frames.count && !is_interpreters(frames.items[i]); i++)
        buffer_printf(stack, "%s\n", frames.items[i]);
    strings_free(&frames);
}

static void append_python_frame(struct buffer *stack, const char *line, bool with_line)
{
    const char *function = line + strspn(line, " ");
    const char *place = strstr(function, " (");
    if (!place)
        return;
    const char *source = place + strlen(" (");
    const size_t length = strcspn(source, with_line ? ")" : ":)");
    buffer_printf(stack, "%.*s at %.*s\n", (int)MIN(place - function, LONGEST_NAME), function,
                  (int)MIN(length, LONGEST_NAME), source);
}

/* The first line is like: Thread 7 (active+gil): "MainThread". Where py-spy cannot tell the
 * kernel's number of a thread, it prints an address. */
static void add_python_thread(struct thread_stacks *stacks, pid_t pid, const struct strings *lines)
{
    const char *heading = lines->items[0];
    const bool is_main = strstr(heading, "\"MainThread\"") != NULL;
    const pid_t thread = is_main ? pid : (pid_t)strtol(heading + strlen("Thread "), NULL, 10);
    if (thread == 0 || lines->count == 1)
        return;
    struct thread_stack *stack = stack_of(stacks, thread);
    /* While the interpreter itself runs, the two tools have seen different moments. */
    const bool runs_python = strstr(heading, "(active+gil)") != NULL;
    struct buffer frames = {0};
    if (!runs_python)
        append_called_frames(&frames, stack->frames);
    for (size_t i = 1; i < MIN(lines->count, MAX_FRAMES); i++)
        append_python_frame(&frames, lines->items[i], i > 1 || !runs_python);
    free(stack->frames);
    stack->frames = buffer_take(&frames);
}

void thread_stacks_add_python(struct thread_stacks *stacks, pid_t pid, const char *text)
{
    struct strings threads = {0};
    split_threads(text, &threads);
    for (size_t i = 0; i < threads.count; i++) {
        struct strings lines = {0};
        strings_split(&lines, threads.items[i], "\n");
        add_python_thread(stacks, pid, &lines);
        strings_free(&lines);
    }
    strings_free(&threads);
}
