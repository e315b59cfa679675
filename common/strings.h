/* A list that owns its strings. A zeroed list is empty; any other ends in NULL, like argv. */
#ifndef COMMON_STRINGS_H
#define COMMON_STRINGS_H

#include <stdbool.h>
#include <stddef.h>

struct strings {
    char **items;
    size_t count;
    size_t capacity;
};

/* Appends `text` itself, which the list now owns. */
void strings_adopt(struct strings *list, char *text);
/* Appends a copy. */
void strings_add(struct strings *list, const char *text);
/* Appends copies of an array that ends in NULL, or is NULL. */
void strings_add_all(struct strings *list, char *const *texts);
/* Appends the non-empty pieces of `text` between any of the `separators`. */
void strings_split(struct strings *list, const char *text, const char *separators);
/* The index of the first that equals `text`, or the count if there is none. */
size_t strings_find(const struct strings *list, const char *text);
/* The items with the separator between them. The caller frees it. */
char *strings_join(const struct strings *list, char separator);
void strings_remove(struct strings *list, size_t index);
void strings_free(struct strings *list);

bool starts_with(const char *text, const char *prefix);
/* Replaces control characters, so that a user's text cannot break a line or steer a terminal. */
void make_printable(char *text);

#endif
