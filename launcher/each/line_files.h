/* The files that a list's lines write. Each is emptied at most once, before its first line, so that
 * no output overwrites other output of the list. */
#ifndef EACH_LINE_FILES_H
#define EACH_LINE_FILES_H

#include "launcher/each/line.h"
#include "launcher/each/line_output.h"

/* `began` is when the earlier run began that this one continues, or 0. `own_files` are the list and
 * its log, which no line may overwrite, and ends in NULL. */
struct line_files *line_files_create(const struct options *command, struct printer *printer,
                                     double began, const char *const own_files[]);
void line_files_destroy(struct line_files *files);

/* Has the nodes append where they must. Returns whether line_files_open has anything to do. */
bool line_files_plan(const struct line_files *files, const struct line *line,
                     struct submission *submission);

enum files_result { FILES_ARE_OPEN, LINES_FILE_FAILED, LISTS_FILE_FAILED };

enum files_result line_files_open(struct line_files *files, const struct line *line,
                                  const struct placed_step *placed, struct line_output *output,
                                  struct error *error);

#endif
