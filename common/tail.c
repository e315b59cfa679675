#include "common/tail.h"

#include "common/memory.h"

enum { TAIL_LINES = 3 };

void tail_keep(struct buffer *tail, struct bytes bytes)
{
    const size_t length = MIN(bytes.length, TAIL_BYTES);
    buffer_append(tail, bytes.data + bytes.length - length, length);
    if (tail->length > TAIL_BYTES)
        buffer_drop(tail, tail->length - TAIL_BYTES);
}

char *tail_lines(const struct buffer *tail)
{
    size_t end = tail->length;
    while (end > 0 && tail->data[end - 1] == '\n')
        end--;
    size_t start = end;
    for (size_t lines = 1; start > 0; start--)
        if (tail->data[start - 1] == '\n' && lines++ == TAIL_LINES)
            break;
    while (start < end && (tail->data[start] & 0xc0) == 0x80)
        start++; /* the rest of a character of UTF-8 that was cut */

    char *text = xcalloc(end - start + 1, 1);
    for (size_t i = start; i < end; i++)
        text[i - start] = (char)(tail->data[i] ? tail->data[i] : '?');
    return text;
}
