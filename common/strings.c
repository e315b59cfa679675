#include "common/strings.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void strings_adopt(struct strings *list, char *text)
{
    if (list->count + 2 > list->capacity) {
        list->capacity = MAX(8, 2 * list->capacity);
        list->items = xreallocarray(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
    strings_adopt(list, xstrdup(text));
}

void strings_add_all(struct strings *list, char *const *texts)
{
    for (; texts && *texts; texts++)
        strings_add(list, *texts);
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        const size_t length = strcspn(text, separators);
        strings_adopt(list, xstrndup(text, length));
        text += length;
    }
}

size_t strings_find(const struct strings *list, const char *text)
{
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index], text) != 0)
        index++;
    return index;
}

char *strings_join(const struct strings *list, char separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            buffer_append(&joined, &separator, 1);
        buffer_append(&joined, list->items[i], strlen(list->items[i]));
    }
    return buffer_take(&joined);
}

void strings_remove(struct strings *list, size_t index)
{
    free(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1],
            (list->count-- - index) * sizeof *list->items);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void make_printable(char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = ' ';
}
