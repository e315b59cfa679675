/* getopt_long would serve, but for its global state, its own idea of an ambiguous prefix, and
 * its silence about what the candidates were. */
#include "launcher/options/arguments.h"

#include "common/limits.h"
#include "common/memory.h"
#include "launcher/options/lookup.h"
#include "launcher/slurm/plugin_options.h"

#include <stdlib.h>
#include <string.h>

struct word_reader {
    struct arguments *arguments;
    char *const *next;
};

static const char *take_word(struct word_reader *reader)
{
    strings_add(&reader->arguments->for_srun, *reader->next);
    return *reader->next++;
}

static bool remember_unknown(struct arguments *arguments, const struct error *error)
{
    if (!arguments->has_unknown)
        arguments->first_unknown = *error;
    arguments->has_unknown = true;
    return true;
}

static void add_choice(struct arguments *arguments, const struct option_row *row, const char *name,
                       const char *value)
{
    char *origin = xasprintf("--%s", name);
    struct choice *choice = choices_add(&arguments->choices, row, value, FROM_COMMAND_LINE, origin);
    choice->part = arguments->part_count - 1;
    free(origin);
}

/* `value` is what was attached to the option. One that it needs may also be the next word. */
static bool choose(struct word_reader *reader, const struct option_row *row, const char *value,
                   struct error *error)
{
    if (row->traits & FILE_ONLY)
        return fail_usage(error, "%s is no option, but a policy for pxrun.conf", row->name);
    if (value && option_is_flag(row))
        return fail_usage(error, "--%s takes no value, but was given '%.200s'", row->name, value);
    if (!value && option_needs_value(row)) {
        if (!*reader->next)
            return fail_usage(error, "--%s needs a value: --%s%s", row->name, row->name,
                              row->value);
        value = take_word(reader);
    }
    add_choice(reader->arguments, row, row->name, value);
    return true;
}

/* Returns false if srun has no plugin with such an option. */
static bool choose_plugin_option(struct word_reader *reader, const char *prefix, const char *value)
{
    struct plugin_option *option = slurm_plugin_option(prefix);
    if (!option)
        return false;
    if (!value && *reader->next && slurm_plugin_option_needs_value(option))
        value = take_word(reader);
    add_choice(reader->arguments, &plugin_option_row, option->name, value);
    return true;
}

static bool read_long_option(struct word_reader *reader, struct error *error)
{
    struct strings *for_srun = &reader->arguments->for_srun;
    const size_t words_before = for_srun->count;
    const char *word = take_word(reader) + strlen("--");
    const size_t length = strcspn(word, "=");
    char *name = xstrndup(word, length);
    const char *value = word[length] ? word + length + 1 : NULL;
    const struct option_row *row = option_starting_with(name, error);
    const bool is_of_plugin = !row && choose_plugin_option(reader, name, value);
    free(name);
    if (!row)
        return is_of_plugin || remember_unknown(reader->arguments, error);
    if (!choose(reader, row, value, error))
        return false;
    while (strcmp(row->name, "fallback") == 0 && for_srun->count > words_before)
        strings_remove(for_srun, for_srun->count - 1);
    return true;
}

/* "-lK1" is -l and -K1: the first letter that can have a value takes the rest of the word. */
static bool read_letters(struct word_reader *reader, struct error *error)
{
    const char *word = take_word(reader);
    if (strcmp(word, "-np") == 0)
        return fail_usage(error, "-np is an option of mpirun; write -n");
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_row *row = option_with_letter(*letter);
        if (!row)
            return fail_usage(error, "unknown option -%c in '%.200s'; see 'pxrun --help'", *letter,
                              word);
        if (!option_is_flag(row))
            return choose(reader, row, letter[1] ? letter + 1 : NULL, error);
        if (!choose(reader, row, NULL, error))
            return false;
    }
    return true;
}

static bool read_options(struct word_reader *reader, struct error *error)
{
    for (const char *word; (word = *reader->next) && word[0] == '-' && word[1];) {
        if (strcmp(word, "--") == 0) {
            take_word(reader);
            break;
        }
        if (!(word[1] == '-' ? read_long_option(reader, error) : read_letters(reader, error)))
            return false;
    }
    return true;
}

static bool read_part(struct word_reader *reader, struct error *error)
{
    struct arguments *arguments = reader->arguments;
    if (arguments->part_count == MAX_PARTS)
        return fail_usage(error, "more than the limit of %d programs in one step", MAX_PARTS);
    arguments->programs =
        xreallocarray(arguments->programs, arguments->part_count + 1, sizeof *arguments->programs);
    struct strings *program = &arguments->programs[arguments->part_count++];
    *program = (struct strings){0};
    if (!read_options(reader, error))
        return false;
    while (*reader->next && strcmp(*reader->next, ":") != 0)
        strings_add(program, take_word(reader));
    return true;
}

bool arguments_read(struct arguments *arguments, char *const words[], struct error *error)
{
    struct word_reader reader = {.arguments = arguments, .next = words};
    while (read_part(&reader, error)) {
        if (!*reader.next)
            return true;
        take_word(&reader);
    }
    return false;
}

void arguments_free(struct arguments *arguments)
{
    choices_free(&arguments->choices);
    for (size_t i = 0; i < arguments->part_count; i++)
        strings_free(&arguments->programs[i]);
    free(arguments->programs);
    strings_free(&arguments->for_srun);
}
