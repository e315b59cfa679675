/* Turns what gdb or eu-stack prints into a stack that can be compared with other ranks'. */
#ifndef PLUGINS_INSPECT_FRAMES_H
#define PLUGINS_INSPECT_FRAMES_H

/* A line for each frame, the innermost first, as in "solve at cg.c:120". The caller frees it.
 * NULL if the text has no frame. */
char *frames_from_text(const char *text);

#endif
