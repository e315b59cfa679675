#include "common/hostlist.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

enum { MAX_DIGITS = 18 }; /* so that a number and its successor fit in 64 bits */

/* "08-16" between brackets: the numbers from first to last, padded with zeros to `width`. */
struct range {
    uint64_t first, last;
    int width;
};

static bool scan_range(const char **cursor, struct range *range)
{
    const char *start = *cursor;
    if (!number_scan(cursor, INT64_MAX, &range->first) || *cursor - start > MAX_DIGITS)
        return false;
    range->width = (int)(*cursor - start);
    range->last = range->first;
    if (**cursor != '-')
        return true;
    ++*cursor;
    return number_scan(cursor, INT64_MAX, &range->last) && range->last >= range->first;
}

/* How many names a piece of a list makes, and the length of the longest. */
struct host_extent {
    size_t count, length;
};

static size_t add_saturating(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static size_t multiply_saturating(size_t a, size_t b)
{
    return a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

/* Measures "[1-4,7]" and moves past it. */
static bool measure_brackets(const char **cursor, struct host_extent *extent)
{
    *extent = (struct host_extent){0};
    do {
        struct range range;
        ++*cursor;
        if (!scan_range(cursor, &range))
            return false;
        const int digits = snprintf(NULL, 0, "%0*" PRIu64, range.width, range.last);
        extent->count = add_saturating(extent->count, range.last - range.first + 1);
        extent->length = MAX(extent->length, (size_t)digits);
    } while (**cursor == ',');
    return *(*cursor)++ == ']';
}

static bool ends_pattern(char c)
{
    return c == '\0' || strchr(SEPARATORS, c);
}

/* Measures one pattern, such as "rack[1-2]-gpu[0-3]", and moves past it. */
static bool measure_pattern(const char **cursor, size_t *count, struct error *error)
{
    const char *start = *cursor;
    size_t length = 0;
    *count = 1;
    while (!ends_pattern(**cursor)) {
        struct host_extent piece = {.count = 1, .length = 1};
        if (**cursor != '[' && **cursor != ']')
            ++*cursor;
        else if (**cursor == ']' || !measure_brackets(cursor, &piece))
            return fail_usage(error,
                              "bad brackets in the host list '%.80s': they hold numbers and "
                              "rising ranges, as in n[01-16,20]",
                              start);
        *count = multiply_saturating(*count, piece.count);
        length += piece.length;
        if (length > MAX_HOST_NAME)
            return fail_usage(error, "the host name '%.40s...' is longer than %d characters", start,
                              MAX_HOST_NAME);
    }
    return true;
}

static bool check_list(const char *list, size_t limit, struct error *error)
{
    size_t total = 0;
    for (const char *cursor = list; *(cursor += strspn(cursor, SEPARATORS));) {
        size_t count;
        if (!measure_pattern(&cursor, &count, error))
            return false;
        total = add_saturating(total, count);
        if (total > limit)
            return fail_usage(error, "the host list '%.80s' has more than the limit of %zu names",
                              list, limit);
    }
    return true;
}

/* Appends every way to continue `name` with the checked `pattern`. Returns the pattern's end. */
static const char *expand_pattern(struct strings *names, struct buffer *name, const char *pattern)
{
    const size_t plain = strcspn(pattern, "[" SEPARATORS);
    buffer_append(name, pattern, plain);
    const char *cursor = pattern + plain;
    if (*cursor != '[') {
        strings_add(names, buffer_text(name));
        return cursor;
    }
    const size_t stem = name->length;
    const char *rest = strchr(cursor, ']') + 1;
    const char *end = rest;
    for (struct range range; *cursor++ != ']' && scan_range(&cursor, &range);)
        for (uint64_t number = range.first; number <= range.last; number++) {
            name->length = stem;
            buffer_printf(name, "%0*" PRIu64, range.width, number);
            end = expand_pattern(names, name, rest);
        }
    return end;
}

bool hostlist_expand(struct strings *names, const char *list, size_t limit, struct error *error)
{
    if (!check_list(list, limit, error))
        return false;
    struct buffer name = {0};
    while (*(list += strspn(list, SEPARATORS))) {
        name.length = 0;
        list = expand_pattern(names, &name, list);
    }
    buffer_free(&name);
    return true;
}

/* A name taken apart: "n016" has the stem "n" and the number 16, 3 digits wide. */
struct numbered {
    size_t stem_length;
    uint64_t number;
    int width; /* 0 if the name does not end in a digit */
};

static struct numbered take_apart(const char *name)
{
    struct numbered parts = {.stem_length = strlen(name)};
    while (parts.stem_length > 0 && parts.width < MAX_DIGITS &&
           isdigit((unsigned char)name[parts.stem_length - 1])) {
        parts.stem_length--;
        parts.width++;
    }
    number_parse(name + parts.stem_length, INT64_MAX, &parts.number);
    return parts;
}

/* How many of `names`, from the first on, differ only in their last number. */
static size_t count_family(char *const *names, size_t count)
{
    const struct numbered first = take_apart(names[0]);
    size_t members = 1;
    for (; first.width > 0 && members < count; members++) {
        const struct numbered next = take_apart(names[members]);
        if (next.width == 0 || next.stem_length != first.stem_length ||
            strncmp(names[members], names[0], first.stem_length) != 0)
            break;
    }
    return members;
}

/* How many names of a family, from the first on, make one range. */
static size_t count_range(char *const *names, size_t count)
{
    const struct numbered first = take_apart(names[0]);
    size_t members = 1;
    for (; members < count; members++) {
        char expected[MAX_DIGITS + 3];
        snprintf(expected, sizeof expected, "%0*" PRIu64, first.width, first.number + members);
        if (strcmp(names[members] + first.stem_length, expected) != 0)
            break;
    }
    return members;
}

static void fold_family(struct buffer *list, char *const *names, size_t count)
{
    const size_t stem_length = take_apart(names[0]).stem_length;
    buffer_append(list, names[0], stem_length);
    for (size_t i = 0, members; i < count; i += members) {
        members = count_range(names + i, count - i);
        buffer_printf(list, "%c%s", i == 0 ? '[' : ',', names[i] + stem_length);
        if (members > 1)
            buffer_printf(list, "-%s", names[i + members - 1] + stem_length);
    }
    buffer_printf(list, "]");
}

char *hostlist_fold(const struct strings *names)
{
    struct buffer list = {0};
    for (size_t i = 0, members; i < names->count; i += members) {
        members = count_family(names->items + i, names->count - i);
        if (i > 0)
            buffer_printf(&list, ",");
        if (members > 1)
            fold_family(&list, names->items + i, members);
        else
            buffer_printf(&list, "%s", names->items[i]);
    }
    return buffer_take(&list);
}
