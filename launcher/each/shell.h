/* The arguments that run a line of a list as bash would. */
#ifndef EACH_SHELL_H
#define EACH_SHELL_H

#include "common/buffer.h"
#include "common/strings.h"

#define SHELL_BLANKS " \t"
#define BASH_PATH "/bin/bash"

/* Appends a word as it would be typed. */
void shell_append_quoted(struct buffer *text, const char *word);
/* Whether it is only words, none of which the shell would change. */
bool shell_is_plain(const char *command);

/* Remembers the latest program that it has looked for. A zeroed one is ready. */
struct shell_cache {
    char *program, *search_path;
    bool runs_without_shell;
    bool is_off; /* it looks for none, and so holds nothing */
};

void shell_cache_free(struct shell_cache *cache);

/* Fills `argv` to run a shell command, and returns whether they start a shell. Like
 * make, it spares the shell where that could do nothing but start one program. `directory` is the
 * one that -D names, or NULL. */
bool shell_command_argv(struct shell_cache *cache, const char *command,
                        const struct strings *environment, const char *directory,
                        struct strings *argv);
/* If the program is a function that bash has exported, appends what must stand before its name,
 * and returns true. */
bool shell_function_argv(const char *program, const struct strings *environment,
                         struct strings *argv);

#endif
