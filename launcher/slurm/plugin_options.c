#include "launcher/slurm/plugin_options.h"

#include "common/memory.h"
#include "common/runner.h"
#include "common/strings.h"
#include "launcher/slurm/executables.h"

#include <stdlib.h>
#include <string.h>

enum { ANSWER_SECONDS = 60 };

static struct {
    bool asked;
    char *srun;
    size_t count;
    struct plugin_option *options;
} known;

static bool ask_srun(char *const argv[], struct buffer *answer)
{
    const struct runner_spec question = {.argv = argv, .seconds = ANSWER_SECONDS};
    return runner_capture(&question, answer, &(struct error){0});
}

/* The block has a line "      --name" or "      --name=ARG" for each option, among deeper or blank
 * lines. It ends at the next heading. */
static void read_help(const char *help)
{
    static const char start[] = "      --";
    const char *line = strstr(help, "\nOptions provided by plugins:");
    for (line = line ? line + 1 : NULL; line && (line = strchr(line, '\n')) && *++line;) {
        if (!strchr(" \n", *line))
            break;
        if (!starts_with(line, start))
            continue;
        const char *name = line + strlen(start);
        const size_t length = strcspn(name, "=[ \n");
        known.options = xreallocarray(known.options, known.count + 1, sizeof *known.options);
        known.options[known.count++] = (struct plugin_option){
            .name = xstrndup(name, length),
            .value = name[length] == '=' ? PLUGIN_SOME_VALUE : PLUGIN_NO_VALUE,
        };
    }
}

static void list_options(void)
{
    struct buffer help = {0};
    known.srun = slurm_find_srun(NULL, NULL, &(struct error){0});
    if (known.srun)
        ask_srun((char *const[]){known.srun, "--help", NULL}, &help);
    read_help(buffer_text(&help));
    buffer_free(&help);
    known.asked = true;
}

struct plugin_option *slurm_plugin_option(const char *prefix)
{
    if (!known.asked)
        list_options();
    struct plugin_option *match = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < known.count && *prefix; i++) {
        if (strcmp(known.options[i].name, prefix) == 0)
            return &known.options[i];
        if (starts_with(known.options[i].name, prefix)) {
            match = &known.options[i];
            matches++;
        }
    }
    return matches == 1 ? match : NULL;
}

/* The help shows a needed and an optional value alike. An option that needs one swallows
 * --version, and srun then fails for want of a program. */
bool slurm_plugin_option_needs_value(struct plugin_option *option)
{
    if (option->value == PLUGIN_SOME_VALUE) {
        char *word = xasprintf("--%s", option->name);
        struct buffer answer = {0};
        const bool stands_alone =
            ask_srun((char *const[]){known.srun, word, "--version", NULL}, &answer);
        option->value = stands_alone ? PLUGIN_OPTIONAL_VALUE : PLUGIN_NEEDED_VALUE;
        buffer_free(&answer);
        free(word);
    }
    return option->value == PLUGIN_NEEDED_VALUE;
}
