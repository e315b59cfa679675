#include "launcher/options/variables.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"
#include "launcher/options/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define JOB_DEFAULTS "PXRUN_JOB_DEFAULTS"

/* In a task, these describe its step. */
static const char *const overwritten_by_steps[] = {
    "SLURM_NTASKS",          "SLURM_NPROCS",        "SLURM_NNODES",       "SLURM_JOB_NUM_NODES",
    "SLURM_NTASKS_PER_NODE", "SLURM_CPUS_PER_TASK", "SLURM_DISTRIBUTION", "SLURM_DIST_PLANESIZE",
};

/* srun writes these for its tasks from its own options, and salloc and sbatch never do. */
static const char *const written_by_srun[] = {"SLURM_MPI_TYPE", "SLURM_LABELIO", "SLURM_DEBUG"};

struct variables {
    char *const *environment;
    struct strings job_defaults; /* empty unless this is a task of pxrun */
};

const char *variable_get(char *const environment[], const char *name)
{
    const size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (**environment == *name && strncmp(*environment, name, length) == 0 &&
            (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool is_among(const char *name, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static struct variables open_variables(char *const environment[])
{
    struct variables variables = {.environment = environment};
    strings_split(&variables.job_defaults, or_empty(variable_get(environment, JOB_DEFAULTS)), " ");
    /* A task may submit a new job, which inherits the variable but not the defaults. */
    if (strcmp(or_empty(variable_get(variables.job_defaults.items, "SLURM_JOB_ID")),
               or_empty(variable_get(environment, "SLURM_JOB_ID"))) != 0)
        strings_free(&variables.job_defaults);
    return variables;
}

static const char *get_for_job(const struct variables *variables, const char *name)
{
    const bool hidden = variables->job_defaults.count > 0 &&
                        is_among(name, overwritten_by_steps, LENGTH_OF(overwritten_by_steps));
    return variable_get(hidden ? variables->job_defaults.items : variables->environment, name);
}

char *variables_save_job_defaults(char *const environment[])
{
    struct variables variables = open_variables(environment);
    struct buffer saved = {0};
    buffer_printf(&saved, JOB_DEFAULTS "=SLURM_JOB_ID=%s",
                  or_empty(variable_get(environment, "SLURM_JOB_ID")));
    for (size_t i = 0; i < LENGTH_OF(overwritten_by_steps); i++) {
        const char *value = get_for_job(&variables, overwritten_by_steps[i]);
        if (value)
            buffer_printf(&saved, " %s=%s", overwritten_by_steps[i], value);
    }
    strings_free(&variables.job_defaults);
    return buffer_take(&saved);
}

static const char *get_with_suffix(char *const environment[], const char *name, const char *suffix)
{
    char *whole = xasprintf("%s%s", name, suffix);
    const char *value = variable_get(environment, whole);
    free(whole);
    return value;
}

/* A step reports its binding as "quiet," or "verbose,", then NAME_TYPE and NAME_LIST. Any other
 * value was set by the user afterwards. */
static bool reports_binding(char *const environment[], const char *name, const char *value)
{
    const char *type = get_with_suffix(environment, name, "_TYPE");
    const char *list = or_empty(get_with_suffix(environment, name, "_LIST"));
    return type && (starts_with(value, "quiet") || starts_with(value, "verbose")) &&
           strstr(value, type) && strstr(value, list);
}

static bool left_by_enclosing_step(char *const environment[], const char *name, const char *value)
{
    return variable_get(environment, "SLURM_STEP_ID") &&
           (is_among(name, written_by_srun, LENGTH_OF(written_by_srun)) ||
            reports_binding(environment, name, value));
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

static void read_variable(struct choices *choices, const struct variables *variables,
                          const struct option_row *row, const char *name)
{
    const char *value = get_for_job(variables, name);
    if (!value || (!*value && option_needs_value(row)) ||
        left_by_enclosing_step(variables->environment, name, value))
        return;
    if (row->key == SET_DISTRIBUTION && strcasecmp(value, "unknown") == 0)
        return;
    if (option_is_flag(row) ? turns_flag_on(value) : !option_needs_value(row) && is_yes(value))
        choices_add(choices, row, NULL, FROM_ENVIRONMENT, name);
    else if (!option_is_flag(row))
        choices_add(choices, row, value, FROM_ENVIRONMENT, name);
    else
        choices_withdraw(choices, row);
}

/* As in srun, SLURM_HOSTFILE names the host of each rank, unless the command names its nodes. */
static void settle_host_file(struct choices *choices, const struct choices *typed)
{
    const struct choice *file = choices_find(choices, "nodefile");
    if (!file || file->source != FROM_ENVIRONMENT)
        return;
    if (choices_find(typed, "nodelist") || choices_find(typed, "nodefile"))
        choices_withdraw(choices, file->row);
    else
        choices_add(choices, option_named("distribution"), "arbitrary", FROM_ENVIRONMENT,
                    file->origin);
}

void variables_read(struct choices *choices, char *const environment[], const struct choices *typed)
{
    struct variables variables = open_variables(environment);
    for (const struct option_row *row = option_table; row->name; row++) {
        struct strings names = {0};
        strings_split(&names, or_empty(row->variables), " ");
        for (size_t i = 0; i < names.count; i++)
            read_variable(choices, &variables, row, names.items[i]);
        strings_free(&names);
    }
    settle_host_file(choices, typed);
    strings_free(&variables.job_defaults);
}

void variables_complete_planes(struct choices *choices, char *const environment[])
{
    struct variables variables = open_variables(environment);
    const char *size = get_for_job(&variables, "SLURM_DIST_PLANESIZE");
    for (size_t i = 0; size && i < choices->count; i++) {
        struct choice *choice = &choices->items[i];
        if (choice->row->key == SET_DISTRIBUTION && strcasecmp(choice->value, "plane") == 0) {
            free(choice->value);
            choice->value = xasprintf("plane=%s", size);
        }
    }
    strings_free(&variables.job_defaults);
}
