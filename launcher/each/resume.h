/* What a list's log says of its earlier runs, for --resume. */
#ifndef EACH_RESUME_H
#define EACH_RESUME_H

#include "launcher/each/line_history.h"
#include "launcher/options/options.h"

#include <jansson.h>

/* The value of "run" in a run's first record: whether it resumes, and all that decides what work
 * its lines do. The caller releases it. */
json_t *run_describe(const struct options *options, const char *log_path);

/* Fills the history with the records that count. Fails if they are another command's. Sets
 * *began to when the list last started over, in seconds since 1970, or to 0 if no record counts. */
bool resume_read_log(const struct options *options, const char *path, struct line_history *history,
                     double *began, struct error *error);
/* Whether the program gets {#}, so that a line that has moved is another command. The history then
 * also has each line under line_id_at. */
bool resume_needs_same_numbers(const struct options *options);

#endif
