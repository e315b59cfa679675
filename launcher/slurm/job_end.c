#include "launcher/slurm/job_end.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/slurm/variables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Seconds. A line is turned away only on a fresh answer, since the job may have got more time. */
enum { PATIENCE = 10, FRESH = 30, STALE = 300 };

struct job_end {
    struct ev_loop *loop;
    const char *job_id;
    struct runner *query;
    double asked_at, answered_at; /* the second is 0 before the first answer */
    double ends_at;
    double whole_limit; /* in seconds */
};

/* Reads [[days-]hours:]minutes:seconds. */
static bool scan_duration(const char *text, uint64_t *seconds)
{
    uint64_t number, days = 0;
    if (!number_scan(&text, UINT32_MAX, &number))
        return false;
    if (*text == '-') {
        days = number;
        text++;
        if (!number_scan(&text, UINT32_MAX, &number))
            return false;
    }
    for (*seconds = number; *text == ':'; *seconds = *seconds * 60 + number) {
        text++;
        if (!number_scan(&text, UINT8_MAX, &number))
            return false;
    }
    *seconds += days * 24 * 60 * 60;
    return true;
}

/* The last job of an array has the array's number, so its siblings may be listed too. */
static void on_answer(void *owner, const struct runner_end *answer)
{
    struct job_end *end = owner;
    end->query = NULL;
    end->answered_at = monotonic_seconds();
    char *start = xasprintf("%s ", end->job_id);
    struct strings lines = {0};
    strings_split(&lines, answer->error ? "" : answer->output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        uint64_t left, limit;
        if (!starts_with(line, start))
            continue;
        if (scan_duration(line + strlen(start), &left))
            end->ends_at = end->asked_at + (double)left;
        else
            end->ends_at = strstr(line, "UNLIMITED") ? INFINITY : end->asked_at; /* it is over */
        if (scan_duration(strrchr(line, ' ') + 1, &limit))
            end->whole_limit = (double)limit;
    }
    strings_free(&lines);
    free(start);
}

static void ask(struct job_end *end)
{
    static const struct runner_handlers handlers = {.ended = on_answer};
    struct strings environment = {0};
    slurm_query_environment(&environment);
    char *const argv[] = {"squeue", "--noheader",        "--format=%A %L %l",
                          "--jobs", (char *)end->job_id, NULL};
    end->asked_at = monotonic_seconds();
    const struct runner_spec question = {
        .argv = argv, .environment = environment.items, .seconds = PATIENCE, .own_session = true};
    end->query = runner_start(end->loop, &question, &handlers, end);
    strings_free(&environment);
}

struct job_end *job_end_create(struct ev_loop *loop, const char *job_id)
{
    struct job_end *end = xcalloc(1, sizeof *end);
    *end = (struct job_end){
        .loop = loop, .job_id = job_id, .ends_at = INFINITY, .whole_limit = INFINITY};
    uint64_t since_1970;
    if (number_parse(getenv("SLURM_JOB_END_TIME"), INT64_MAX, &since_1970))
        end->ends_at = monotonic_seconds() + difftime((time_t)since_1970, time(NULL));
    return end;
}

void job_end_destroy(struct job_end *end)
{
    if (!end)
        return;
    runner_forget(end->query, SIGKILL);
    free(end);
}

enum time_left job_end_allows(struct job_end *end, unsigned seconds)
{
    if (!end->job_id)
        return TIME_IS_ENDLESS;
    const double now = monotonic_seconds(), age = now - end->answered_at;
    const bool is_short = now + seconds > end->ends_at;
    const bool must_wait = end->answered_at == 0 || (is_short && age > FRESH);
    if (!end->query && (must_wait || age > STALE))
        ask(end);
    if (must_wait)
        return TIME_IS_BEING_ASKED;
    if (is_short)
        return TIME_IS_SHORT;
    return isfinite(end->ends_at) ? TIME_IS_ENOUGH : TIME_IS_ENDLESS;
}

bool job_end_never_allows(const struct job_end *end, unsigned seconds)
{
    return seconds >= end->whole_limit;
}
