#include "launcher/options/salloc.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/command.h"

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

static void append_option(struct buffer *line, const struct choice *choice)
{
    const struct option_row *row = choice->row;
    if (row->letter) {
        const bool apart = option_needs_value(row) && !isdigit((unsigned char)*choice->value);
        buffer_printf(line, " -%c%s", row->letter, apart ? " " : "");
    } else {
        buffer_printf(line, " --%s%s", row->name, choice->value ? "=" : "");
    }
    if (choice->value)
        append_quoted(line, choice->value);
}

static bool was_typed(const struct choice *choice)
{
    return choice->source == FROM_COMMAND_LINE;
}

static bool is_for_salloc(const struct choice *choice, size_t part_count)
{
    const struct option_row *row = choice->row;
    const bool is_summed = part_count > 1 && (row->letter == 'n' || row->letter == 'c');
    return row->fate == FOR_ALLOCATION ||
           (row->traits & SHAPES_JOB && was_typed(choice) && !is_summed);
}

/* The job for `a : b` has room for the tasks of all parts, at the size of the widest. */
static void append_sum_of_parts(struct buffer *line, const struct choices *choices)
{
    uint64_t tasks = 0, cpus = 0;
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        uint64_t number;
        if (!was_typed(choice) || !number_parse(choice->value, MAX_TASKS, &number))
            continue;
        if (choice->row->letter == 'n')
            tasks += number;
        else if (choice->row->letter == 'c')
            cpus = MAX(cpus, number);
    }
    if (tasks > 0)
        buffer_printf(line, " -n%" PRIu64, tasks);
    if (cpus > 0)
        buffer_printf(line, " -c%" PRIu64, cpus);
}

static void append_job(struct buffer *line, const struct choices *choices, size_t part_count)
{
    for (size_t i = 0; i < choices->count; i++)
        if (is_for_salloc(&choices->items[i], part_count))
            append_option(line, &choices->items[i]);
    if (part_count > 1)
        append_sum_of_parts(line, choices);
    const struct choice *cores = choices_find(choices, "cores-per-task");
    if (cores) {
        buffer_printf(line, " --threads-per-core=1 -c");
        append_quoted(line, cores->value);
    }
}

static void append_part(struct buffer *line, const struct choices *choices, size_t part,
                        const struct strings *argv)
{
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        if (was_typed(choice) && choice->part == part && choice->row->fate == HONOURED)
            append_option(line, choice);
    }
    if (argv->count > 0 && argv->items[0][0] == '-')
        buffer_printf(line, " --");
    for (size_t i = 0; i < argv->count; i++) {
        buffer_printf(line, " ");
        append_quoted(line, argv->items[i]);
    }
}

char *salloc_line(const struct choices *choices, const struct options *options)
{
    struct buffer line = {0};
    buffer_printf(&line, SLURM_SALLOC);
    append_job(&line, choices, options->part_count);
    for (size_t part = 0; part < options->part_count; part++) {
        buffer_printf(&line, part == 0 ? " pxrun" : " :");
        append_part(&line, choices, part, &options->parts[part].argv);
    }
    return buffer_take(&line);
}
