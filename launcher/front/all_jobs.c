/* Each job is asked by a `pxrun --jobid=JOB --steps` of its own, several at a time. */
#include "launcher/front/all_jobs.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/front/front.h"
#include "launcher/inspect/steps.h"
#include "launcher/slurm/user_jobs.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS_AT_ONCE = 8 }; /* each takes a step of Slurm's */

struct inquiry {
    pid_t pid;
    int answer; /* a file in memory */
};

static struct inquiry ask(const struct options *options, const char *id)
{
    char *job = xasprintf("--jobid=%s", id);
    char *steps = xasprintf("--steps=%s%s", options->ended_steps ? "all," : "",
                            options->format == FORMAT_JSON ? "json" : "table");
    struct inquiry inquiry = {.answer = memfd_create("steps", MFD_CLOEXEC)};
    const struct subprocess command = {
        .path = "/proc/self/exe",
        .argv = (char *const[]){PACKAGE, "--quiet", job, steps, NULL},
        .environment = environ,
        .fds = {-1, inquiry.answer, STDERR_FILENO},
    };
    struct error error;
    inquiry.pid = subprocess_start(&command, &error);
    if (inquiry.pid < 0)
        front_fail(&error);
    free(job);
    free(steps);
    return inquiry;
}

static void print_table(const char *id, int answer, bool is_first)
{
    printf("%sjob %s\n", is_first ? "" : "\n", id);
    char bytes[4096];
    for (ssize_t length; (length = read(answer, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, (size_t)length, stdout);
    fflush(stdout);
}

static void gather_steps(const char *id, int answer, json_t *all)
{
    json_t *listing = json_loadfd(answer, 0, NULL);
    const json_t *steps = json_object_get(listing, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        if (!json_object_get(step, "job"))
            json_object_set_new(step, "job", json_string(id));
        json_array_append(all, step);
    }
    json_decref(listing);
}

static bool await_answer(const struct inquiry *inquiry)
{
    int status;
    return inquiry->pid > 0 && waitpid(inquiry->pid, &status, 0) > 0 && status == 0 &&
           lseek(inquiry->answer, 0, SEEK_SET) == 0;
}

static bool ask_all(const struct options *options, const struct strings *ids, json_t *steps)
{
    struct inquiry inquiries[JOBS_AT_ONCE];
    bool all_answered = true;
    for (size_t done = 0, asked = 0; done < ids->count; done++) {
        for (; asked < MIN(ids->count, done + JOBS_AT_ONCE); asked++)
            inquiries[asked % JOBS_AT_ONCE] = ask(options, ids->items[asked]);
        struct inquiry *inquiry = &inquiries[done % JOBS_AT_ONCE];
        if (!await_answer(inquiry))
            all_answered = false;
        else if (options->format == FORMAT_JSON)
            gather_steps(ids->items[done], inquiry->answer, steps);
        else
            print_table(ids->items[done], inquiry->answer, done == 0);
        close_once(&inquiry->answer);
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
