#include "launcher/inspect/steps.h"

#include "common/filename.h"
#include "common/memory.h"
#include "launcher/inspect/step_table.h"
#include "launcher/records/progress.h"
#include "launcher/records/state.h"
#include "launcher/records/step_history.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct view {
    const struct options *options;
    size_t printed;
};

static void print_start(const struct view *view)
{
    if (view->options->format == FORMAT_JSON)
        fputs("{\"steps\": [", stdout);
    else
        step_table_print_heading(stdout);
}

static void print_step(void *context, json_t *step)
{
    struct view *view = context;
    if (view->printed++ == 0)
        print_start(view);
    if (view->options->format != FORMAT_JSON) {
        step_table_print_row(stdout, step);
        return;
    }
    fputs(view->printed > 1 ? ",\n  " : "\n  ", stdout);
    json_dumpf(step, stdout, JSON_REAL_PRECISION(13));
}

static void print_end(const struct view *view)
{
    if (view->printed == 0)
        print_start(view);
    if (view->options->format == FORMAT_JSON)
        fputs(view->printed > 0 ? "\n]}\n" : "]}\n", stdout);
}

static char *expand_log_name(const struct options *options)
{
    struct strings environment = {0};
    strings_add_all(&environment, environ);
    const char *job_name = options->job_name ? options->job_name : getenv("SLURM_JOB_NAME");
    char *path = filename_expand(options->log,
                                 &(struct filename_values){.environment = &environment,
                                                           .job_name = job_name ? job_name : "",
                                                           .node_name = ""});
    strings_free(&environment);
    return path;
}

/* NULL if the job has none. Several clusters may share a home, and so a job's number. */
static char *find_job_file(const char *job_id)
{
    char *folder = state_folder();
    struct strings paths = {0};
    if (folder)
        state_find(folder, job_id, &paths);
    char *path = NULL;
    if (paths.count > 1 && slurm_cluster_name()) {
        path = state_path(folder, job_id, slurm_cluster_name());
        if (access(path, F_OK) < 0) {
            free(path);
            path = NULL;
        }
    }
    if (!path && paths.count > 1)
        fprintf(stderr,
                "pxrun: note: %zu clusters had a job %s; this is the latest, and --log=%s shows "
                "the one before\n",
                paths.count, job_id, paths.items[1]);
    if (!path && paths.count > 0)
        path = xstrdup(paths.items[0]);
    strings_free(&paths);
    free(folder);
    return path;
}

/* A job that runs may have had no step yet, and its log not exist. */
static char *find_records(const struct options *options, const char *job_id, bool has_hub)
{
    if (!options->log)
        return job_id && options->ended_steps ? find_job_file(job_id) : NULL;
    char *path = expand_log_name(options);
    if (has_hub && access(path, F_OK) < 0) {
        free(path);
        return NULL;
    }
    return path;
}

/* A list's own log says more of it than a row does, and its lines are no rows of their own. */
static void print_list(struct view *view, const struct list_progress *progress)
{
    if (view->options->format != FORMAT_JSON) {
        char *summary = progress_summary(progress);
        puts(summary);
        free(summary);
        return;
    }
    json_t *row = progress_to_row(progress);
    print_step(view, row);
    json_decref(row);
    print_end(view);
}

static void explain_missing_records(const struct options *options, const char *job_id, bool has_hub)
{
    char *folder = state_folder();
    if (!folder || !state_can_be_written(folder))
        fprintf(stderr,
                "pxrun: note: job %s has no records, and none can be written to %s; set "
                "XDG_STATE_HOME to another folder, or use --log\n",
                job_id, folder ? folder : "$HOME/.local/state/pxrun");
    else if (!has_hub && options->job_id)
        fprintf(stderr,
                "pxrun: note: job %s has no records: it ran no step of pxrun's, kept them "
                "elsewhere (--log), or ended over %d days ago\n",
                job_id, DAYS_TO_KEEP_RECORDS);
    free(folder);
}

bool steps_print(const struct options *options, const char *job_id, json_t *listing,
                 struct error *error)
{
    char *path = find_records(options, job_id, listing != NULL);
    if (!path && !options->log && job_id && options->ended_steps && !options->quiet)
        explain_missing_records(options, job_id, listing != NULL);

    struct view view = {.options = options};
    struct list_progress progress;
    if (path && !options->ended_steps && progress_from_log(path, &progress)) {
        print_list(&view, &progress);
        progress_free(&progress);
        free(path);
        return true;
    }

    const struct step_history history = {.path = path,
                                         .only_job = options->job_id,
                                         .with_ended = options->ended_steps,
                                         .live = json_object_get(listing, "steps"),
                                         .recent = json_object_get(listing, "recent")};
    const bool is_read = step_history_visit(&history, print_step, &view, error);
    if (is_read)
        print_end(&view);
    free(path);
    return is_read;
}
