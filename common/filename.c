#include "common/filename.h"

#include "common/buffer.h"
#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PADDING = 10, NO_ARRAY_INDEX = -2 };

/* As in srun, one backslash anywhere turns all patterns off. */
static bool is_literal(const char *pattern)
{
    return strchr(pattern, '\\') != NULL;
}

static bool has_any_of(const char *pattern, const char *letters)
{
    if (is_literal(pattern))
        return false;
    for (const char *next = pattern; (next = strchr(next, '%'));) {
        next += 1 + strspn(next + 1, "0123456789");
        if (*next && strchr(letters, *next++))
            return true;
    }
    return false;
}

bool filename_is_per_task(const char *pattern)
{
    return has_any_of(pattern, "tnN");
}

bool filename_is_per_rank(const char *pattern)
{
    return has_any_of(pattern, "t");
}

static uint64_t variable(const struct filename_values *values, const char *name, uint64_t otherwise)
{
    number_parse(environment_get(values->environment, name), UINT32_MAX, &otherwise);
    return otherwise;
}

static bool number_for(char letter, const struct filename_values *values, uint64_t *number)
{
    const uint64_t job = variable(values, "SLURM_JOB_ID", 0);
    const uint64_t index = variable(values, "SLURM_ARRAY_TASK_ID", (uint32_t)NO_ARRAY_INDEX);
    const struct {
        char letter;
        uint64_t number;
    } numbers[] = {
        {'A', variable(values, "SLURM_ARRAY_JOB_ID", job)},
        {'a', index},
        {'b', index % 10},
        {'J', job},
        {'j', job},
        {'n', values->node_number},
        {'r', variable(values, "SLURM_RESTART_COUNT", 0)},
        {'s', values->step},
        {'t', values->rank},
    };
    for (size_t i = 0; i < LENGTH_OF(numbers); i++) {
        if (numbers[i].letter == letter) {
            *number = numbers[i].number;
            return true;
        }
    }
    return false;
}

static const char *text_for(char letter, const struct filename_values *values)
{
    switch (letter) {
    case '%':
        return "%";
    case 'N':
        return values->node_name;
    case 'x':
        return values->job_name;
    case 'u': {
        const struct passwd *user = getpwuid(getuid());
        return user ? user->pw_name : "nobody";
    }
    default:
        return NULL;
    }
}

/* Returns what follows the pattern at `percent`. One that means nothing stays as it is. */
static const char *expand_one(struct buffer *path, const char *percent,
                              const struct filename_values *values)
{
    const char *letter = percent + 1;
    uint64_t width = 0, number;
    number_scan(&letter, UINT32_MAX, &width);
    const char *text = text_for(*letter, values);
    if (text) {
        buffer_printf(path, "%s", text);
    } else if (number_for(*letter, values, &number)) {
        buffer_printf(path, "%0*" PRIu64, (int)MIN(width, MAX_PADDING), number);
        if (*letter == 'J')
            buffer_printf(path, ".%" PRIu64, values->step);
    } else {
        buffer_append(path, percent, 1);
        return percent + 1;
    }
    return letter + 1;
}

char *filename_expand_job(const char *pattern, const struct strings *environment)
{
    if (is_literal(pattern))
        return xstrdup(pattern);
    const uint64_t job =
        variable(&(struct filename_values){.environment = environment}, "SLURM_JOB_ID", 0);
    struct buffer result = {0};
    for (const char *percent; (percent = strchr(pattern, '%'));) {
        const char *letter = percent + 1;
        uint64_t width = 0;
        number_scan(&letter, UINT32_MAX, &width);
        const bool is_job = *letter == 'j' || *letter == 'J';
        const char *rest = *letter ? letter + 1 : letter;
        buffer_append(&result, pattern, (size_t)((is_job ? percent : rest) - pattern));
        if (is_job)
            buffer_printf(&result, "%0*" PRIu64 "%s", (int)MIN(width, MAX_PADDING), job,
                          *letter == 'J' ? ".%s" : "");
        pattern = rest;
    }
    buffer_printf(&result, "%s", pattern);
    return buffer_take(&result);
}

char *filename_make_absolute(const char *pattern)
{
    char *here = *pattern == '/' ? NULL : getcwd(NULL, 0);
    const char special = is_literal(pattern) || (here && is_literal(here)) ? '\\' : '%';
    struct buffer whole = {0};
    for (const char *c = here; c && *c; c++) {
        if (*c == special)
            buffer_append(&whole, c, 1);
        buffer_append(&whole, c, 1);
    }
    buffer_printf(&whole, "%s%s", here ? "/" : "", pattern);
    free(here);
    return buffer_take(&whole);
}

char *filename_expand(const char *pattern, const struct filename_values *values)
{
    struct buffer path = {0};
    if (*pattern != '/' && values->directory)
        buffer_printf(&path, "%s/", values->directory);
    const bool literal = is_literal(pattern);
    while (*pattern) {
        if (*pattern == '%' && !literal) {
            pattern = expand_one(&path, pattern, values);
            continue;
        }
        if (*pattern == '\\' && !*++pattern)
            break;
        buffer_append(&path, pattern++, 1);
    }
    return buffer_take(&path);
}

void filename_make_folders(const char *path, mode_t mode)
{
    char *folder = xstrdup(path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder, mode);
        *slash = '/';
    }
    free(folder);
}

int filename_open_output(const char *path, bool append)
{
    /* Always O_APPEND: several nodes, or both streams, may write to one file. */
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | (append ? 0 : O_TRUNC);
    const int fd = open(path, flags, 0666);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    filename_make_folders(path, 0777);
    return open(path, flags, 0666);
}
