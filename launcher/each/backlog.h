/* The lines that have been read, or are to be tried again, and are not in the hub.
 *
 * Lines that an earlier run has tried go last, the least tried first. Otherwise a few that never
 * finish would fill every job. */
#ifndef EACH_BACKLOG_H
#define EACH_BACKLOG_H

#include "launcher/each/line.h"

struct backlog {
    TAILQ_HEAD(line_queue, line) due;
    struct line **put_off;
    size_t put_off_count;
};

void backlog_init(struct backlog *backlog);
void backlog_free(struct backlog *backlog);

/* These two take the line: one that has just been read, and one that is back from the hub. */
void backlog_add(struct backlog *backlog, struct line *line);
void backlog_put_back(struct backlog *backlog, struct line *line);
/* No untried line is to be had for now, so the others are due. Returns false if there are none. */
bool backlog_admit_tried(struct backlog *backlog);

bool backlog_is_empty(const struct backlog *backlog);
/* NULL if none is due. */
struct line *backlog_first(const struct backlog *backlog);
void backlog_remove_first(struct backlog *backlog);

#endif
