/* Turns what eu-stack, gdb and py-spy print into stacks that can be compared: a frame on each line,
 * the innermost first. */
#ifndef PLUGINS_INSPECT_FRAMES_H
#define PLUGINS_INSPECT_FRAMES_H

#include <stddef.h>
#include <sys/types.h>

struct thread_stack {
    pid_t thread;
    char *frames;
};

/* A zeroed one is empty. */
struct thread_stacks {
    size_t count;
    struct thread_stack *items;
};

/* One thread's, of eu-stack or gdb. NULL if the text has no frame. The caller frees it. */
char *frames_from_text(const char *text);
/* Adds each thread that eu-stack or gdb has printed. */
void thread_stacks_add_native(struct thread_stacks *stacks, const char *text);
/* Puts the frames that py-spy has printed in place of the interpreter's own. */
void thread_stacks_add_python(struct thread_stacks *stacks, pid_t pid, const char *text);
void thread_stacks_free(struct thread_stacks *stacks);

#endif
