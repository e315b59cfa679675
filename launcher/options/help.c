#include "launcher/options/help.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/strings.h"
#include "launcher/options/lookup.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 32, SCREEN_WIDTH = 80 };

static const char usage[] =
    "usage: pxrun [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] "
    "PROGRAM...]...\n"
    "       pxrun --each=FILE [OPTION...] [PROGRAM [ARGUMENT...]]\n"
    "       pxrun [--jobid=ID] --steps[=all] | --cancel=STEP | --ranks[=STEP] |\n"
    "                          --backtrace[=STEP] | --stop\n";

static const char introduction[] =
    "\nStarts the tasks of a parallel program. Type it where you would type srun:\n"
    "  pxrun --ntasks-per-gpu=1 ./app  a rank for each GPU, on the cores next to it\n"
    "  pxrun -n8 -c4 --dry-run=map     draw where 8 tasks of 4 threads would go\n"
    "  pxrun --each=tasks.txt -c2      run each line of a file, as many as fit\n";

static void describe(struct buffer *text, const struct option_row *row)
{
    const size_t start = text->length;
    if (row->letter)
        buffer_printf(text, "  -%c, ", row->letter);
    buffer_printf(text, "%s--%s%s", row->letter ? "" : "      ", row->name, row->value);
    const int gap = HELP_COLUMN - (int)(text->length - start);
    if (gap > 0)
        buffer_printf(text, "%*s%s\n", gap, "", row->help);
    else
        buffer_printf(text, "\n%*s%s\n", HELP_COLUMN, "", row->help);
}

/* Adds the name to a paragraph of names, which always ends in a newline. */
static void mention(struct buffer *text, const struct option_row *row, bool first)
{
    const char *line = memrchr(text->data, '\n', text->length - 1);
    const size_t used = (size_t)(text->data + text->length - line);
    if (!first && used + strlen(" --") + strlen(row->name) <= SCREEN_WIDTH)
        text->length--;
    else
        buffer_printf(text, " ");
    buffer_printf(text, " --%s\n", row->name);
}

static void list_options(struct buffer *text, unsigned wanted)
{
    const char *heading = NULL;
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->heading)
            heading = row->heading;
        if ((row->traits & wanted) != wanted || row->traits & FILE_ONLY)
            continue;
        if (heading)
            buffer_printf(text, "\n%s:\n", heading);
        if (row->support == SUPPORTED)
            describe(text, row);
        else
            mention(text, row, heading != NULL);
        heading = NULL;
    }
}

static char *help_for_usage(void)
{
    return xasprintf("%s'pxrun --help' lists the options.\n", usage);
}

static char *help_for_every_day(void)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", usage, introduction);
    list_options(&text, EVERYDAY);
    buffer_printf(&text,
                  "\nEvery option of srun is known: see 'pxrun --help=all' or 'man pxrun'.\n");
    return buffer_take(&text);
}

static char *help_for_all(void)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s", usage);
    list_options(&text, 0);
    buffer_printf(&text, "\n'man pxrun' has the details, and the reasons.\n");
    return buffer_take(&text);
}

static void complete_name(struct buffer *text, const char *prefix)
{
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->support != NO_EFFECT && row->support != REFUSED && !(row->traits & FILE_ONLY) &&
            starts_with(row->name, prefix))
            buffer_printf(text, "--%s%s\n", row->name, option_needs_value(row) ? "=" : "");
}

/* Each of `forms` starts with a word to offer, up to its first placeholder in capitals. */
static void offer_words(struct buffer *text, const struct option_row *row,
                        const struct strings *forms, const char *prefix)
{
    for (size_t i = 0; i < forms->count; i++) {
        const char *form = forms->items[i];
        int length = 0;
        while (form[length] && form[length] != ' ' && !isupper((unsigned char)form[length]))
            length++;
        if (length > 0 && starts_with(form, prefix))
            buffer_printf(text, "--%s=%.*s\n", row->name, length, form);
    }
}

static void complete_value(struct buffer *text, const struct option_row *row, const char *prefix)
{
    struct strings forms = {0};
    if (row->forms)
        strings_split(&forms, row->forms, "\n");
    else if (strchr(row->value, '|'))
        strings_split(&forms, row->value, "[=|]");
    offer_words(text, row, &forms, prefix);
    strings_free(&forms);
}

/* The ways to finish "--cpu" or "--cpu-bind=co", one a line. Those of an option that needs a
 * value end in '='. Nothing for a value that the shell should complete as a file. */
static char *help_to_complete(const char *word)
{
    struct buffer text = {0};
    word += strspn(word, "-");
    const char *equals = strchr(word, '=');
    if (equals) {
        char *name = xstrndup(word, (size_t)(equals - word));
        const struct option_row *row = option_named(name);
        if (row)
            complete_value(&text, row, equals + 1);
        free(name);
    } else {
        complete_name(&text, word);
    }
    return buffer_take(&text);
}

static bool asks_for_forms(const struct choice *choice)
{
    return choice->row->forms && (choice_says(choice, "help") || choice_says(choice, "list"));
}

const struct choice *help_find_question(const struct choices *command_line)
{
    for (size_t i = 0; i < command_line->count; i++) {
        const struct choice *choice = &command_line->items[i];
        if (choice->row->question != NO_QUESTION || asks_for_forms(choice))
            return choice;
    }
    return NULL;
}

char *help_answer(const struct choice *question, struct error *error)
{
    switch (question->row->question) {
    case ASKS_HELP:
        if (!question->value)
            return help_for_every_day();
        if (choice_says(question, "all"))
            return help_for_all();
        choice_expected(question, "no value, or all", error);
        return NULL;
    case ASKS_USAGE:
        return help_for_usage();
    case ASKS_VERSION:
        return xstrdup(PACKAGE_STRING "\n");
    case ASKS_COMPLETION:
        return help_to_complete(question->value);
    case NO_QUESTION:
        break;
    }
    return xstrdup(question->row->forms);
}
