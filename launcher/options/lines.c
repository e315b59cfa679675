#include "launcher/options/lines.h"

#include "common/limits.h"
#include "common/strings.h"

#include <ctype.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text that was copied from a web page */

bool lines_open(struct lines *lines, const char *path, struct error *error)
{
    if (!buffer_read_file(&lines->text, path, MAX_TEXT_FILE, error))
        return false;
    lines->rest = buffer_text(&lines->text);
    if (strlen(lines->rest) != lines->text.length)
        return fail_usage(error, "%s is not plain text; save it as UTF-8", path);
    if (starts_with(lines->rest, BYTE_ORDER_MARK))
        lines->rest += strlen(BYTE_ORDER_MARK);
    for (char *c = lines->rest; *c; c++) {
        if (starts_with(c, NO_BREAK_SPACE))
            c[0] = c[1] = ' ';
        else if (*c == '\r' && c[1] != '\n')
            *c = '\n';
    }
    return true;
}

/* Quotes that open after an = protect a #. */
static char *find_comment(char *line)
{
    while (*(line += strcspn(line, "#=")) == '=') {
        line += 1 + strspn(line + 1, " \t");
        if ((*line == '"' || *line == '\'') && strchr(line + 1, *line))
            line = strchr(line + 1, *line);
    }
    return line;
}

char *lines_next(struct lines *lines)
{
    while (*lines->rest) {
        char *line = lines->rest;
        char *end = strchrnul(line, '\n');
        lines->rest = end + (*end != '\0');
        lines->number++;
        *end = '\0';
        *find_comment(line) = '\0';
        line = trim(line);
        if (*line)
            return line;
    }
    return NULL;
}

void lines_close(struct lines *lines)
{
    buffer_free(&lines->text);
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}
