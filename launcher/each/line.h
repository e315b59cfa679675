/* One line of a list that is to run, and the step that it stands for. */
#ifndef EACH_LINE_H
#define EACH_LINE_H

#include "launcher/each/line_history.h"
#include "launcher/each/line_options.h"
#include "launcher/each/shell.h"

#include <sys/queue.h>

struct line {
    TAILQ_ENTRY(line) link;
    uint64_t number;
    char *text;
    const char *command;           /* the end of `text`, after any options; it is what {} means */
    const struct strings *program; /* that takes it as an argument; empty for a shell command */
    struct line_options *shared;
    struct line_id id;     /* only if there is a log */
    struct line_past past; /* only under --resume */

    unsigned failed_tries, lost_tries;
    char
        *failed_on; /* the node on which the latest such try failed, or all of its nodes; or NULL */
};

void line_destroy(struct line *line);

/* Appends a program's words, with a line in them or after them. */
void program_argv(const struct strings *program, const char *line, uint64_t number,
                  struct strings *argv);
/* Returns whether they start a shell. */
bool line_argv(const struct line *line, struct shell_cache *shell, struct strings *argv);
/* The file that the client opens for a pattern. The caller frees the path. */
char *line_file_path(const struct line *line, const char *pattern, uint64_t step);
/* Finds what would go wrong in line_submission. */
bool line_check(const struct line *line, struct error *error);

/* Most of the result is borrowed from the line, so only line_submission_free may free it. */
struct submission line_submission(const struct line *line, struct shell_cache *shell);
void line_submission_free(const struct line *line, struct submission *submission);

#endif
