#include "launcher/options/choices.h"

#include "common/memory.h"
#include "common/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_QUOTE = 200 };

struct choice *choices_add(struct choices *choices, const struct option_row *row, const char *value,
                           enum source source, const char *origin)
{
    if (choices->count == choices->capacity) {
        choices->capacity = MAX(16, 2 * choices->capacity);
        choices->items = xreallocarray(choices->items, choices->capacity, sizeof *choices->items);
    }
    struct choice *choice = &choices->items[choices->count++];
    *choice = (struct choice){
        .row = row,
        .value = value ? xstrdup(value) : NULL,
        .source = source,
        .origin = xstrdup(origin),
    };
    return choice;
}

void choices_copy(struct choices *choices, const struct choice *choice)
{
    choices_add(choices, choice->row, choice->value, choice->source, choice->origin)->part =
        choice->part;
}

static void choice_free(struct choice *choice)
{
    free(choice->value);
    free(choice->origin);
}

void choices_remove(struct choices *choices, const struct option_row *row)
{
    size_t kept = 0;
    for (size_t i = 0; i < choices->count; i++) {
        if (choices->items[i].row == row)
            choice_free(&choices->items[i]);
        else
            choices->items[kept++] = choices->items[i];
    }
    choices->count = kept;
}

const struct choice *choices_find(const struct choices *choices, const char *name)
{
    for (size_t i = choices->count; i-- > 0;)
        if (strcmp(choices->items[i].row->name, name) == 0)
            return &choices->items[i];
    return NULL;
}

void choices_free(struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++)
        choice_free(&choices->items[i]);
    free(choices->items);
    *choices = (struct choices){0};
}

bool choice_says(const struct choice *choice, const char *word)
{
    return choice->value && strcasecmp(choice->value, word) == 0;
}

char *choice_describe(const struct choice *choice)
{
    const bool in_file = choice->source == FROM_SITE_FILE || choice->source == FROM_USER_FILE;
    if (!choice->value)
        return in_file ? xasprintf("%s (%s)", choice->row->name, choice->origin)
                       : xstrdup(choice->origin);
    const char *more = strlen(choice->value) > LONGEST_QUOTE ? "..." : "";
    if (in_file)
        return xasprintf("%s = %.*s%s (%s)", choice->row->name, LONGEST_QUOTE, choice->value, more,
                         choice->origin);
    return xasprintf("%s=%.*s%s", choice->origin, LONGEST_QUOTE, choice->value, more);
}

char *choice_as_word(const struct choice *choice)
{
    const char *name =
        choice->row->traits & OF_PLUGIN ? choice->origin + strlen("--") : choice->row->name;
    if (!choice->value)
        return xasprintf("--%s", name);
    return xasprintf("--%s=%s", name, choice->value);
}

bool choice_fail(const struct choice *choice, struct error *error)
{
    const enum exit_status status = error->status;
    char *described = choice_describe(choice);
    fail(error, "%s: %s", described, error->text);
    free(described);
    error->status = status;
    return false;
}

bool choice_expected(const struct choice *choice, const char *expected, struct error *error)
{
    fail_usage(error, "expected %s", expected);
    return choice_fail(choice, error);
}

bool choice_number(const struct choice *choice, unsigned least, unsigned most, unsigned *number,
                   struct error *error)
{
    uint64_t value;
    if (!number_parse(choice->value, most, &value) || value < least) {
        fail_usage(error, "expected a whole number from %u to %u", least, most);
        return choice_fail(choice, error);
    }
    *number = (unsigned)value;
    return true;
}
