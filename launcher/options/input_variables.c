#include "launcher/options/input_variables.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"
#include "launcher/options/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* srun writes these for its tasks from its own options, and salloc and sbatch never do. */
static const char *const written_by_srun[] = {"SLURM_MPI_TYPE", "SLURM_LABELIO", "SLURM_DEBUG"};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *get_with_suffix(const struct strings *environment, const char *name,
                                   const char *suffix)
{
    char *whole = xasprintf("%s%s", name, suffix);
    const char *value = environment_get(environment, whole);
    free(whole);
    return value;
}

/* A step reports its binding as "quiet," or "verbose,", then NAME_TYPE and NAME_LIST. Any other
 * value was set by the user afterwards. */
static bool reports_binding(const struct strings *environment, const char *name, const char *value)
{
    const char *type = get_with_suffix(environment, name, "_TYPE");
    const char *list = or_empty(get_with_suffix(environment, name, "_LIST"));
    return type && (starts_with(value, "quiet") || starts_with(value, "verbose")) &&
           strstr(value, type) && strstr(value, list);
}

/* A step of one task a node says that it is cyclic, though nobody asked for that. */
static bool reports_no_order(const struct strings *environment, const char *name, const char *value)
{
    const char *tasks = environment_get(environment, "SLURM_STEP_NUM_TASKS");
    const char *nodes = environment_get(environment, "SLURM_STEP_NUM_NODES");
    return strcmp(name, "SLURM_DISTRIBUTION") == 0 && tasks && nodes && strcmp(tasks, nodes) == 0 &&
           (strcmp(value, "cyclic") == 0 || starts_with(value, "cyclic,"));
}

static bool left_by_enclosing_step(const struct strings *environment, const char *name,
                                   const char *value)
{
    if (!environment_get(environment, "SLURM_STEP_ID"))
        return false;
    for (size_t i = 0; i < LENGTH_OF(written_by_srun); i++)
        if (strcmp(name, written_by_srun[i]) == 0)
            return true;
    return reports_binding(environment, name, value) || reports_no_order(environment, name, value);
}

static bool is_yes(const char *value)
{
    return !*value || strcasecmp(value, "yes") == 0;
}

static bool turns_flag_on(const char *value)
{
    uint64_t number;
    return is_yes(value) || (number_parse(value, UINT64_MAX, &number) && number != 0);
}

static void read_variable(struct choices *choices, const struct strings *environment,
                          const struct option_row *row, const char *name)
{
    const char *value = environment_get(environment, name);
    if (!value || (!*value && option_needs_value(row)) ||
        left_by_enclosing_step(environment, name, value))
        return;
    if (row->key == SET_DISTRIBUTION && strcasecmp(value, "unknown") == 0)
        return;
    if (option_is_flag(row) ? turns_flag_on(value) : !option_needs_value(row) && is_yes(value))
        choices_add(choices, row, NULL, FROM_ENVIRONMENT, name);
    else if (!option_is_flag(row))
        choices_add(choices, row, value, FROM_ENVIRONMENT, name);
    else
        choices_remove(choices, row);
}

/* As in srun, SLURM_HOSTFILE names the host of each rank, unless the command names its nodes. */
static void resolve_host_file(struct choices *choices, const struct choices *command_line)
{
    const struct choice *file = choices_find(choices, "nodefile");
    if (!file || file->source != FROM_ENVIRONMENT)
        return;
    if (choices_find(command_line, "nodelist") || choices_find(command_line, "nodefile"))
        choices_remove(choices, file->row);
    else
        choices_add(choices, option_named("distribution"), "arbitrary", FROM_ENVIRONMENT,
                    file->origin);
}

void variables_read(struct choices *choices, const struct strings *environment,
                    const struct choices *command_line)
{
    for (const struct option_row *row = option_table; row->name; row++) {
        struct strings names = {0};
        strings_split(&names, or_empty(row->variables), " ");
        for (size_t i = 0; i < names.count; i++)
            read_variable(choices, environment, row, names.items[i]);
        strings_free(&names);
    }
    resolve_host_file(choices, command_line);
}

void variables_complete_planes(struct choices *choices, const struct strings *environment)
{
    const char *size = environment_get(environment, "SLURM_DIST_PLANESIZE");
    for (size_t i = 0; size && i < choices->count; i++) {
        struct choice *choice = &choices->items[i];
        if (choice->row->key == SET_DISTRIBUTION && choice_says(choice, "plane")) {
            free(choice->value);
            choice->value = xasprintf("plane=%s", size);
        }
    }
}

bool variables_may_concern(const char *entry)
{
    static const char *const starts[] = {"SLURM_", "SRUN_", "PXRUN_", "HOME=", "XDG_CONFIG_HOME="};
    for (size_t i = 0; i < LENGTH_OF(starts); i++)
        if (entry[0] == starts[i][0] && starts_with(entry, starts[i]))
            return true;
    return false;
}
