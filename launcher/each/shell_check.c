#include "launcher/each/shell_check.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/each/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { SYNTAX_BATCH = 4 << 20 };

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
        else if (!quote && strchr("\"'`", *next))
            quote = *next;
    }
    return NULL;
}

static bool is_punctuation(const char *rest)
{
    return strchr(SHELL_BLANKS ";&|<>()", *rest) != NULL;
}

/* What stands in parentheses belongs to the word. */
static const char *end_of_word(const char *word)
{
    const char *next = word;
    for (unsigned depth = 0; (next = shell_find_unquoted(next, is_punctuation)); next++) {
        if (*next == '(')
            depth++;
        else if (depth == 0)
            return next == word ? next + 1 : next;
        else if (*next == ')')
            depth--;
    }
    return word + strlen(word);
}

/* Words, and operators such as "&&" and ">&", up to any comment. */
static void split_tokens(const char *command, struct strings *tokens)
{
    while (*(command += strspn(command, SHELL_BLANKS)) && *command != '#') {
        const size_t operator_length = strspn(command, ";&|<>");
        const char *end = operator_length ? command + operator_length : end_of_word(command);
        strings_adopt(tokens, xstrndup(command, (size_t)(end - command)));
        command = end;
    }
}

static bool is_among(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (const char *found = words; (found = strstr(found, word)); found++)
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || !found[length]))
            return true;
    return false;
}

static bool is_assignment(const char *word)
{
    const char *end = word + strspn(word, NAME_CHARACTERS);
    return end > word && (*end == '=' || starts_with(end, "+="));
}

static bool writes_file(char *const token[])
{
    return is_among(token[0], "> >| &> >> &>>") && token[1] && !starts_with(token[1], "/dev/");
}

/* Those that print something when they have no operand need one here. */
static bool changes_shell(char *const words[], size_t count)
{
    static const struct {
        const char *commands, *verbs; /* NULL for any operand */
    } changers[] = {
        {"export unset declare typeset readonly alias source . ulimit umask shopt", NULL},
        {"module", "load add unload rm purge use unuse swap switch restore reset --force -q"},
        {"conda mamba micromamba", "activate deactivate"},
        {"spack", "load unload"},
    };
    bool has_operand = false;
    for (size_t i = 1; i < count; i++)
        has_operand |= *words[i] != '-';
    for (size_t i = 0; count > 1 && i < LENGTH_OF(changers); i++)
        if (is_among(words[0], changers[i].commands))
            return changers[i].verbs ? is_among(words[1], changers[i].verbs) : has_operand;
    if (strcmp(words[0], "ml") == 0)
        return has_operand && !is_among(words[1], "av avail list spider show");
    return is_among(words[0], "cd pushd popd deactivate wait") ||
           (count > 1 && is_among(words[0], "set trap"));
}

/* Its first word that changes the shell, if the line does nothing else; or else NULL. */
static const char *find_idle_change(const struct strings *tokens)
{
    const char *first = NULL;
    for (size_t start = 0, end; start < tokens->count; start = end + 1) {
        for (end = start; end < tokens->count && !is_among(tokens->items[end], "; && ||"); end++)
            if (writes_file(&tokens->items[end]) || is_among(tokens->items[end], "| |& &"))
                return NULL;
        size_t name = start;
        while (name < end && is_assignment(tokens->items[name]))
            name++;
        const bool is_neutral = name < end && is_among(tokens->items[name], "exit true :");
        if (name < end && !is_neutral && !changes_shell(&tokens->items[name], end - name))
            return NULL;
        if (!first && !is_neutral && start < end)
            first = tokens->items[name < end ? name : start];
    }
    return first;
}

static bool check_effect(const struct strings *tokens, struct error *error)
{
    const char *change = find_idle_change(tokens);
    if (!change)
        return true;
    if (strcmp(change, "wait") == 0)
        return fail_usage(error, "to wait for the lines above, write wait alone on a line");
    return fail_usage(error,
                      "'%.60s' changes only this line's own shell, and no later line's; do it "
                      "before pxrun, or join it to a command with &&%s",
                      change, is_among(change, "source .") ? "; bash FILE runs a script" : "");
}

static bool check_redirections(const char *command, const struct strings *tokens,
                               struct error *error)
{
    static const char *const own_to_task[] = {"PROCID", "LOCALID", "RANK", "$$"};
    for (size_t i = 0; i < LENGTH_OF(own_to_task); i++)
        if (strstr(command, own_to_task[i]))
            return true;
    for (size_t i = 0; i < tokens->count; i++) {
        const char *file = tokens->items[i + 1];
        const bool is_tee = strcmp(tokens->items[i], "tee") == 0 && i > 0 &&
                            is_among(tokens->items[i - 1], "| |&") && file && *file != '-' &&
                            !starts_with(file, "/dev/");
        if (is_tee ||
            (writes_file(&tokens->items[i]) && !strstr(tokens->items[i], ">>") && *file != '>'))
            return fail_usage(error,
                              "each of its tasks runs the whole line, so they would overwrite each "
                              "other in %.80s; let the line call pxrun, as in -c4 -- pxrun -n4 "
                              "./app >out, or write -o or -e and a plain name before ' -- '",
                              file);
    }
    return true;
}

static bool check_variables(const char *command, struct error *error)
{
    static const char *const foreign[] = {"DISBATCH_STREAM_INDEX", "DISBATCH_REPEAT_INDEX",
                                          "DISBATCH_NAMETASKS", "PARALLEL_SEQ", "PARALLEL_JOBSLOT"};
    for (size_t i = 0; strchr(command, '$') && i < LENGTH_OF(foreign); i++)
        if (strstr(command, foreign[i]) && !getenv(foreign[i]))
            return fail_usage(error,
                              "only another tool sets %s; --export=ALL,%s={#} makes it the line's "
                              "number",
                              foreign[i], foreign[i]);
    return true;
}

static bool is_no_break_space(const char *rest)
{
    return starts_with(rest, NO_BREAK_SPACE);
}

static bool is_last_backslash(const char *rest)
{
    return strcmp(rest, "\\") == 0;
}

bool shell_check_command(const char *command, bool has_several_tasks, struct error *error)
{
    if (strstr(command, NO_BREAK_SPACE) && shell_find_unquoted(command, is_no_break_space))
        return fail_usage(error, "it has a no-break space, as text from a web page does; type a "
                                 "plain one, or put it in quotes");
    if (strchr(command, '\\') && shell_find_unquoted(command, is_last_backslash))
        return fail_usage(error, "it ends in a backslash, but each line is a command of its own; "
                                 "join it with the next");
    struct strings tokens = {0};
    split_tokens(command, &tokens);
    const bool is_good = check_effect(&tokens, error) && check_variables(command, error) &&
                         (!has_several_tasks || check_redirections(command, &tokens, error));
    strings_free(&tokens);
    return is_good;
}

bool shell_check_one_program(const char *command, struct error *error)
{
    if (!strchr(command, ':'))
        return true;
    struct strings tokens = {0};
    split_tokens(command, &tokens);
    bool has_launcher = false, is_good = true;
    for (size_t i = 1; is_good && !has_launcher && i + 1 < tokens.count; i++) {
        const char *before = basename(tokens.items[i - 1]);
        has_launcher = is_among(before, "pxrun srun prterun") || starts_with(before, "mpirun") ||
                       starts_with(before, "mpiexec");
        if (!has_launcher && strcmp(tokens.items[i], ":") == 0 && *tokens.items[i + 1] == '-')
            is_good =
                fail_usage(error, "a line is one program, and ':' would be its argument; write "
                                  "-c3 -- pxrun -n1 a : -n2 b, or put the ':' in quotes");
    }
    strings_free(&tokens);
    return is_good;
}

bool shell_check_comment(const char *comment, struct error *error)
{
    static const char directive[] = "#DISBATCH";
    static const struct {
        const char *word, *advice;
    } kinds[] = {
        {"BARRIER", "write wait alone on a line; --max-failures=1 does what CHECK does"},
        {"PREFIX", "put that text on each line, or give pxrun -D or --export"},
        {"SUFFIX", "put that text on each line, or give pxrun -o '{#}.log'"},
        {"REPEAT", "write each line out, or run seq N | pxrun --each=- PROGRAM"},
        {"", "run that before or after the list, as a pxrun of its own"},
    };
    if (strncasecmp(comment, directive, strlen(directive)) != 0)
        return true;
    size_t kind = 0;
    while (!strcasestr(comment, kinds[kind].word))
        kind++;
    return fail_usage(error, "'%.60s' is a directive of disBatch's; %s", comment,
                      kinds[kind].advice);
}

/* Bash parses a whole line before it runs any of it, and the first that it runs is the return. The
 * braces make an unfinished line an error. Some errors end the shell, hence the trap. */
static void parse_collected(struct syntax_check *check)
{
    static char *const argv[] = {
        BASH_PATH, "-c",
        "shopt -s extglob; exec 2>/dev/null; trap 'echo $number' EXIT;"
        "parses() { eval \"return 0; { $1\"$'\\n}'; };"
        "while read -r number && IFS= read -r line; do parses \"$line\" || echo $number; done",
        NULL};
    int input = memfd_create("pxrun-lines", MFD_CLOEXEC);
    struct buffer output = {0};
    if (input >= 0 && write_all(input, check->commands.data, check->commands.length) &&
        lseek(input, 0, SEEK_SET) == 0)
        runner_capture(
            &(struct runner_spec){.argv = argv, .environment = (char *[]){NULL}, .fds = {input}},
            &output, &(struct error){0});
    const char *next = buffer_text(&output);
    for (uint64_t number; number_scan(&next, UINT64_MAX, &number) && *next++ == '\n';)
        buffer_append(&check->bad_lines, &number, sizeof number);
    buffer_free(&output);
    close_once(&input);
    check->commands.length = 0;
}

void syntax_check_add(struct syntax_check *check, uint64_t line_number, const char *command)
{
    if (shell_is_plain(command))
        return;
    buffer_printf(&check->commands, "%" PRIu64 "\n%s\n", line_number, command);
    if (check->commands.length >= SYNTAX_BATCH)
        parse_collected(check);
}

void syntax_check_finish(struct syntax_check *check)
{
    if (check->commands.length > 0)
        parse_collected(check);
    buffer_free(&check->commands);
}
