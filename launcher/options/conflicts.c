#include "launcher/options/conflicts.h"

#include <string.h>

/* After a ':', `-o FILE` looks as if it served that program alone, and it would not. */
static bool check_scope(const struct choice *choice, const struct choices *command_line,
                        struct error *error)
{
    const struct option_row *row = choice->row;
    const bool takes_effect = row->support == SUPPORTED || row->support == BY_SLURM_STEP;
    if (choice->part == 0 || !choice->value || !takes_effect || row->scope == ITS_PART ||
        row->scope == ITS_PART_AND_LATER || strcmp(row->name, "signal") == 0)
        return true;
    for (const struct choice *earlier = command_line->items; earlier < choice; earlier++)
        if (strcmp(earlier->origin, choice->origin) == 0 && earlier->value &&
            strcmp(earlier->value, choice->value) == 0)
            return true;
    fail_usage(error, "it covers the whole step, so give it before the first program");
    return choice_fail(choice, error);
}

static bool check_programs(const struct parser *parser, struct error *error)
{
    const struct options *options = parser->options;
    if (options->multi_prog && options->part_count > 1)
        return fail_usage(
            error, "--multi-prog and ':' both list several programs, or components; use one");
    if (options->action == ACTION_PREVIEW)
        return true;
    for (size_t i = 0; i < options->part_count; i++) {
        const struct strings *argv = &options->parts[i].argv;
        if (options->action != ACTION_RUN && argv->count > 0)
            return fail_usage(error, "--%s runs no program, but '%.200s' follows", parser->action,
                              argv->items[0]);
        if (options->action == ACTION_RUN && argv->count == 0 && !options->each.file)
            return options->part_count > 1
                       ? fail_usage(error, "the last side of a ':' needs a program")
                       : fail_usage(error, "no program to run; see 'pxrun --help'");
    }
    return true;
}

static const struct choice *find_any(const struct choices *choices, const char *const names[])
{
    const struct choice *found = NULL;
    for (; *names && !found; names++)
        found = choices_find(choices, *names);
    return found;
}

static bool check_no_list(const struct choices *command_line, struct error *error)
{
    static const char *const names[] = {"max-running", "max-failures", "resume", NULL};
    const struct choice *stray = find_any(command_line, names);
    return !stray || fail_usage(error, "%s is for a task list; add --each=FILE", stray->origin);
}

static bool check_list(const struct parser *parser, const struct choices *command_line,
                       struct error *error)
{
    static const char *const names[] = {"pty",        "multi-prog", "immediate", "save-allocation",
                                        "node-check", NULL};
    const struct options *options = parser->options;
    const struct choice *unfit = find_any(command_line, names);
    if (unfit)
        return fail_usage(error, "%s is for a single step, and does not go with --each",
                          unfit->origin);
    if (options->action != ACTION_RUN && options->action != ACTION_PREVIEW)
        return fail_usage(error, "--each and --%s each need a command of their own",
                          parser->action);
    if (options->part_count > 1)
        return fail_usage(
            error,
            "--each runs one program in one component; drop the ':' or the list in --het-group");
    if (options->each.resume != RESUME_NOT && !options->log)
        return fail_usage(error, "--resume reads from a log which lines are done; add --log=FILE");
    return true;
}

bool conflicts_check(const struct parser *parser, const struct choices *command_line,
                     struct error *error)
{
    const struct options *options = parser->options;
    for (size_t i = 0; i < command_line->count; i++)
        if (!check_scope(&command_line->items[i], command_line, error))
            return false;
    if (options->topology_file && options->allocation_file)
        return fail_usage(error, "--topology and --allocation both describe the nodes; give one");
    if (!(options->each.file ? check_list(parser, command_line, error)
                             : check_no_list(command_line, error)))
        return false;
    return check_programs(parser, error);
}
