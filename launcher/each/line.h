/* One line of a list that is to run, and the step that it stands for. */
#ifndef EACH_LINE_H
#define EACH_LINE_H

#include "launcher/each/history.h"
#include "launcher/each/line_options.h"
#include "launcher/each/shell.h"

#include <sys/queue.h>

struct line {
    TAILQ_ENTRY(line) link;
    uint64_t number;
    char *text;
    const char *command;           /* the end of `text`, after any options; it is what {} means */
    const struct strings *program; /* that takes it as an argument; empty for a shell command */
    struct line_id id;             /* only if there is a log */
    struct line_options *shared;

    unsigned failed_tries, lost_tries;
    char *failed_on; /* the nodes of the latest such try, or NULL */
};

void line_destroy(struct line *line);

/* Whether the text has {} or {#} in it. */
bool has_placeholder(const char *text);
/* Replaces those. The caller frees the result. */
char *line_substitute(const struct line *line, const char *text);

void line_argv(const struct line *line, struct shell_cache *shell, struct strings *argv);
/* Finds what would go wrong in line_submission. */
bool line_check(const struct line *line, struct error *error);

/* Most of the result is borrowed from the line's options, so only line_submission_free may free
 * it. `avoided` is a host list that must outlive it, or NULL. */
struct submission line_submission(const struct line *line, struct shell_cache *shell,
                                  const char *avoided);
void line_submission_free(struct submission *submission);

#endif
