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

/* What depends on the lines' numbers. If anything does, or if a line's text has {#}, the history
 * also has that line under line_id_at, and under line_id_of_number. */
enum number_use { NUMBERS_DO_NOT_MATTER, NUMBERS_NAME_OUTPUT, NUMBERS_CHANGE_WORK };
enum number_use resume_number_use(const struct options *options);

#endif
