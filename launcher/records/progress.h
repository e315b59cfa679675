/* How far a list is, in words and as the JSON of --steps and of its log. docs/task-lists.md has
 * the keys. */
#ifndef RECORDS_PROGRESS_H
#define RECORDS_PROGRESS_H

#include "wire/proto/record_messages.h"

#include <jansson.h>

/* Counts a line that has failed for good, and keeps copies of the first few. */
void progress_count_failure(struct list_progress *progress, const struct line_failure *failure);
void progress_free(struct list_progress *progress);

uint64_t progress_lines_left(const struct list_progress *progress);
/* Negative if there is no telling. */
double progress_seconds_left(const struct list_progress *progress);

/* Adds its keys to `json`, and returns that. */
json_t *progress_to_json(const struct list_progress *progress, json_t *json);
/* Free the result. */
struct list_progress progress_from_json(const json_t *json);
/* That of the last list in a log. Returns false if it has none. */
bool progress_from_log(const char *path, struct list_progress *progress);
/* One row of --steps stands for all the lines of a list. It has the keys of a step. */
json_t *progress_to_row(const struct list_progress *progress);

/* The caller frees these three. */
char *progress_text(const struct list_progress *progress);
/* A bar and that text, in fewer than `width` columns. */
char *progress_bar(const struct list_progress *progress, unsigned width);
/* The list's name, that text, and where and why each of the first failures happened. */
char *progress_summary(const struct list_progress *progress);

#endif
