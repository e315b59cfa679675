#include "launcher/slurm/features.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/runner.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/variables.h"

#include <string.h>

enum { ANSWER_SECONDS = 60 };

/* Appends the lines that the command prints. */
static bool ask(char *const argv[], struct strings *lines, struct error *error)
{
    struct strings environment = {0};
    slurm_query_environment(&environment);
    struct buffer answer = {0};
    const struct runner_spec question = {
        .argv = argv, .environment = environment.items, .seconds = ANSWER_SECONDS};
    const bool answered = runner_capture(&question, &answer, error);
    if (answered)
        strings_split(lines, buffer_text(&answer), "\n");
    buffer_free(&answer);
    strings_free(&environment);
    return answered;
}

/* Each line has a list of hosts, and their active features. */
static bool list_hosts(const char *feature, struct buffer *hosts, struct error *error)
{
    struct strings lines = {0};
    const bool answered =
        ask((char *const[]){"sinfo", "--all", "--noheader", "--format=%N %b", NULL}, &lines, error);
    for (size_t i = 0; i < lines.count; i++) {
        char *features = lines.items[i];
        const char *names = strsep(&features, " ");
        if (slurm_config_lists(features, feature))
            buffer_printf(hosts, "%s%s", hosts->length ? "," : "", names);
    }
    strings_free(&lines);
    return answered;
}

/* A heterogeneous job has a line for each component. */
static bool check_is_of_job(const char *job_id, const char *constraint, struct error *error)
{
    struct strings lines = {0};
    char *const argv[] = {"squeue", "--noheader", "--format=%f", "--jobs", (char *)job_id, NULL};
    if (!ask(argv, &lines, error))
        return false;
    bool is_same = false;
    for (size_t i = 0; i < lines.count; i++)
        is_same |= strcmp(lines.items[i], constraint) == 0;
    strings_free(&lines);
    return is_same || fail(error, "no node has this feature; a step takes one of those that "
                                  "'sinfo -o \"%%N %%b\"' shows, or the job's own constraint");
}

bool slurm_hosts_with_feature(const char *job_id, const char *constraint, const char **hosts,
                              struct error *error)
{
    static struct strings known; /* constraints and their hosts, in turn */
    size_t i = 0;
    while (i < known.count && strcmp(known.items[i], constraint) != 0)
        i += 2;
    if (i == known.count) {
        struct buffer found = {0};
        if (!list_hosts(constraint, &found, error) ||
            (found.length == 0 && !check_is_of_job(job_id, constraint, error))) {
            buffer_free(&found);
            return false;
        }
        strings_add(&known, constraint);
        strings_adopt(&known, buffer_take(&found));
    }
    *hosts = *known.items[i + 1] ? known.items[i + 1] : NULL;
    return true;
}
