#include "launcher/options/conf.h"

#include "common/environment.h"
#include "common/memory.h"
#include "launcher/options/lines.h"
#include "launcher/options/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_SETTINGS = 1000 }; /* in one file */

static bool is_yes(const char *value)
{
    return !strcasecmp(value, "yes") || !strcasecmp(value, "true") || !strcmp(value, "1");
}

static bool is_no(const char *value)
{
    return !strcasecmp(value, "no") || !strcasecmp(value, "false") || !strcmp(value, "0");
}

static const struct option_row *find_option(const char *name, struct error *error)
{
    const struct option_row *row = option_named(name);
    if (row && !(row->traits & COMMAND_ONLY))
        return row;
    const struct option_row *near = option_nearest(name);
    if (row)
        fail_usage(error, "%s is only for the command line", name);
    else if (strpbrk(name, " \t"))
        fail_usage(error, "expected 'long-option = value', not '%.200s'", name);
    else if (near)
        fail_usage(error, "unknown option '%s'; did you mean '%s'?", name, near->name);
    else
        fail_usage(error, "unknown option '%.200s'; see 'man pxrun.conf'", name);
    return NULL;
}

static char *unquote(char *value)
{
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool read_line(struct choices *choices, char *line, const struct origin *origin,
                      struct error *error)
{
    const char *name = trim(strsep(&line, "="));
    const char *value = line ? unquote(trim(line)) : "";
    const struct option_row *row = find_option(name + strspn(name, "-"), error);
    if (!row)
        return false;
    if (!*value && (line || option_needs_value(row)))
        return fail_usage(error, "%s needs a value", row->name);

    if (!option_needs_value(row) && is_no(value)) {
        choices_remove(choices, row);
        if (option_is_flag(row))
            return true;
        value = "0";
    } else if (!option_needs_value(row) && (!*value || is_yes(value))) {
        value = NULL;
    } else if (option_is_flag(row)) {
        return fail_usage(error, "%s = %.200s: expected yes or no", row->name, value);
    }
    choices_add(choices, row, value, origin->source, origin->name);
    return true;
}

static bool read_file(struct choices *choices, const char *path, enum source source,
                      struct error *error)
{
    struct lines lines = {0};
    size_t settings = 0;
    bool good = lines_open(&lines, path, error);
    for (char *line; good && (line = lines_next(&lines));) {
        char *place = xasprintf("%s:%zu", path, lines.number);
        if (++settings > MAX_SETTINGS)
            good = fail_usage(error, "%s: more than the limit of %d settings", place, MAX_SETTINGS);
        else if (!read_line(choices, line, &(struct origin){source, place}, error))
            good = fail_usage(error, "%s: %s", place, error->text);
        free(place);
    }
    lines_close(&lines);
    return good;
}

static bool read_if_present(struct choices *choices, const char *path, enum source source,
                            struct error *error)
{
    return !path || access(path, F_OK) != 0 || read_file(choices, path, source, error);
}

static char *user_file(const struct strings *environment)
{
    const char *folder = environment_get(environment, "XDG_CONFIG_HOME");
    if (folder && *folder)
        return xasprintf("%s/pxrun.conf", folder);
    const char *home = environment_get(environment, "HOME");
    return home ? xasprintf("%s/.config/pxrun.conf", home) : NULL;
}

bool conf_read(struct choices *choices, const struct strings *environment, struct error *error)
{
    const char *only = environment_get(environment, "PXRUN_CONF");
    if (only)
        return !*only || read_file(choices, only, FROM_USER_FILE, error);
    char *own = user_file(environment);
    const bool good = read_if_present(choices, SYSCONFDIR "/pxrun.conf", FROM_SITE_FILE, error) &&
                      read_if_present(choices, own, FROM_USER_FILE, error);
    free(own);
    return good;
}
