/* The little of the shell's language that a list needs. */
#ifndef EACH_SHELL_H
#define EACH_SHELL_H

#include "common/buffer.h"
#include "common/strings.h"

#define SHELL_BLANKS " \t"

/* The first place that matches and is neither quoted nor escaped, or NULL. */
const char *shell_find_unquoted(const char *line, bool (*matches)(const char *rest));

/* Appends a word as it would be typed. */
void shell_append_quoted(struct buffer *text, const char *word);

/* Remembers the latest program that it has looked for. A zeroed one is ready. */
struct shell_cache {
    char *program, *search_path;
    bool runs_without_shell;
};

void shell_cache_free(struct shell_cache *cache);

/* Appends the arguments that run a shell command. Like make, it spares the shell where that would
 * do nothing but start one program. `directory` is the one that -D names, or NULL. */
void shell_command_argv(struct shell_cache *cache, const char *command,
                        const struct strings *environment, const char *directory,
                        struct strings *argv);

#endif
