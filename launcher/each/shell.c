#include "launcher/each/shell.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:,+@%=-"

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

static bool starts_with_keyword(const char *command)
{
    static const char *const keywords[] = {"case",   "coproc", "do",   "done",     "elif", "else",
                                           "esac",   "fi",     "for",  "function", "if",   "in",
                                           "select", "then",   "time", "until",    "while"};
    const size_t length = strcspn(command, SHELL_BLANKS);
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        if (length == strlen(keywords[i]) && starts_with(command, keywords[i]))
            return true;
    return false;
}

bool shell_is_plain(const char *command)
{
    return !command[strspn(command, PLAIN_CHARACTERS SHELL_BLANKS)] &&
           !starts_with_keyword(command);
}

/* Some systems have programs of these names, which do something else than the shell's own. Those
 * called true and false do the same. */
static bool belongs_to_shell(const char *word)
{
    static const char *const builtins[] = {
        ".",         ":",        "alias",   "bg",       "bind",    "break",    "builtin", "caller",
        "cd",        "command",  "compgen", "complete", "compopt", "continue", "declare", "dirs",
        "disown",    "echo",     "enable",  "eval",     "exec",    "exit",     "export",  "fc",
        "fg",        "getopts",  "hash",    "help",     "history", "jobs",     "kill",    "let",
        "local",     "logout",   "mapfile", "popd",     "printf",  "pushd",    "pwd",     "read",
        "readarray", "readonly", "return",  "set",      "shift",   "shopt",    "source",  "suspend",
        "test",      "times",    "trap",    "type",     "typeset", "ulimit",   "umask",   "unalias",
        "unset",     "wait"};
    for (size_t i = 0; i < LENGTH_OF(builtins); i++)
        if (strcmp(word, builtins[i]) == 0)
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
    /* The file that BASH_ENV names may define the word, or set what the program needs. */
    const char *startup_file = environment_get(environment, "BASH_ENV");
    if (cache->is_off || !search_path || (startup_file && *startup_file) ||
        belongs_to_shell(word) || is_exported_function(word, environment))
        return false;
    if (!cache->program || strcmp(cache->program, word) != 0 ||
        strcmp(cache->search_path, search_path) != 0) {
        shell_cache_free(cache);
        *cache = (struct shell_cache){.program = xstrdup(word),
                                      .search_path = xstrdup(search_path),
                                      .runs_without_shell = is_program(word, search_path)};
    }
    return cache->runs_without_shell;
}

bool shell_command_argv(struct shell_cache *cache, const char *command,
                        const struct strings *environment, const char *directory,
                        struct strings *argv)
{
    if (!directory && shell_is_plain(command)) {
        strings_split(argv, command, SHELL_BLANKS);
        if (runs_without_shell(cache, argv->items[0], environment))
            return false;
        strings_free(argv);
    }
    strings_add(argv, access(BASH_PATH, X_OK) == 0 ? BASH_PATH : "/bin/sh");
    strings_add(argv, "-c");
    strings_add(argv, command);
    return true;
}

bool shell_function_argv(const char *program, const struct strings *environment,
                         struct strings *argv)
{
    if (!is_exported_function(program, environment))
        return false;
    strings_add_all(argv, (char *[]){BASH_PATH, "-c", "\"$@\"", "bash", NULL});
    return true;
}

void shell_cache_free(struct shell_cache *cache)
{
    free(cache->program);
    free(cache->search_path);
    *cache = (struct shell_cache){0};
}
