/* --wrap=RANKS:COMMAND: puts a tool's words before the program's, for the chosen ranks. Where
 * several choose one rank, the first is outermost. */
#include "pmix_server/step/plugin.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "wrap") != NULL;
}

static bool chooses(const struct plugin_setting *wrap, uint32_t rank)
{
    if (strcmp(wrap->name, "wrap") != 0)
        return false;
    for (size_t i = 0; i < wrap->span_count; i++)
        if (wrap->spans[i].first <= rank && rank <= wrap->spans[i].last)
            return true;
    return wrap->span_count == 0;
}

/* Every other % stays, since the tools have patterns of their own, such as valgrind's %p. */
static char *put_rank_in(const char *word, uint32_t rank)
{
    struct buffer expanded = {0};
    for (const char *next = word; *next; next++) {
        if (starts_with(next, "%t")) {
            buffer_printf(&expanded, "%u", rank);
            next++;
        } else if (starts_with(next, "%%t")) {
            buffer_printf(&expanded, "%%t");
            next += 2;
        } else {
            buffer_append(&expanded, next, 1);
        }
    }
    return buffer_take(&expanded);
}

static bool before_exec(struct task *task, struct exec_plan *plan, struct error *error)
{
    (void)error;
    const struct plugin_settings *settings = &task->server->launch.settings;
    struct strings argv = {0};
    for (size_t i = 0; i < settings->count; i++) {
        const struct plugin_setting *wrap = &settings->items[i];
        for (size_t word = 0; chooses(wrap, task->rank) && word < wrap->words.count; word++)
            strings_adopt(&argv, put_rank_in(wrap->words.items[word], task->rank));
    }
    strings_add_all(&argv, plan->argv.items);
    strings_free(&plan->argv);
    plan->argv = argv;
    return true;
}

const struct plugin wrap_plugin = {
    .name = "wrap",
    .is_wanted = is_wanted,
    .before_exec = before_exec,
    .forget = plugin_keeps_nothing,
};
