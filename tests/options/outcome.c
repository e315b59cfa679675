#include "tests/options/outcome.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "tests/tap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct options *parse_words(const char *command, struct error *error)
{
    struct strings words = {0}, environment = {0};
    strings_split(&words, command, " ");
    for (; strcmp(words.items[0], "pxrun") != 0; strings_remove(&words, 0))
        strings_add(&environment, words.items[0]);
    strings_add(&environment, "PXRUN_CONF=");
    struct options *options =
        options_parse((int)words.count, words.items, environment.items, error);
    strings_free(&words);
    strings_free(&environment);
    return options;
}

struct options *parse_command(const char *command, struct error *error)
{
    const char *line = strstr(command, " <<< ");
    char *start = line ? xstrndup(command, (size_t)(line - command)) : xstrdup(command);
    struct options *options = parse_words(start, error);
    free(start);
    if (!options || !line)
        return options;
    struct options *of_line = options_for_line(options, line + strlen(" <<< "), error);
    options_destroy(options);
    return of_line;
}

static void show_text(struct buffer *out, const char *name, const char *text)
{
    if (text)
        buffer_printf(out, " %s=%s", name, text);
}

static void show_number(struct buffer *out, const char *name, uint64_t number, uint64_t usual)
{
    if (number != usual)
        buffer_printf(out, " %s=%" PRIu64, name, number);
}

static void show_words(struct buffer *out, const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        buffer_printf(out, "%s%s%s", i == 0 ? " [" : " ", words->items[i],
                      i + 1 == words->count ? "]" : "");
}

#define SHOW_TEXT(owner, field) show_text(out, #field, (owner)->field)
#define SHOW_NUMBER(owner, field, usual) show_number(out, #field, (owner)->field, usual)
#define SHOW_FLAG(owner, field) buffer_printf(out, "%s", (owner)->field ? " " #field : "")

static void show_part(struct buffer *out, const struct part *part)
{
    for (size_t i = 0; i < request_setting_count(part->request); i++) {
        const struct setting *setting = request_setting(part->request, i);
        buffer_printf(out, " %s(%s)", setting->origin.name, setting->value);
    }
    SHOW_TEXT(part, export);
    SHOW_TEXT(part, directory);
    SHOW_TEXT(part, output);
    SHOW_TEXT(part, error);
    show_words(out, &part->argv);
}

static void show_action(struct buffer *out, const struct options *options)
{
    static const char *const actions[] = {
        [ACTION_PREVIEW] = "preview",  [ACTION_STOP] = "stop",
        [ACTION_LIST_STEPS] = "steps", [ACTION_CANCEL] = "cancel",
        [ACTION_PRINT] = "print",      [ACTION_FALLBACK] = "fallback",
        [ACTION_LIST_RANKS] = "ranks", [ACTION_BACKTRACE] = "backtrace",
    };
    static const char *const formats[] = {
        [FORMAT_TABLE] = "table", [FORMAT_MAP] = "map", [FORMAT_JSON] = "json"};
    show_text(out, "action", actions[options->action]);
    show_text(out, "format", formats[options->format]);
    SHOW_FLAG(options, ended_steps);
    show_text(out, options->step.is_number ? "step" : "step_named", options->step.text);
    show_number(out, "cancel_signal", (unsigned)options->cancel_signal, 0);
    SHOW_TEXT(options, job_id);
    SHOW_TEXT(options, log);
    SHOW_FLAG(options, no_log);
    show_text(out, "each", options->each.file);
    SHOW_NUMBER(&options->each, max_running, 0);
    SHOW_NUMBER(options, retries, 0);
    SHOW_NUMBER(&options->each, max_failures, 0);
    SHOW_FLAG(&options->each, resume);
    SHOW_TEXT(options, topology_file);
    SHOW_TEXT(options, allocation_file);
    SHOW_TEXT(options, save_allocation_file);
    SHOW_FLAG(options, explain);
    SHOW_FLAG(options, wants_new_job);
    SHOW_FLAG(options, quiet);
    SHOW_NUMBER(options, verbose, 0);
    show_number(out, "notes", options->notes.count, 0);
}

static void show_hub(struct buffer *out, const struct hub_options *hub)
{
    static const char *const methods[] = {
        [BOOTSTRAP_SRUN] = "srun", [BOOTSTRAP_SSH] = "ssh", [BOOTSTRAP_LOCAL] = "local"};
    show_text(out, "bootstrap", methods[hub->bootstrap]);
    SHOW_TEXT(hub, hosts);
    SHOW_NUMBER(hub, linger, NOT_GIVEN);
    SHOW_NUMBER(hub, tree_width, NOT_GIVEN);
    SHOW_NUMBER(hub, first_port, 0);
    SHOW_NUMBER(hub, last_port, 0);
    SHOW_NUMBER(hub, start_timeout, NOT_GIVEN);
    SHOW_NUMBER(hub, node_timeout, NOT_GIVEN);
}

static void show_tasks(struct buffer *out, const struct options *options)
{
    SHOW_TEXT(options, input);
    buffer_printf(out, "%s", options->open_mode == OPEN_APPEND ? " append" : "");
    SHOW_FLAG(options, label);
    SHOW_FLAG(options, unbuffered);
    SHOW_FLAG(options, pty);
    SHOW_FLAG(options, multi_prog);
    SHOW_TEXT(options, job_name);
    SHOW_TEXT(options, propagate);
    SHOW_TEXT(options, prolog);
    SHOW_TEXT(options, epilog);
    SHOW_TEXT(options, task_prolog);
    SHOW_TEXT(options, task_epilog);
    SHOW_FLAG(options, preserve_env);
    static const char *const kinds[] = {[MPI_OPTION_NONE] = "none",
                                        [MPI_OPTION_PMIX] = "pmix",
                                        [MPI_OPTION_PMI2] = "pmi2",
                                        [MPI_OPTION_CRAY] = "cray"};
    show_text(out, "mpi", kinds[options->mpi_type]);
    for (size_t i = 0; i < options->plugin_settings.count; i++) {
        const struct plugin_setting *setting = &options->plugin_settings.items[i];
        if (strcmp(setting->name, "mpi") == 0)
            continue;
        buffer_printf(out, " %s:%s", setting->is_inherited ? "inherited" : "plugin", setting->name);
        for (size_t k = 0; k < setting->span_count; k++)
            buffer_printf(out, ",%u-%u", setting->spans[k].first, setting->spans[k].last);
        show_words(out, &setting->words);
    }
}

static void show_backend(struct buffer *out, const struct options *options)
{
    static const char *const backends[] = {
        [BACKEND_OPTION_AGENTS] = "agents", [BACKEND_OPTION_SRUN] = "srun"};
    show_text(out, "backend", backends[options->backend]);
    SHOW_TEXT(options, srun_reason);
    show_words(out, &options->srun_options);
    SHOW_TEXT(options, bcast);
    show_words(out, &options->bcast_options);
}

static void show_ending(struct buffer *out, const struct options *options)
{
    static const char *const bad_exits[] = {
        [BAD_EXIT_ENDS_STEP] = "ends", [BAD_EXIT_IGNORED] = "ignored"};
    show_text(out, "bad_exit", bad_exits[options->bad_exit]);
    SHOW_FLAG(options, interrupt_quits);
    SHOW_FLAG(options, interrupt_passes);
    SHOW_NUMBER(options, ignored_signals, 0);
    SHOW_NUMBER(options, kill_wait, NOT_GIVEN);
    SHOW_NUMBER(options, time_limit, 0);
    SHOW_NUMBER(options, wait, NOT_GIVEN);
    SHOW_FLAG(options, no_kill);
    SHOW_FLAG(options, immediate);
    SHOW_NUMBER(options, immediate_wait, 0);
}

static void show(struct buffer *out, const struct options *options)
{
    show_action(out, options);
    if (options->action == ACTION_FALLBACK) {
        show_words(out, &options->srun);
        return;
    }
    show_hub(out, &options->hub);
    show_backend(out, options);
    show_tasks(out, options);
    show_ending(out, options);
    for (size_t i = 0; i < options->part_count; i++) {
        if (i > 0)
            buffer_printf(out, " :");
        show_part(out, &options->parts[i]);
    }
}

void check_outcomes(const struct outcome *outcomes, size_t count)
{
    for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        struct buffer out = {0};
        struct error error;
        struct options *options = parse_command(outcome->command, &error);
        if (options) {
            show(&out, options);
        } else {
            buffer_printf(&out, " status %d: %s", error.status, error.text);
            if (starts_with(buffer_text(&out) + 1, outcome->expected))
                out.length = 1 + strlen(outcome->expected);
        }
        buffer_drop(&out, MIN(out.length, 1));
        tap_same_text(buffer_text(&out), outcome->expected, "%s", outcome->command);
        options_destroy(options);
        buffer_free(&out);
    }
}
