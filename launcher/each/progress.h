/* How far a list is. As JSON, this goes to the hub for --steps and into the log, so that the same
 * words can be made of it anywhere. docs/task-lists.md has the keys. */
#ifndef EACH_PROGRESS_H
#define EACH_PROGRESS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum list_state {
    LIST_RUNNING,
    LIST_ENDED,
    LIST_KILLED, /* or so it seems from its log */
    LIST_STATE_COUNT
};

struct progress {
    const char *name; /* its -J name, or else its file */
    const char *file;
    enum list_state state;
    uint64_t lines;
    bool may_grow;        /* it comes from a pipe that is still open */
    uint64_t ok, skipped; /* the second are among the first: an earlier run did them */
    uint64_t failed, running;
    double seconds;
    uint64_t job_cpus;
    double busy_cpus; /* that its lines have; at the end, the mean */
    json_t *failures; /* the first few; NULL for none */
};

/* Counts a line that has failed for good, by its last record. */
void progress_count_failure(struct progress *progress, const json_t *record);

json_t *progress_to_json(const struct progress *progress);
/* The texts stay the JSON's. Release `failures`. */
bool progress_from_json(const json_t *json, struct progress *progress);

/* The caller frees these three. */
char *progress_text(const struct progress *progress);
/* A bar and that text, in fewer than `width` columns. */
char *progress_bar(const struct progress *progress, unsigned width);
/* For each of the first failures, a newline, where and why, and the end of its standard error. */
char *progress_failures_text(const struct progress *progress);

/* For --steps. */
char *list_progress_text(const json_t *json);
void list_progress_print(FILE *out, const json_t *json);

#endif
