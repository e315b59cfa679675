/* Keeps a list's progress, and tells of it: on the terminal or in the batch log, to the hub for
 * --steps, and in the list's log. */
#ifndef EACH_REPORTER_H
#define EACH_REPORTER_H

#include "launcher/client/log_file.h"
#include "launcher/each/attempts.h"

struct reporter {
    /* The owner sets these, and the progress's name, file and counts of lines. */
    const struct options *options;
    struct printer *printer;
    struct log_file *log; /* may be NULL */
    json_t *run;          /* for the log's first record, which takes it over */
    struct list_progress progress;

    double began, cpu_seconds;
    double next_line_at, next_record_at;
    bool has_news_for_log, may_have_grown;
};

/* Starts the clock. */
void reporter_begin(struct reporter *reporter, uint64_t job_cpus);
/* For whenever a line has started or ended. */
void reporter_take_load(struct reporter *reporter, struct attempt_counts counts);
void reporter_take_start(struct reporter *reporter, const struct line *line,
                         const struct step_record *record);
/* `will_run_again` is in this run or a later one, so the line does not count yet. */
void reporter_take_end(struct reporter *reporter, const struct line *line,
                       const struct outcome *outcome, bool will_run_again);
/* For a line that fails without going to the hub. */
void reporter_take_bad_line(struct reporter *reporter, const struct line *line, const char *why);
/* A message about one line. */
void reporter_complain(const struct reporter *reporter, const struct line *line, const char *text);

/* For a few times a second. `connection` may be NULL. */
void reporter_tick(struct reporter *reporter, struct hub_connection *connection);
void reporter_print_progress(struct reporter *reporter, enum note_kind kind);
/* The last word. */
void reporter_conclude(struct reporter *reporter, bool prints_summary);

#endif
