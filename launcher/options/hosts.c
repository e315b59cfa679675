#include "launcher/options/hosts.h"

#include "common/limits.h"
#include "common/number.h"
#include "launcher/options/lines.h"

#include <string.h>

#define SEPARATORS ", \t\r\n"

/* The length of the entry at `text`. A comma between brackets does not end it. */
static size_t entry_length(const char *text)
{
    bool in_brackets = false;
    size_t length = 0;
    for (; text[length] && (in_brackets || !strchr(SEPARATORS, text[length])); length++)
        if (text[length] == '[' || text[length] == ']')
            in_brackets = text[length] == '[';
    return length;
}

static bool append_entry(struct buffer *list, const char *entry, size_t length, struct error *error)
{
    if (memchr(entry, '=', length))
        return fail_usage(error, "'%.*s' is no host; write HOST, or HOST*COUNT", (int)length,
                          entry);
    const char *star = memchr(entry, '*', length);
    uint64_t repeats = 1;
    if (star) {
        const char *cursor = star + 1;
        if (star == entry || !number_scan(&cursor, MAX_TASKS_PER_NODE, &repeats) || repeats == 0 ||
            cursor != entry + length)
            return fail_usage(error, "in '%.*s', expected HOST*COUNT with a count from 1 to %d",
                              (int)length, entry, MAX_TASKS_PER_NODE);
        length = (size_t)(star - entry);
    }
    if (list->length + repeats * (length + 1) > MAX_TEXT_FILE)
        return fail_usage(error, "written out, the host list is longer than the limit of %d MiB",
                          MAX_TEXT_FILE >> 20);
    while (repeats-- > 0) {
        if (list->length > 0)
            buffer_append(list, ",", 1);
        buffer_append(list, entry, length);
    }
    return true;
}

static bool append_entries(struct buffer *list, const char *text, struct error *error)
{
    while (*(text += strspn(text, SEPARATORS))) {
        const size_t length = entry_length(text);
        if (!append_entry(list, text, length, error))
            return false;
        text += length;
    }
    return true;
}

static char *finish(struct buffer *list, bool good, struct error *error)
{
    if (good && list->length > 0)
        return buffer_take(list);
    if (good)
        fail_usage(error, "it names no host");
    buffer_free(list);
    return NULL;
}

char *hosts_from_text(const char *text, struct error *error)
{
    struct buffer list = {0};
    return finish(&list, append_entries(&list, text, error), error);
}

char *hosts_from_file(const char *path, struct error *error)
{
    struct buffer list = {0};
    struct lines lines = {0};
    bool good = lines_open(&lines, path, error);
    for (const char *line; good && (line = lines_next(&lines));)
        if (!append_entries(&list, line, error))
            good = fail_usage(error, "line %zu: %s", lines.number, error->text);
    lines_close(&lines);
    return finish(&list, good, error);
}
