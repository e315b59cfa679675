#include "launcher/each/shell.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:,+@%=-"

const char *shell_find_unquoted(const char *line, bool (*matches)(const char *rest))
{
    char quote = '\0';
    for (const char *next = line; *next; next++) {
        if (!quote && matches(next))
            return next;
        if (*next == '\\' && next[1] && quote != '\'')
            next++;
        else if (*next == quote)
            quote = '\0';
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
    }
    return NULL;
}

void shell_append_quoted(struct buffer *text, const char *word)
{
    const char *quote = *word && !word[strspn(word, PLAIN_CHARACTERS)] ? "" : "'";
    buffer_printf(text, "%s", quote);
    for (; *word; word++) {
        if (*word == '\'')
            buffer_printf(text, "'\\''");
        else
            buffer_append(text, word, 1);
    }
    buffer_printf(text, "%s", quote);
}

/* Some systems have programs of these names, which do something else than the shell's own. */
static bool belongs_to_shell(const char *word)
{
    static const char *const words[] = {
        "alias", "bg",     "cd",  "command", "fc",   "fg",   "getopts", "hash",    "jobs",  "kill",
        "read",  "printf", "pwd", "test",    "time", "type", "ulimit",  "unalias", "umask",
    };
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return strchr(word, '=') != NULL;
}

/* A shell also runs a script that does not name its interpreter. The kernel does not. */
static bool kernel_can_run(const char *path)
{
    char start[5] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    const bool has_start = fd >= 0 && read(fd, start, sizeof start - 1) > 0;
    close_once(&fd);
    return has_start && (starts_with(start, "#!") || starts_with(start, "\177ELF"));
}

static bool is_program(const char *word, const char *search_path)
{
    if (strchr(word, '/'))
        return kernel_can_run(word);
    struct strings folders = {0};
    strings_split(&folders, search_path, ":");
    bool exists = false, can_run = false;
    for (size_t i = 0; !exists && i < folders.count; i++) {
        char *path = xasprintf("%s/%s", folders.items[i], word);
        exists = access(path, X_OK) == 0;
        can_run = exists && kernel_can_run(path);
        free(path);
    }
    strings_free(&folders);
    return can_run;
}

static bool is_exported_function(const char *word, const struct strings *environment)
{
    char *name = xasprintf("BASH_FUNC_%s%%%%", word);
    const bool is_function = environment_get(environment, name) != NULL;
    free(name);
    return is_function;
}

static bool runs_without_shell(struct shell_cache *cache, const char *word,
                               const struct strings *environment)
{
    const char *search_path = environment_get(environment, "PATH");
    if (!search_path || is_exported_function(word, environment))
        return false;
    if (!cache->program || strcmp(cache->program, word) != 0 ||
        strcmp(cache->search_path, search_path) != 0) {
        shell_cache_free(cache);
        *cache = (struct shell_cache){xstrdup(word), xstrdup(search_path),
                                      is_program(word, search_path)};
    }
    return cache->runs_without_shell;
}

static bool starts_another_command(const char *rest)
{
    const bool redirects = *rest == '&' && (rest[1] == '>' || strchr("<>", rest[-1]));
    return strchr(";&|()`", *rest) && !redirects;
}

/* A shell that waited for its one program would die of a signal that the program is meant to
 * catch, and take the line's status with it. */
void shell_command_argv(struct shell_cache *cache, const char *command,
                        const struct strings *environment, const char *directory,
                        struct strings *argv)
{
    char *word = xstrndup(command, strspn(command, PLAIN_CHARACTERS));
    const char *rest = command + strlen(word);
    const bool is_one_program = *word && !belongs_to_shell(word) && strchr(SHELL_BLANKS, *rest) &&
                                !shell_find_unquoted(rest, starts_another_command);
    const bool is_known = is_one_program && runs_without_shell(cache, word, environment);
    const bool is_plain = !rest[strspn(rest, PLAIN_CHARACTERS SHELL_BLANKS)];
    if (is_known && is_plain && !directory) {
        strings_split(argv, command, SHELL_BLANKS);
    } else {
        const bool makes_way = is_known || (is_one_program && strchr(word, '/'));
        strings_add(argv, access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh");
        strings_add(argv, "-c");
        strings_adopt(argv, xasprintf("%s%s", makes_way ? "exec " : "", command));
    }
    free(word);
}

void shell_cache_free(struct shell_cache *cache)
{
    free(cache->program);
    free(cache->search_path);
    *cache = (struct shell_cache){0};
}
