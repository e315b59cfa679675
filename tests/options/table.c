/* The table is complete and consistent, and the manual keeps up with it. */
#include "launcher/options/table.h"
#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "launcher/options/lookup.h"
#include "tests/options/outcome.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>

/* Those of Slurm 22.05 and 26.05. */
static const char srun_options[] =
    "account acctg-freq async bb bbf bcast bcast-exclude begin chdir cluster-constraint clusters "
    "comment compress consolidate-segments constraint container container-id container-type "
    "contiguous core-spec cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task deadline "
    "delay-boot dependency disable-status distribution epilog error exact exclude exclusive "
    "export external-launcher extra extra-node-info gpu-bind gpu-freq gpus gpus-per-node "
    "gpus-per-socket gpus-per-task gres gres-flags help het-group hint hold ignore-signals "
    "immediate input job-name jobid kill-on-bad-exit label licenses mail-type mail-user mcs-label "
    "mem mem-bind mem-per-cpu mem-per-gpu mem-update mincpus mpi msg-timeout multi-prog network "
    "nice no-allocate no-kill nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu "
    "ntasks-per-node ntasks-per-socket oom-kill-step open-mode output overcommit overlap "
    "oversubscribe parsable partition power prefer preserve-env priority profile prolog propagate "
    "pty qos quiet quit-on-interrupt reboot relative reservation resources resv-ports segment "
    "send-libs signal slurmd-debug sockets-per-node spread-job spread-segments stepmgr switches "
    "task-epilog task-prolog test-only thread-spec threads threads-per-core time time-min tmp "
    "treewidth tres-bind tres-per-task unbuffered usage use-min-nodes verbose version wait "
    "wait-for-children wckey x11 ";

static struct buffer manual;

static void read_source_file(const char *name, struct buffer *text)
{
    const char *source_dir = getenv("SOURCE_DIR");
    char *path = xasprintf("%s/%s", source_dir ? source_dir : ".", name);
    tap_ok(buffer_read_file(text, path, MAX_TEXT_FILE, &(struct error){0}), "%s can be read", name);
    buffer_text(text);
    free(path);
}

/* Names every row for which a claim fails. */
static void for_every_row(bool (*holds)(const struct option_row *row), const char *claim)
{
    struct buffer exceptions = {0};
    for (const struct option_row *row = option_table; row->name; row++)
        if (!holds(row))
            buffer_printf(&exceptions, "--%s ", row->name);
    tap_same_text(buffer_text(&exceptions), "", "%s", claim);
    buffer_free(&exceptions);
}

static bool is_unique(const struct option_row *row)
{
    return option_named(row->name) == row &&
           (!row->letter || option_with_letter(row->letter) == row) &&
           (!row->old_name || option_named(row->old_name) == row);
}

static bool has_function_and_help(const struct option_row *row)
{
    return row->support == FOR_ALLOCATION ||
           ((row->apply || row->question || row->scope == ITS_PART) && row->help);
}

static bool gets_its_support(const struct option_row *row)
{
    if (row->support == SUPPORTED || row->support == BY_SLURM_STEP)
        return true;
    struct error error;
    char *command = xasprintf("pxrun --%s%s a", row->name, option_needs_value(row) ? "=1" : "");
    struct options *options = parse_command(command, &error);
    bool met;
    if (row->support == REFUSED)
        met = !options && error.status == STATUS_FAILED && strstr(error.text, row->name) &&
              strstr(error.text, row->help);
    else if (row->support == NO_EFFECT)
        met = options && options->notes.count == 1 && strstr(options->notes.items[0], row->name);
    else
        met = options && options->notes.count == 0;
    options_destroy(options);
    free(command);
    return met;
}

static bool manual_has(const char *macro, const char *word)
{
    char *in_line = xasprintf("%s%s ", macro, word), *at_end = xasprintf("%s%s\n", macro, word);
    const bool found = strstr(manual.data, in_line) || strstr(manual.data, at_end);
    free(in_line);
    free(at_end);
    return found;
}

static bool is_in_manual(const struct option_row *row)
{
    if (row->traits & FILE_ONLY)
        return manual_has("Cm ", row->name);
    char *with_letter = xasprintf("Fl %c , Fl -", row->letter);
    const bool found = manual_has(row->letter ? with_letter : "Fl -", row->name);
    free(with_letter);
    return found;
}

/* Whether the item or paragraph that names the variable also has the option. */
static bool is_under_its_option(const char *variable, const struct option_row *row)
{
    char *mention = xasprintf(".Ev %s", variable), *option = xasprintf("Fl -%s", row->name);
    const char *start = row->support == FOR_ALLOCATION ? "\n.Ss " : "\n.It Fl";
    bool found = false;
    for (const char *at = manual.data; !found && (at = strstr(at + 1, mention));) {
        if (!strchr(" \n", at[strlen(mention)]))
            continue;
        const char *item = at;
        while (item > manual.data && !starts_with(item, start))
            item--;
        found = memmem(item, (size_t)(at - item), option, strlen(option)) != NULL;
    }
    free(mention);
    free(option);
    return found;
}

static bool has_variables_in_manual(const struct option_row *row)
{
    struct strings names = {0};
    bool found = true;
    strings_split(&names, row->variables ? row->variables : "", " ");
    for (size_t i = 0; i < names.count; i++)
        found &= is_under_its_option(names.items[i], row);
    strings_free(&names);
    return found;
}

/* A line has the shortest prefix that meant an option, and the option. So did every longer one
 * that was not the whole name of another option. */
static void check_prefixes(const char *shortest, const char *name, struct buffer *changed)
{
    for (size_t length = strlen(shortest); length <= strlen(name); length++) {
        char *prefix = xstrndup(name, length);
        const struct option_row *row = option_starting_with(prefix, &(struct error){0});
        const bool was_other = row && row->since == 0 && strcmp(row->name, prefix) == 0;
        if (!row || (strcmp(row->name, name) != 0 && !was_other))
            buffer_printf(changed, "--%s ", prefix);
        free(prefix);
    }
}

static void check_released_abbreviations(void)
{
    struct buffer text = {0}, changed = {0};
    struct strings words = {0};
    read_source_file("tests/options/abbreviations-0.1.0.txt", &text);
    strings_split(&words, buffer_text(&text), " \n");
    for (size_t i = 0; i + 1 < words.count; i += 2)
        check_prefixes(words.items[i], words.items[i + 1], &changed);
    tap_ok(words.count > 2 * 150, "the abbreviations of 0.1.0 are listed");
    tap_same_text(buffer_text(&changed), "", "each of them keeps its meaning");
    strings_free(&words);
    buffer_free(&text);
    buffer_free(&changed);
}

static void check_srun_options(void)
{
    struct strings names = {0};
    struct buffer unknown = {0};
    strings_split(&names, srun_options, " ");
    for (size_t i = 0; i < names.count; i++) {
        const struct option_row *row = option_named(names.items[i]);
        if (!row || row->traits & NOT_SRUN)
            buffer_printf(&unknown, "--%s ", names.items[i]);
    }
    tap_same_text(buffer_text(&unknown), "", "every option of srun is in the table");
    buffer_free(&unknown);
    strings_free(&names);
}

static void check_manual(void)
{
    read_source_file("man/pxrun.1", &manual);
    for_every_row(is_in_manual, "every option is in pxrun.1");
    for_every_row(has_variables_in_manual, "every variable is under its option there");
    buffer_free(&manual);
}

int main(void)
{
    check_srun_options();
    for_every_row(is_unique, "no name or letter is used twice");
    for_every_row(has_function_and_help, "only options for getting a job do nothing");
    for_every_row(gets_its_support, "the rest are accepted, noted or refused by name");
    check_released_abbreviations();
    check_manual();
    return tap_done();
}
