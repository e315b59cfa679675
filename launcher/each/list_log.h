/* What a list puts in its log, and reads back from it. A line's record is its step's, with more
 * keys. Now and then there is a record of the list's progress. */
#ifndef EACH_LIST_LOG_H
#define EACH_LIST_LOG_H

#include "launcher/client/log_file.h"
#include "launcher/each/line.h"
#include "launcher/each/progress.h"

/* `step_record` is the hub's. The caller releases the result. */
json_t *line_record(const struct line *line, const json_t *step_record);
/* These two accept a NULL log. */
void list_log_append(struct log_file *log, const json_t *record);
void list_log_append_progress(struct log_file *log, const struct progress *progress);

/* Marks the lines whose latest record says ok. */
bool list_log_read_history(const char *path, struct history *history, struct error *error);
/* The progress of the last list in a log, or NULL if that has none. */
json_t *list_progress_from_log(const char *path);

#endif
