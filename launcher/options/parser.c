#include "launcher/options/parser.h"

#include "common/number.h"

struct options *options_create(size_t part_count)
{
    struct options *options = xcalloc(1, sizeof *options);
    *options = (struct options){
        .hub = {.linger = NOT_GIVEN,
                .tree_width = NOT_GIVEN,
                .start_timeout = NOT_GIVEN,
                .node_timeout = NOT_GIVEN},
        .kill_wait = NOT_GIVEN,
        .wait = NOT_GIVEN,
        .part_count = part_count,
        .parts = xcalloc(MAX(part_count, 1), sizeof *options->parts),
    };
    for (size_t i = 0; i < part_count; i++)
        options->parts[i].request = request_create();
    return options;
}

static bool covers(const struct choice *choice, size_t index, size_t written_part)
{
    switch (choice->row->scope) {
    case WHOLE_STEP:
        return index == 0;
    case ITS_PART:
        return choice->part == written_part || choice->source != FROM_COMMAND_LINE;
    case ITS_PART_AND_LATER:
        return choice->part <= written_part;
    case EVERY_PART:
        break;
    }
    return true;
}

bool parser_apply(struct parser *parser, const struct choices *choices, size_t index,
                  size_t written_part, struct error *error)
{
    struct options *options = parser->options;
    parser->choices = choices;
    parser->part = &options->parts[index];
    parser->written_part = written_part;
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        if (choice->row->apply && covers(choice, index, written_part) &&
            !choice->row->apply(parser, choice, error)) {
            error->is_policy = !parser->needs_srun && choice->source < FROM_ENVIRONMENT;
            return false;
        }
    }
    if (parser->external_launcher) {
        options->mpi_type = MPI_OPTION_NONE;
        replace_text(&options->mpi_name, "none");
    }
    return true;
}

static void free_texts(struct options *options)
{
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->field_is_text)
            replace_text((char **)((char *)options + row->field), NULL);
    char *const others[] = {options->text,      options->salloc_line, options->hub.hosts,
                            options->step.text, options->srun_reason, options->bcast};
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        free(others[i]);
}

void options_destroy(struct options *options)
{
    if (!options)
        return;
    for (size_t i = 0; i < options->part_count; i++) {
        request_destroy(options->parts[i].request);
        strings_free(&options->parts[i].argv);
        free(options->parts[i].export);
        free(options->parts[i].directory);
        free(options->parts[i].output);
        free(options->parts[i].error);
    }
    plugin_settings_free(&options->plugin_settings);
    struct strings *const lists[] = {&options->command_line, &options->srun,
                                     &options->notes,        &options->salloc,
                                     &options->srun_options, &options->bcast_options};
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        strings_free(lists[i]);
    if (options->each.line_defaults)
        choices_free(options->each.line_defaults);
    free(options->each.line_defaults);
    free_texts(options);
    free(options->parts);
    free(options);
}
