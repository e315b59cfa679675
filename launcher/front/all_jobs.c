/* Each job is asked by a `pxrun --jobid=JOB --steps` of its own, several at a time. */
#include "launcher/front/all_jobs.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/front/front.h"
#include "launcher/inspect/steps.h"
#include "launcher/slurm/user_jobs.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOBS_AT_ONCE = 8 };

struct job_question {
    struct runner *runner;
    char *answer; /* NULL if it has failed */
};

static void on_answered(void *owner, const struct runner_end *end)
{
    struct job_question *question = owner;
    question->answer = end->error ? NULL : xstrdup(end->output);
    if (end->error && shell_status(end->wait_status) > STATUS_USAGE) /* it has not said why */
        front_fail(end->error);
}

static void ask(const struct options *options, const char *id, struct job_question *question)
{
    static const struct runner_handlers handlers = {.ended = on_answered};
    char *job = xasprintf("--jobid=%s", id);
    char *steps = xasprintf("--steps=%s%s", options->ended_steps ? "all," : "",
                            options->format == FORMAT_JSON ? "json" : "table");
    const struct runner_spec command = {
        .argv = (char *const[]){"/proc/self/exe", "--quiet", job, steps, NULL},
        .name = PACKAGE,
        .fds[STDERR_FILENO] = STDERR_FILENO};
    question->runner = runner_start(NULL, &command, &handlers, question);
    free(job);
    free(steps);
}

static void gather_steps(const char *id, const char *answer, json_t *all)
{
    json_t *listing = json_loads(answer, 0, NULL);
    const json_t *steps = json_object_get(listing, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        if (!json_object_get(step, "job"))
            json_object_set_new(step, "job", json_string(id));
        json_array_append(all, step);
    }
    json_decref(listing);
}

static bool ask_all(const struct options *options, const struct strings *ids, json_t *steps)
{
    struct job_question questions[JOBS_AT_ONCE];
    bool all_answered = true;
    for (size_t done = 0, asked = 0; done < ids->count; done++) {
        for (; asked < MIN(ids->count, done + JOBS_AT_ONCE); asked++)
            ask(options, ids->items[asked], &questions[asked % JOBS_AT_ONCE]);
        struct job_question *question = &questions[done % JOBS_AT_ONCE];
        runner_wait(question->runner, INFINITY, NULL, 0);
        if (!question->answer)
            all_answered = false;
        else if (options->format == FORMAT_JSON)
            gather_steps(ids->items[done], question->answer, steps);
        else
            printf("%sjob %s\n%s", done == 0 ? "" : "\n", ids->items[done], question->answer);
        fflush(stdout);
        free(question->answer);
    }
    return all_answered;
}

int all_jobs_list_steps(const struct options *options)
{
    struct error error;
    struct strings ids = {0};
    if (!user_jobs_list_running(&ids, &error))
        return front_fail(&error);
    if (ids.count == 0) {
        if (!options->quiet && options->format != FORMAT_JSON)
            fputs("pxrun: note: no job of yours is running; --jobid=JOB --steps=all shows an ended "
                  "one\n",
                  stderr);
        return steps_print(options, NULL, NULL, &error) ? 0 : front_fail(&error);
    }
    json_t *listing = json_pack("{s:[]}", "steps");
    const bool all_answered = ask_all(options, &ids, json_object_get(listing, "steps"));
    if (options->format == FORMAT_JSON) {
        json_dumpf(listing, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(13));
        putchar('\n');
    }
    json_decref(listing);
    strings_free(&ids);
    return all_answered ? 0 : STATUS_FAILED;
}
