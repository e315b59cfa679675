#include "launcher/slurm/user_jobs.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/runner.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/enclosing.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SQUEUE_SECONDS = 30 };

/* Each job is a line that starts with a mark, which tells it from squeue's warnings. */
static char FORMAT[] = "--format=job %A %i %U %T %B %N";
enum column { MARK, ID, SHOWN_ID, OWNER, STATE, BATCH_HOST, NODES };

static bool run_squeue(char *const argv[], struct buffer *answer, struct error *error)
{
    struct strings environment = {0};
    slurm_query_environment(&environment);
    const struct runner_spec question = {
        .argv = argv, .environment = environment.items, .seconds = SQUEUE_SECONDS};
    const bool answered = runner_capture(&question, answer, error);
    strings_free(&environment);
    return answered;
}

static bool ask_squeue(char *selection, struct buffer *answer, struct error *error)
{
    char *const argv[] = {"squeue", "--noheader", "--all", "--states=all", FORMAT, selection, NULL};
    return run_squeue(argv, answer, error);
}

/* Splits the next job's line into the emptied `columns`. */
static bool next_job(char **rest, struct strings *columns)
{
    for (char *line; (line = strsep(rest, "\n"));) {
        strings_free(columns);
        strings_split(columns, line, " ");
        if (columns->count > BATCH_HOST && strcmp(columns->items[MARK], "job") == 0)
            return true;
    }
    strings_free(columns);
    return false;
}

static enum job_state state_named(const char *name)
{
    static const struct {
        const char *start;
        enum job_state state;
    } states[] = {
        {"RUNNING", JOB_IS_RUNNING},     {"CONFIGURING", JOB_IS_RUNNING},
        {"RESIZING", JOB_IS_RUNNING},    {"SIGNALING", JOB_IS_RUNNING},
        {"SUSPENDED", JOB_IS_SUSPENDED}, {"STOPPED", JOB_IS_SUSPENDED},
        {"PENDING", JOB_IS_PENDING},     {"REQUEUE", JOB_IS_PENDING},
    };
    for (size_t i = 0; i < LENGTH_OF(states); i++)
        if (starts_with(name, states[i].start))
            return states[i].state;
    return JOB_HAS_ENDED;
}

/* A job without a script may name the login node as its batch host, or none. */
static char *find_first_node(const struct strings *columns)
{
    struct strings nodes = {0};
    if (columns->count > NODES)
        hostlist_expand(&nodes, columns->items[NODES], MAX_NODES, &(struct error){0});
    const char *first = nodes.count > 0 ? nodes.items[0] : columns->items[BATCH_HOST];
    for (size_t i = 0; i < nodes.count; i++)
        if (strcmp(nodes.items[i], columns->items[BATCH_HOST]) == 0)
            first = nodes.items[i];
    char *copy = xstrdup(first);
    strings_free(&nodes);
    return copy;
}

static bool read_job(const struct strings *columns, struct user_job *job, struct error *error)
{
    uint64_t owner;
    if (!number_parse(columns->items[OWNER], UINT32_MAX, &owner) || owner != geteuid())
        return fail(error, "job %s belongs to another user (%s); only its owner gets in",
                    columns->items[ID], columns->items[OWNER]);
    job->state = state_named(columns->items[STATE]);
    job->is_heterogeneous = strstr(columns->items[SHOWN_ID], "+0");
    job->first_node = job->state == JOB_IS_RUNNING ? find_first_node(columns) : NULL;
    return true;
}

bool user_job_find(const char *id, struct user_job *job, struct error *error)
{
    *job = (struct user_job){.state = JOB_HAS_ENDED};
    struct buffer answer = {0};
    struct strings columns = {0};
    char *selection = xasprintf("--jobs=%s", id);
    bool good = ask_squeue(selection, &answer, error) || strstr(error->text, "Invalid job id");
    /* The number of an array, or of a heterogeneous job, also brings the others that belong to it.
     */
    for (char *rest = buffer_text(&answer); good && next_job(&rest, &columns);)
        if (strcmp(columns.items[ID], id) == 0 && !job->first_node)
            good = read_job(&columns, job, error);
    strings_free(&columns);
    buffer_free(&answer);
    free(selection);
    return good;
}

bool user_job_list_agents(const char *id, struct strings *steps, struct error *error)
{
    char *selection = xasprintf("--jobs=%s", id);
    char *const argv[] = {"squeue",         "--noheader", "--all", "--steps",
                          "--format=%j %i", selection,    NULL};
    struct buffer answer = {0};
    const bool answered = run_squeue(argv, &answer, error);
    char *rest = buffer_text(&answer);
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *dot = starts_with(line, "pxrund ") ? strrchr(line, '.') : NULL;
        if (dot && strings_find(steps, dot + 1) == steps->count)
            strings_add(steps, dot + 1);
    }
    buffer_free(&answer);
    free(selection);
    return answered;
}

bool user_job_resolve_array(char **id, struct error *error)
{
    if (!*id || !strchr(*id, '_'))
        return true;
    struct buffer answer = {0};
    struct strings columns = {0};
    char *selection = xasprintf("--jobs=%s", *id), *number = NULL;
    const bool asked =
        ask_squeue(selection, &answer, error) || strstr(error->text, "Invalid job id");
    for (char *rest = buffer_text(&answer); asked && !number && next_job(&rest, &columns);)
        if (strcmp(columns.items[SHOWN_ID], *id) == 0)
            number = xstrdup(columns.items[ID]);
    if (number) {
        free(*id);
        *id = number;
    } else if (asked) {
        fail(error,
             "--jobid=%s: that job has not started, or Slurm has forgotten it; for its records, "
             "give the number that 'sacct -j %s -o JobIDRaw' shows",
             *id, *id);
    }
    strings_free(&columns);
    buffer_free(&answer);
    free(selection);
    return number != NULL;
}

bool user_jobs_list_running(struct strings *ids, struct error *error)
{
    struct buffer answer = {0};
    struct strings columns = {0};
    char *selection = xasprintf("--user=%u", geteuid());
    const bool good = ask_squeue(selection, &answer, error);
    for (char *rest = buffer_text(&answer); good && next_job(&rest, &columns);) {
        const char *component = strchr(columns.items[SHOWN_ID], '+');
        if (state_named(columns.items[STATE]) == JOB_IS_RUNNING &&
            (!component || strcmp(component, "+0") == 0))
            strings_add(ids, columns.items[ID]);
    }
    buffer_free(&answer);
    free(selection);
    return good;
}

bool user_job_surrounds_process(void)
{
    return slurm_job_id() && (getenv("SLURM_JOB_NODELIST") || getenv("SLURM_HET_SIZE"));
}

bool user_job_is_only_named(void)
{
    return slurm_job_id() && !user_job_surrounds_process() && !job_outer_agent() &&
           slurm_is_configured();
}

static bool describes_job(const char *name)
{
    static const char *const of_cluster[] = {"SLURM_CONF*", "SLURM_CLUSTER_NAME",
                                             "SLURM_WORKING_CLUSTER", NULL};
    static const char *const of_job_or_step[] = {"SLURM_STEP*",        "SLURM_HET_SIZE",
                                                 "SLURM_CPU_BIND*",    "SLURM_MEM_BIND*",
                                                 "SLURM_DISTRIBUTION", NULL};
    if (entry_matches(name, of_cluster))
        return false;
    return slurm_variable_fate(name) != SLURM_LEAVES_IT || entry_matches(name, of_job_or_step) ||
           strstr(name, "_HET_GROUP_") || strstr(name, "_PACK_GROUP_");
}

void user_job_enter(const char *id)
{
    struct strings names = {0};
    const bool leaves_job = slurm_job_id() && strcmp(slurm_job_id(), id) != 0;
    for (char **entry = environ; leaves_job && *entry; entry++)
        strings_adopt(&names, xstrndup(*entry, strcspn(*entry, "=")));
    for (size_t i = 0; i < names.count; i++)
        if (describes_job(names.items[i]))
            unsetenv(names.items[i]);
    strings_free(&names);
    job_forget_outer_step();
    setenv("SLURM_JOB_ID", id, true);
    setenv("SLURM_JOBID", id, true);
}
