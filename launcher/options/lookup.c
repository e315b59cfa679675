#include "launcher/options/lookup.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_TYPO = 40 };

static char plain(char c)
{
    return (char)(c == '_' ? '-' : c);
}

/* What is left of `name` after `prefix`, or NULL if it starts otherwise. */
static const char *rest_after(const char *name, const char *prefix)
{
    if (!name)
        return NULL;
    for (; *prefix; name++, prefix++)
        if (*name != plain(*prefix))
            return NULL;
    return name;
}

static bool spells(const char *name, const char *typed)
{
    const char *rest = rest_after(name, typed);
    return rest && !*rest;
}

const struct option_row *option_with_letter(char letter)
{
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->letter == letter)
            return row;
    return NULL;
}

const struct option_row *option_named(const char *name)
{
    for (const struct option_row *row = option_table; row->name; row++)
        if (spells(row->name, name) || spells(row->old_name, name))
            return row;
    return NULL;
}

/* Among the rows with this prefix and none of the `unwanted` traits, the only one of the oldest
 * release. */
static const struct option_row *only_match(const char *prefix, unsigned unwanted)
{
    const struct option_row *match = NULL;
    bool is_ambiguous = false;
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->traits & unwanted ||
            !(rest_after(row->name, prefix) || rest_after(row->old_name, prefix)))
            continue;
        if (match && row->since > match->since)
            continue;
        is_ambiguous = match && row->since == match->since;
        match = row;
    }
    return is_ambiguous ? NULL : match;
}

static void explain_miss(const char *prefix, struct error *error)
{
    struct buffer candidates = {0};
    for (const struct option_row *row = option_table; row->name && *prefix; row++)
        if (!(row->traits & FILE_ONLY) && rest_after(row->name, prefix))
            buffer_printf(&candidates, "%s--%s", candidates.length ? ", " : "", row->name);
    const struct option_row *near = option_nearest(prefix);
    if (candidates.length)
        fail_usage(error, "--%s is ambiguous: it may be %s", prefix, buffer_text(&candidates));
    else if (near)
        fail_usage(error, "unknown option --%s; did you mean --%s?", prefix, near->name);
    else
        fail_usage(error, "unknown option --%.200s; see 'pxrun --help'", prefix);
    buffer_free(&candidates);
}

const struct option_row *option_starting_with(const char *prefix, struct error *error)
{
    /* pxrun's own options must not spoil a prefix that works with srun, such as --exp, nor its new
     * ones a prefix that worked before. */
    static const unsigned left_out[] = {NOT_SRUN, FILE_ONLY};
    const struct option_row *row = option_named(prefix);
    for (size_t i = 0; !row && i < LENGTH_OF(left_out); i++)
        row = only_match(prefix, left_out[i]);
    if (!row)
        explain_miss(prefix, error);
    return row;
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strlen(a), columns = strlen(b);
    size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const struct option_row *option_nearest(const char *name)
{
    char typed[LONGEST_TYPO + 1] = {0};
    const size_t length = strlen(name);
    if (length > LONGEST_TYPO)
        return NULL;
    for (size_t i = 0; i < length; i++)
        typed[i] = plain((char)tolower((unsigned char)name[i]));

    const struct option_row *nearest = NULL;
    size_t too_far = (length + 1) / 4 + 1;
    for (const struct option_row *row = option_table; row->name; row++) {
        const size_t distance = edit_distance(typed, row->name);
        if (distance < too_far) {
            nearest = row;
            too_far = distance;
        }
    }
    return nearest;
}
