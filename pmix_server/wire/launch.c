#include "pmix_server/wire/launch.h"

#include "common/memory.h"

#include <stdlib.h>

void program_pack(struct buffer *buffer, const struct program *program)
{
    pack_strings(buffer, &program->argv);
    pack_strings(buffer, &program->environment);
    pack_strings(buffer, &program->option_variables);
    pack_text(buffer, program->directory);
    pack_u32(buffer, program->directory_was_asked);
}

void program_unpack(struct reader *reader, struct program *program)
{
    unpack_strings(reader, &program->argv);
    unpack_strings(reader, &program->environment);
    unpack_strings(reader, &program->option_variables);
    program->directory = xstrdup(unpack_text(reader));
    program->directory_was_asked = unpack_u32(reader);
    reader->failed |= program->argv.count == 0;
}

void program_free(struct program *program)
{
    strings_free(&program->argv);
    strings_free(&program->environment);
    strings_free(&program->option_variables);
    free(program->directory);
}

static void route_pack(struct buffer *buffer, const struct route *route)
{
    pack_u32(buffer, route->kind);
    pack_u32(buffer, route->rank);
    pack_text(buffer, route->pattern);
}

static void route_unpack(struct reader *reader, struct route *route)
{
    route->kind = (enum route_kind)unpack_below(reader, ROUTE_KIND_COUNT);
    route->rank = unpack_u32(reader);
    route->pattern = unpack_copy(reader);
    reader->failed |= route->kind == ROUTE_FILE && !route->pattern;
}

void launch_pack(struct buffer *buffer, const struct launch *launch)
{
    pack_u32(buffer, (uint32_t)launch->program_count);
    for (size_t i = 0; i < launch->program_count; i++)
        program_pack(buffer, &launch->programs[i]);
    pack_u32(buffer, (uint32_t)launch->rule_count);
    for (size_t i = 0; i < launch->rule_count; i++) {
        pack_bytes(buffer, bytes_of(&launch->rules[i].spans));
        pack_strings(buffer, &launch->rules[i].argv);
    }
    route_pack(buffer, &launch->input);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        route_pack(buffer, &launch->output[i]);
    pack_text(buffer, launch->job_name);
    pack_text(buffer, launch->task_prolog);
    pack_text(buffer, launch->task_epilog);
    pack_u32(buffer, launch->umask);
    pack_u32(buffer, launch->kill_wait);
    for (size_t i = 0; i < LENGTH_OF(launch->limits); i++) {
        pack_u32(buffer, launch->limits[i].propagated);
        pack_u64(buffer, launch->limits[i].soft);
    }
    pack_u32(buffer, launch->limits_were_asked);
    pack_u32(buffer, launch->rows);
    pack_u32(buffer, launch->columns);
    pack_u32(buffer, launch->append);
    pack_u32(buffer, launch->label);
    pack_u32(buffer, launch->unbuffered);
    pack_u32(buffer, launch->pty);
    pack_u32(buffer, launch->preserve_environment);
    pack_u32(buffer, launch->torch);
    pack_u32(buffer, launch->offer_mpi);
    pack_u32(buffer, launch->report_start);
}

void launch_unpack(struct reader *reader, struct launch *launch)
{
    launch->program_count = unpack_count(reader);
    reader->failed |= launch->program_count == 0;
    launch->programs = xcalloc(launch->program_count, sizeof *launch->programs);
    for (size_t i = 0; i < launch->program_count; i++)
        program_unpack(reader, &launch->programs[i]);
    launch->rule_count = unpack_count(reader);
    launch->rules = xcalloc(launch->rule_count, sizeof *launch->rules);
    for (size_t i = 0; i < launch->rule_count; i++) {
        const struct bytes spans = unpack_bytes(reader);
        buffer_append(&launch->rules[i].spans, spans.data, spans.length);
        unpack_strings(reader, &launch->rules[i].argv);
        reader->failed |= launch->rules[i].argv.count == 0;
    }
    route_unpack(reader, &launch->input);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        route_unpack(reader, &launch->output[i]);
    launch->job_name = unpack_copy(reader);
    launch->task_prolog = unpack_copy(reader);
    launch->task_epilog = unpack_copy(reader);
    launch->umask = unpack_u32(reader);
    launch->kill_wait = unpack_u32(reader);
    for (size_t i = 0; i < LENGTH_OF(launch->limits); i++) {
        launch->limits[i].propagated = unpack_u32(reader);
        launch->limits[i].soft = unpack_u64(reader);
    }
    launch->limits_were_asked = unpack_u32(reader);
    launch->rows = unpack_u32(reader);
    launch->columns = unpack_u32(reader);
    launch->append = unpack_u32(reader);
    launch->label = unpack_u32(reader);
    launch->unbuffered = unpack_u32(reader);
    launch->pty = unpack_u32(reader);
    launch->preserve_environment = unpack_u32(reader);
    launch->torch = unpack_u32(reader);
    launch->offer_mpi = unpack_u32(reader);
    launch->report_start = unpack_u32(reader);
}

void launch_free(struct launch *launch)
{
    for (size_t i = 0; i < launch->program_count; i++)
        program_free(&launch->programs[i]);
    free(launch->programs);
    for (size_t i = 0; i < launch->rule_count; i++) {
        buffer_free(&launch->rules[i].spans);
        strings_free(&launch->rules[i].argv);
    }
    free(launch->rules);
    free(launch->input.pattern);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        free(launch->output[i].pattern);
    free(launch->job_name);
    free(launch->task_prolog);
    free(launch->task_epilog);
    *launch = (struct launch){0};
}

const struct rule *launch_rule_for(const struct launch *launch, uint32_t rank, uint32_t *offset)
{
    for (size_t i = 0; i < launch->rule_count; i++) {
        struct reader spans = {.rest = bytes_of(&launch->rules[i].spans)};
        for (*offset = 0; spans.rest.length > 0 && !spans.failed;) {
            const uint32_t first = unpack_u32(&spans);
            const uint32_t last = unpack_u32(&spans);
            if (first <= rank && rank <= last) {
                *offset += rank - first;
                return &launch->rules[i];
            }
            *offset += last - first + 1;
        }
    }
    return NULL;
}
