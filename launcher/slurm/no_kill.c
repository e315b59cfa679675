#include "launcher/slurm/no_kill.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/runner.h"
#include "common/strings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_TEXT = 4 << 20, SECONDS_FOR_SCONTROL = 2 };

static bool has_option(const char *line)
{
    struct strings words = {0};
    strings_split(&words, line, " \t\r");
    const bool found =
        strings_find(&words, "--no-kill") < words.count || strings_find(&words, "-k") < words.count;
    strings_free(&words);
    return found;
}

static bool is_on_line_after(const char *text, const char *start)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    bool found = false;
    for (size_t i = 0; i < lines.count; i++)
        found |= starts_with(lines.items[i] + strspn(lines.items[i], " "), start) &&
                 has_option(lines.items[i]);
    strings_free(&lines);
    return found;
}

/* Blanks stand for NULs in the result, which the caller frees. */
static char *read_text(const char *path)
{
    struct buffer text = {0};
    buffer_read_file(&text, path, LONGEST_TEXT, &(struct error){0});
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] == '\0')
            text.data[i] = ' ';
    return buffer_take(&text);
}

static char *read_of_process(uint64_t pid, const char *name)
{
    char *path = xasprintf("/proc/%u/%s", (unsigned)pid, name);
    char *text = read_text(path);
    free(path);
    return text;
}

static bool process_shows_it(uint64_t pid)
{
    char *line = read_of_process(pid, "cmdline");
    struct strings words = {0};
    strings_split(&words, line, " ");
    bool found =
        words.count > 0 && strcmp(basename(words.items[0]), "salloc") == 0 && has_option(line);
    for (size_t i = 0; i < words.count && !found; i++) {
        if (strcmp(basename(words.items[i]), "slurm_script") != 0)
            continue;
        char *script = read_text(words.items[i]);
        found = is_on_line_after(script, "#SBATCH");
        free(script);
    }
    strings_free(&words);
    free(line);
    return found;
}

static uint64_t parent_of(uint64_t pid)
{
    static const char key[] = "\nPPid:\t";
    char *status = read_of_process(pid, "status");
    const char *found = strstr(status, key);
    const uint64_t parent = found ? strtoull(found + strlen(key), NULL, 10) : 0;
    free(status);
    return parent;
}

bool slurm_job_shows_no_kill(const char *job_id)
{
    if (getenv("SBATCH_NO_KILL") || getenv("SALLOC_NO_KILL"))
        return true;
    for (uint64_t pid = (uint64_t)getppid(); pid > 1; pid = parent_of(pid))
        if (process_shows_it(pid))
            return true;
    struct buffer output = {0};
    const struct runner_spec spec = {
        .argv = (char *[]){"scontrol", "show", "job", (char *)job_id, NULL},
        .seconds = SECONDS_FOR_SCONTROL};
    runner_capture(&spec, &output, &(struct error){0});
    const bool found = is_on_line_after(buffer_text(&output), "SubmitLine=");
    buffer_free(&output);
    return found;
}
