#include "pmix_server/step/plugins/pmi/syntax.h"

#include "common/memory.h"
#include "common/number.h"

#include <stdlib.h>
#include <string.h>

enum { PMI2_LENGTH_DIGITS = 6 };

static bool starts_with_bytes(const struct buffer *input, const char *prefix)
{
    return input->length >= strlen(prefix) && memcmp(input->data, prefix, strlen(prefix)) == 0;
}

/* A spawn has a line for each field, so that values may hold spaces. */
static enum pmi_parse parse_block(struct buffer *input, struct strings *fields)
{
    static const char last_line[] = "\nendcmd\n";
    const char *end = memmem(input->data, input->length, last_line, sizeof last_line - 1);
    if (!end)
        return input->length > PMI_MAX_REQUEST ? PMI_MALFORMED : PMI_INCOMPLETE;
    const size_t length = (size_t)(end - input->data);
    char *block = xstrndup(input->data, length);
    strings_split(fields, block, "\n");
    free(block);
    buffer_drop(input, length + sizeof last_line - 1);
    return PMI_PARSED;
}

bool pmi_is_init(const struct buffer *input)
{
    return starts_with_bytes(input, "cmd=init ");
}

enum pmi_parse pmi1_parse(struct buffer *input, struct strings *fields)
{
    if (starts_with_bytes(input, "mcmd="))
        return parse_block(input, fields);
    const char *newline = input->length ? memchr(input->data, '\n', input->length) : NULL;
    if (!newline)
        return input->length > PMI_MAX_REQUEST ? PMI_MALFORMED : PMI_INCOMPLETE;
    const size_t line_length = (size_t)(newline - input->data);
    char *line = xstrndup(input->data, line_length);
    buffer_drop(input, line_length + 1);
    for (const char *field = line; *(field += strspn(field, " "));) {
        /* These come last, and may hold spaces. */
        const bool takes_rest = starts_with(field, "value=") || starts_with(field, "message=");
        const size_t length = strcspn(field, takes_rest ? "" : " ");
        strings_adopt(fields, xstrndup(field, length));
        field += length;
    }
    free(line);
    return PMI_PARSED;
}

enum pmi_parse pmi2_parse(struct buffer *input, struct strings *fields)
{
    if (input->length < PMI2_LENGTH_DIGITS)
        return PMI_INCOMPLETE;
    char digits[PMI2_LENGTH_DIGITS + 1] = "";
    memcpy(digits, input->data, PMI2_LENGTH_DIGITS);
    const char *cursor = digits + strspn(digits, " ");
    uint64_t length;
    if (!number_scan(&cursor, PMI_MAX_REQUEST, &length))
        return PMI_MALFORMED;
    if (input->length - PMI2_LENGTH_DIGITS < length)
        return PMI_INCOMPLETE;

    struct buffer field = {0};
    const char *next = input->data + PMI2_LENGTH_DIGITS;
    for (const char *end = next + length; next < end; next++) {
        const bool doubled = *next == ';' && next + 1 < end && next[1] == ';';
        if (*next == ';' && !doubled)
            strings_adopt(fields, buffer_take(&field));
        else
            buffer_append(&field, next, 1);
        next += doubled;
    }
    buffer_free(&field);
    buffer_drop(input, PMI2_LENGTH_DIGITS + length);
    return PMI_PARSED;
}

void pmi2_format(struct buffer *output, const struct strings *fields)
{
    struct buffer body = {0};
    for (size_t i = 0; i < fields->count; i++) {
        for (const char *next = fields->items[i]; *next; next++)
            buffer_append(&body, *next == ';' ? ";;" : next, *next == ';' ? 2 : 1);
        buffer_append(&body, ";", 1);
    }
    buffer_printf(output, "%-*zu%s", PMI2_LENGTH_DIGITS, body.length, buffer_text(&body));
    buffer_free(&body);
}
