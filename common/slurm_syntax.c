#include "common/slurm_syntax.h"

#include "common/limits.h"
#include "common/memory.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"

enum { DEEPEST_INCLUDE = 8 };

/* A word, or whatever is between double quotes. The caller frees it. */
static char *scan_value(const char **cursor)
{
    const bool quoted = **cursor == '"';
    *cursor += quoted;
    const size_t length = strcspn(*cursor, quoted ? "\"" : BLANKS);
    char *value = xstrndup(*cursor, length);
    *cursor += length;
    *cursor += **cursor == '"';
    return value;
}

/* Splits a line into names and values in turn. It has any number of "Name = value", and ends at
 * anything else, such as scontrol's "sec". */
static void split_line(const char *line, struct strings *words)
{
    for (;;) {
        const char *name = line + strspn(line, BLANKS);
        const size_t name_length = strcspn(name, "=" BLANKS);
        line = name + name_length;
        line += strspn(line, BLANKS);
        if (*line++ != '=')
            return;
        line += strspn(line, BLANKS);
        strings_adopt(words, xstrndup(name, name_length));
        strings_adopt(words, scan_value(&line));
    }
}

/* Takes one line off the text: without its comment, and joined to the next by a last backslash. */
static void scan_line(const char **cursor, struct buffer *line)
{
    const char *text = *cursor;
    line->length = 0;
    for (; *text && *text != '\n'; text++) {
        if (*text == '#') {
            text += strcspn(text, "\n");
            break;
        }
        if (*text == '\\' && text[1]) {
            const char *after = text + 1 + strspn(text + 1, BLANKS);
            if (*after == '#' && after > text + 1)
                after += strcspn(after, "\n");
            if (*after == '\n') {
                text = after;
                continue;
            }
            text++;
        }
        buffer_append(line, text, 1);
    }
    *cursor = *text ? text + 1 : text;
}

bool slurm_syntax_next_line(const char **cursor, struct strings *words)
{
    strings_free(words);
    if (!**cursor)
        return false;
    struct buffer line = {0};
    scan_line(cursor, &line);
    split_line(buffer_text(&line), words);
    buffer_free(&line);
    return true;
}

const char *slurm_syntax_value(const struct strings *words, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; i < words->count; i += 2)
        if (strcasecmp(words->items[i], name) == 0)
            value = words->items[i + 1];
    return value;
}

char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    if (*name == '/' || !slash)
        return xstrdup(name);
    return xasprintf("%.*s/%s", (int)(slash - path), path, name);
}

/* slurm.conf has said it by then. For another file, the job's variable does. */
static void add_cluster_name(struct buffer *name, const char *text)
{
    const char *of_job = getenv("SLURM_CLUSTER_NAME");
    char *cluster = xstrdup(of_job ? of_job : "");
    for (struct strings words = {0}; slurm_syntax_next_line(&text, &words);) {
        const char *value = slurm_syntax_value(&words, "ClusterName");
        if (value) {
            free(cluster);
            cluster = xstrdup(value);
        }
    }
    for (const char *c = cluster; *c; c++)
        buffer_printf(name, "%c", tolower((unsigned char)*c));
    free(cluster);
}

/* The file name of an Include line, in which %c is the cluster's name. NULL for any other line. */
static char *included_name(const char *line, struct buffer *text_so_far)
{
    static const char keyword[] = "include";
    line += strspn(line, " \t");
    if (strncasecmp(line, keyword, strlen(keyword)) != 0 ||
        !isblank((unsigned char)line[strlen(keyword)]))
        return NULL;
    line += strlen(keyword);
    line += strspn(line, " \t");
    struct buffer name = {0};
    while (!strchr(" \t\r#", *line)) {
        if (!starts_with(line, "%c")) {
            buffer_append(&name, line++, 1);
            continue;
        }
        line += strlen("%c");
        add_cluster_name(&name, buffer_text(text_so_far));
    }
    return buffer_take(&name);
}

static bool append_files(struct buffer *text, const char *pattern, unsigned depth);

static bool append_file(struct buffer *text, const char *path, unsigned depth)
{
    struct buffer file = {0};
    bool complete = buffer_read_file(&file, path, MAX_TEXT_FILE, &(struct error){0});
    char *rest = buffer_text(&file);
    for (const char *line; complete && (line = strsep(&rest, "\n"));) {
        char *name = included_name(line, text);
        if (!name) {
            buffer_printf(text, "%s\n", line);
            continue;
        }
        char *pattern = path_beside(path, name);
        complete = depth < DEEPEST_INCLUDE && append_files(text, pattern, depth + 1);
        free(pattern);
        free(name);
    }
    buffer_free(&file);
    return complete;
}

static bool append_files(struct buffer *text, const char *pattern, unsigned depth)
{
    glob_t found = {0};
    bool complete = glob(pattern, 0, NULL, &found) == 0;
    for (size_t i = 0; complete && i < found.gl_pathc; i++)
        complete = append_file(text, found.gl_pathv[i], depth);
    globfree(&found);
    return complete;
}

bool slurm_syntax_read_file(struct buffer *text, const char *path)
{
    return append_file(text, path, 0);
}
