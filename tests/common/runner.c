/* Children that succeed, fail, hang and leave others behind. */
#include "common/runner.h"

#include "common/memory.h"
#include "tests/tap.h"

#include <signal.h>
#include <string.h>

static const struct {
    const char *claim;
    char *script;
    const char *output, *error;
} cases[] = {
    {"both streams are collected", "echo a; echo b >&2", "a\nb\n", NULL},
    {"a failure quotes the output", "echo why; exit 3", "why\n", "sh exited with status 3: why"},
    {"there is no input", "cat", "", NULL},
    {"a process that holds the pipe is not waited for", "sleep 5 & echo a", "a\n", NULL},
};

static void on_said(void *owner, int stream, char *line)
{
    buffer_printf(owner, "%d %s;", stream, line);
}

static void on_ended(void *owner, const struct runner_end *end)
{
    buffer_printf(owner, "%s", end->error ? end->error->text : "ok");
}

static bool hang(struct buffer *output)
{
    (void)output;
    return poll(NULL, 0, -1) == 0;
}

/* The loop returns once the runner has left nothing in it. */
static void check_in_loop(const struct runner_spec *spec, bool stops, const char *expected,
                          const char *claim)
{
    static const struct runner_handlers handlers = {on_said, on_ended};
    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
    struct buffer heard = {0};
    struct runner *runner = runner_start(loop, spec, &handlers, &heard);
    if (stops)
        runner_stop(runner);
    ev_run(loop, 0);
    tap_same_text(buffer_text(&heard), expected, "%s", claim);
    buffer_free(&heard);
    ev_loop_destroy(loop);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct buffer output = {0};
        struct error error;
        const struct runner_spec spec = {.argv = (char *const[]){"sh", "-c", cases[i].script, NULL},
                                         .seconds = 4};
        const bool succeeded = runner_capture(&spec, &output, &error);
        tap_same_text(buffer_text(&output), cases[i].output, "%s", cases[i].claim);
        tap_same_text(succeeded ? NULL : error.text, cases[i].error, "%s: the error",
                      cases[i].claim);
        buffer_free(&output);
    }
    check_in_loop(&(struct runner_spec){.argv = (char *const[]){"sh", "-c", "pwd; printf a", NULL},
                                        .directory = "/usr"},
                  false, "1 /usr;1 a;ok", "lines come one by one, the last without a newline too");
    check_in_loop(&(struct runner_spec){.argv = (char *const[]){"/missing", NULL}}, false,
                  "cannot start /missing: No such file or directory", "a failed exec is told");
    check_in_loop(&(struct runner_spec){.function = hang, .name = "it", .seconds = 0.05}, false,
                  "it gave no answer within 0.05 s", "the deadline ends a function that hangs");
    check_in_loop(&(struct runner_spec){.function = hang, .name = "it"}, true,
                  "it was killed by signal 15 (Terminated)", "so does a stop");

    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    tap_ok(!sigismember(&mask, SIGCHLD), "SIGCHLD is left as it was");
    return tap_done();
}
