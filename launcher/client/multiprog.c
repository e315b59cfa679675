#include "launcher/client/multiprog.h"

#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RULES = 1 << 16 };

static const char BLANKS[] = " \t\r";

struct multiprog_parser {
    const char *next;
    size_t line;
    hwloc_bitmap_t named; /* the ranks that have a line */
    bool has_default;
};

/* A backslash at the end of a line joins the next to it. */
static bool skip_continuation(struct multiprog_parser *parser)
{
    if (*parser->next != '\\')
        return false;
    const char *end = parser->next + 1 + strspn(parser->next + 1, BLANKS);
    if (*end != '\n')
        return false;
    parser->next = end + 1;
    parser->line++;
    return true;
}

/* The step server expands %t and %o, so any other percent sign is doubled. */
static void append_literally(struct buffer *word, char character)
{
    buffer_append(word, &character, 1);
    if (character == '%')
        buffer_append(word, &character, 1);
}

static bool read_word(struct multiprog_parser *parser, struct buffer *word, struct error *error)
{
    bool quoted = false;
    while (*parser->next && *parser->next != '\n' && (quoted || !strchr(BLANKS, *parser->next))) {
        if (skip_continuation(parser))
            continue;
        const char character = *parser->next++;
        if (character == '\'')
            quoted = !quoted;
        else if (character == '\\' && !quoted && *parser->next)
            append_literally(word, *parser->next++);
        else if (character == '%' && !quoted && (*parser->next == 't' || *parser->next == 'o'))
            buffer_append(word, &character, 1);
        else
            append_literally(word, character);
    }
    return !quoted || fail_usage(error, "a quote is not closed");
}

static bool read_words(struct multiprog_parser *parser, struct strings *words, struct error *error)
{
    for (;;) {
        do
            parser->next += strspn(parser->next, BLANKS);
        while (skip_continuation(parser));
        if (*parser->next == '#' && words->count == 0)
            parser->next += strcspn(parser->next, "\n");
        if (!*parser->next || *parser->next == '\n')
            return true;
        struct buffer word = {0};
        const bool read = read_word(parser, &word, error);
        strings_adopt(words, buffer_take(&word));
        if (!read)
            return false;
    }
}

static void add_span(struct rule *rule, struct rank_span span)
{
    rule->spans = xreallocarray(rule->spans, rule->span_count + 1, sizeof *rule->spans);
    rule->spans[rule->span_count++] = span;
}

static bool read_ranks(struct multiprog_parser *parser, const char *text, struct rule *rule,
                       struct error *error)
{
    if (parser->has_default)
        return fail_usage(error, "the line for * must be the last");
    if (strcmp(text, "*") == 0) {
        parser->has_default = true;
        add_span(rule, (struct rank_span){0, MAX_TASKS - 1});
        return true;
    }
    const char *cursor = text;
    do {
        struct rank_span span;
        if (!rank_span_scan(&cursor, &span) || (*cursor && *cursor != ','))
            return fail_usage(error, "'%.80s' names no ranks; write 3, 0-7,12 or *, below %d", text,
                              MAX_TASKS);
        const int taken = hwloc_bitmap_next(parser->named, (int)span.first - 1);
        if (taken >= 0 && (uint32_t)taken <= span.last)
            return fail_usage(error, "rank %d has a line already", taken);
        hwloc_bitmap_set_range(parser->named, span.first, (int)span.last);
        add_span(rule, span);
    } while (*cursor++ == ',');
    return true;
}

static bool read_line(struct multiprog_parser *parser, struct launch *launch, struct error *error)
{
    struct rule rule = {0};
    bool read = read_words(parser, &rule.argv, error);
    if (read && rule.argv.count == 1)
        read = fail_usage(error, "'%.80s' is not ranks and a program, as in: 0-3 ./solver",
                          rule.argv.items[0]);
    if (read && launch->rule_count == MAX_RULES && rule.argv.count > 0)
        read = fail_usage(error, "there are more lines than the limit of %d", MAX_RULES);
    if (!read || rule.argv.count == 0) {
        strings_free(&rule.argv);
        return read;
    }
    read = read_ranks(parser, rule.argv.items[0], &rule, error);
    strings_remove(&rule.argv, 0);
    launch->rules = xreallocarray(launch->rules, launch->rule_count + 1, sizeof rule);
    launch->rules[launch->rule_count++] = rule;
    return read;
}

bool multiprog_parse(const char *text, const char *path, struct launch *launch,
                     uint32_t *task_count, struct error *error)
{
    struct multiprog_parser parser = {.next = text, .line = 1, .named = must(hwloc_bitmap_alloc())};
    bool parsed;
    while ((parsed = read_line(&parser, launch, error)) && *parser.next++)
        parser.line++;
    if (!parsed)
        fail_usage(error, "%s:%zu: %s", path, parser.line, error->text);
    else if (launch->rule_count == 0)
        parsed = fail_usage(error, "%s names no program; write lines such as: 0-3 ./solver", path);
    *task_count = parser.has_default ? 0 : (uint32_t)(hwloc_bitmap_last(parser.named) + 1);
    hwloc_bitmap_free(parser.named);
    return parsed;
}
