#include "launcher/each/placeholders.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/strings.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static const struct placeholder {
    const char *text;
    bool drops_folder, drops_name, drops_extension;
} text_placeholders[] = {
    {.text = "{}"},
    {"{.}", .drops_extension = true},
    {"{/}", .drops_folder = true},
    {"{//}", .drops_name = true},
    {"{/.}", .drops_folder = true, .drops_extension = true},
};

static const struct placeholder *placeholder_at(const char *text)
{
    for (size_t i = 0; *text == '{' && i < LENGTH_OF(text_placeholders); i++)
        if (starts_with(text, text_placeholders[i].text))
            return &text_placeholders[i];
    return NULL;
}

bool has_text_placeholder(const char *text)
{
    for (; text && (text = strchr(text, '{')); text++)
        if (placeholder_at(text))
            return true;
    return false;
}

bool has_number_placeholder(const char *text)
{
    return text && strstr(text, NUMBER_PLACEHOLDER);
}

bool has_placeholder(const char *text)
{
    return has_text_placeholder(text) || has_number_placeholder(text);
}

static void append_part(struct buffer *result, const struct placeholder *placeholder,
                        const char *line, char doubled)
{
    char *copy = xstrdup(line);
    char *name = strrchr(copy, '/') ? strrchr(copy, '/') + 1 : copy;
    if (placeholder->drops_extension && strchr(name, '.'))
        *strrchr(name, '.') = '\0';
    const char *part = placeholder->drops_folder ? name : copy;
    if (placeholder->drops_name)
        part = dirname(copy);
    for (; *part; part++)
        buffer_append(result, (char[]){*part, *part}, *part == doubled ? 2 : 1);
    free(copy);
}

char *placeholders_replace(const char *text, const char *line, uint64_t number, char doubled)
{
    struct buffer result = {0};
    while (*text) {
        const struct placeholder *placeholder = placeholder_at(text);
        if (placeholder) {
            append_part(&result, placeholder, line, doubled);
            text += strlen(placeholder->text);
        } else if (starts_with(text, NUMBER_PLACEHOLDER)) {
            buffer_printf(&result, "%" PRIu64, number);
            text += strlen(NUMBER_PLACEHOLDER);
        } else {
            buffer_append(&result, text++, 1);
        }
    }
    return buffer_take(&result);
}

/* The length of GNU parallel's {1}, {1.} and so on at `brace`, or 0. ${1} is the shell's, a text
 * with {0} is Python's, and {2} within a word is a regular expression's. */
static size_t length_of_column(const char *text, const char *brace)
{
    const char *end = brace + 1 + strspn(brace + 1, "0123456789");
    const bool is_first = starts_with(brace, "{1") && end == brace + 2;
    if (end == brace + 1 || strstr(text, "{0") || (brace > text && (!is_first || brace[-1] == '$')))
        return 0;
    end += strspn(end, "/.");
    return *end == '}' ? (size_t)(end + 1 - brace) : 0;
}

bool placeholders_check(const char *text, struct error *error)
{
    if (text && starts_with(text, ":::") && text[strspn(text, ":+")] == '\0')
        return fail_usage(error,
                          "'%s' is GNU parallel's; put one argument on each line of the list, as "
                          "in: printf '%%s\\n' a b c | pxrun --each=- PROGRAM",
                          text);
    for (const char *brace = text; brace && (brace = strchr(brace, '{')); brace++) {
        const size_t length = length_of_column(text, brace);
        if (length > 0)
            return fail_usage(error,
                              "%.*s in '%.200s' is a column of GNU parallel's, but a line is one "
                              "argument; write {}, or make each line a whole command",
                              (int)length, brace, text);
        if (starts_with(brace, "{%}") || (starts_with(brace, "{=") && strstr(brace, "=}")))
            return fail_usage(error,
                              "'%.200s' has a placeholder that only GNU parallel knows; there are "
                              "{}, {.}, {/}, {//}, {/.} and {#}, and each line gets CPUs and GPUs "
                              "of its own",
                              text);
    }
    return true;
}
