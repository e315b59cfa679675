/* The tools write a frame like this:
 *
 *     gdb        #1  0x00005601 in solve (n=...) at src/cg.c:120
 *                #0  pause () from /lib/libc.so.6
 *     eu-stack   #1  0x00005601 solve - /home/u/sim
 *                    /home/u/src/cg.c:120:5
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
