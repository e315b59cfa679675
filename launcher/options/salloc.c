#include "launcher/options/salloc.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/executables.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static bool needs_quotes(const char *word)
{
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@_", *c))
            return true;
    return !*word;
}

static void append_quoted(struct buffer *line, const char *word)
{
    if (!needs_quotes(word)) {
        buffer_append(line, word, strlen(word));
        return;
    }
    buffer_append(line, "'", 1);
    for (; *word; word++) {
        if (*word == '\'')
            buffer_printf(line, "'\\''");
        else
            buffer_append(line, word, 1);
    }
    buffer_append(line, "'", 1);
}

static void add_option(struct strings *words, const struct choice *choice)
{
    const struct option_row *row = choice->row;
    const char *value = choice->value ? choice->value : "";
    if (!row->letter) {
        strings_adopt(words, choice_as_word(choice));
    } else if (option_needs_value(row) && !isdigit((unsigned char)*value)) {
        strings_adopt(words, xasprintf("-%c", row->letter));
        strings_add(words, value);
    } else {
        strings_adopt(words, xasprintf("-%c%s", row->letter, value));
    }
}

static bool is_named(const struct choice *choice, const char *name)
{
    return strcmp(choice->row->name, name) == 0;
}

/* pxrun.conf is about steps, so only what can mean nothing else counts from there. */
static bool is_for_job(const struct choice *choice, const struct options *options)
{
    if (choice->row->support == FOR_ALLOCATION || is_named(choice, "signal"))
        return true;
    if (options->each.file && (is_named(choice, "time") || is_named(choice, "job-name")))
        return false; /* they are each line's */
    if (is_named(choice, "nodefile") || is_named(choice, "distribution"))
        return choice->source == FROM_COMMAND_LINE; /* salloc reads SLURM_HOSTFILE itself */
    const bool concerns_job = choice->row->traits & SHAPES_JOB || is_named(choice, "immediate") ||
                              is_named(choice, "quiet");
    return concerns_job && choice->source >= FROM_ENVIRONMENT;
}

/* With no job, --exclusive, -I and -C are about getting one. */
static bool is_for_step(const struct choice *choice)
{
    const struct option_row *row = choice->row;
    if (is_named(choice, "exclusive") || is_named(choice, "immediate") ||
        is_named(choice, "signal"))
        return false;
    return row->support != FOR_ALLOCATION && !is_named(choice, "constraint");
}

static bool is_summed(const struct choice *choice)
{
    return choice->source == FROM_COMMAND_LINE &&
           (choice->row->letter == 'n' || choice->row->letter == 'c');
}

/* Parts that differ only in tasks and CPUs fit in an ordinary job, which starts sooner. */
static bool needs_components(const struct choices *choices, const struct options *options,
                             size_t part_count)
{
    for (size_t i = 0; i < choices->count && part_count > 1; i++) {
        const struct choice *choice = &choices->items[i];
        const bool is_of_part = choice->part > 0 || (choice->source == FROM_COMMAND_LINE &&
                                                     choice->row->scope == ITS_PART);
        if (is_of_part && is_for_job(choice, options) && !is_summed(choice))
            return true;
    }
    return false;
}

/* An ordinary job for `a : b` has room for the tasks of all parts, at the size of the widest. */
static void add_sum_of_parts(struct strings *words, const struct choices *choices,
                             size_t part_count)
{
    uint64_t tasks = 0, cpus = 0;
    for (size_t part = 0; part < part_count; part++) {
        uint64_t own_tasks = 1, number;
        for (size_t i = 0; i < choices->count; i++) {
            const struct choice *choice = &choices->items[i];
            if (choice->part != part || !is_summed(choice) ||
                !number_parse(choice->value, MAX_TASKS, &number))
                continue;
            if (choice->row->letter == 'n')
                own_tasks = number;
            else
                cpus = MAX(cpus, number);
        }
        tasks += own_tasks;
    }
    strings_adopt(words, xasprintf("-n%" PRIu64, tasks));
    if (cpus > 0)
        strings_adopt(words, xasprintf("-c%" PRIu64, cpus));
}

static void add_for_job(struct strings *words, const struct choice *choice,
                        const struct options *options)
{
    if (is_named(choice, "cores-per-task")) {
        strings_add(words, "--threads-per-core=1");
        strings_adopt(words, xasprintf("-c%s", choice->value));
    } else if (is_for_job(choice, options)) {
        add_option(words, choice);
    }
}

static void add_job(struct options *options, const struct choices *choices, size_t part_count)
{
    struct strings *words = &options->salloc;
    const bool sums = part_count > 1 && !needs_components(choices, options, part_count);
    size_t part = 0;
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        for (; !sums && part < choice->part; part++)
            strings_add(words, ":");
        if (!(sums && is_summed(choice)))
            add_for_job(words, choice, options);
    }
    if (sums)
        add_sum_of_parts(words, choices, part_count);
    for (; !sums && part + 1 < part_count; part++) {
        strings_add(words, ":");
        strings_add(words, "-n1");
    }
}

/* The job has the widest part's -c, which a part that gives none must not inherit. */
static bool would_inherit_size(const struct choices *choices, size_t part)
{
    bool another_has_one = false;
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        if (choice->row->letter != 'c' || !is_summed(choice))
            continue;
        if (choice->part == part)
            return false;
        another_has_one = true;
    }
    return another_has_one;
}

static void add_step_part(struct strings *words, const struct arguments *arguments, size_t part)
{
    const struct strings *argv = &arguments->programs[part];
    for (size_t i = 0; i < arguments->choices.count; i++) {
        const struct choice *choice = &arguments->choices.items[i];
        if (choice->part == part && is_for_step(choice))
            add_option(words, choice);
    }
    if (argv->count > 0 && argv->items[0][0] == '-')
        strings_add(words, "--");
    strings_add_all(words, argv->items);
}

void salloc_describe(struct options *options, const struct choices *choices,
                     const struct arguments *arguments)
{
    struct strings *words = &options->salloc;
    add_job(options, choices, arguments->part_count);
    options->salloc_pxrun = words->count;
    for (size_t part = 0; part < arguments->part_count; part++) {
        strings_add(words, part == 0 ? PACKAGE : ":");
        if (!needs_components(choices, options, arguments->part_count) &&
            would_inherit_size(choices, part))
            strings_add(words, "-c1");
        add_step_part(words, arguments, part);
    }

    struct buffer line = {0};
    buffer_printf(&line, SLURM_SALLOC);
    for (size_t i = 0; i < words->count; i++) {
        buffer_append(&line, " ", 1);
        append_quoted(&line, words->items[i]);
    }
    options->salloc_line = buffer_take(&line);
}
