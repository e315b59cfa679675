#include "launcher/each/backlog.h"

#include <stdlib.h>

void backlog_init(struct backlog *backlog)
{
    *backlog = (struct backlog){0};
    TAILQ_INIT(&backlog->due);
}

void backlog_free(struct backlog *backlog)
{
    backlog_admit_tried(backlog);
    for (struct line *line; (line = backlog_first(backlog));) {
        backlog_remove_first(backlog);
        line_destroy(line);
    }
}

static int compare_turns(const struct line *a, const struct line *b)
{
    if (a->past.tries != b->past.tries)
        return a->past.tries > b->past.tries ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_entries(const void *left, const void *right)
{
    return compare_turns(*(struct line *const *)left, *(struct line *const *)right);
}

void backlog_add(struct backlog *backlog, struct line *line)
{
    if (line->past.tries == 0) {
        TAILQ_INSERT_TAIL(&backlog->due, line, link);
        return;
    }
    backlog->put_off =
        xreallocarray(backlog->put_off, backlog->put_off_count + 1, sizeof(struct line *));
    backlog->put_off[backlog->put_off_count++] = line;
}

/* Lines come back in any order, but they belong near the front. */
void backlog_put_back(struct backlog *backlog, struct line *line)
{
    struct line *after = TAILQ_FIRST(&backlog->due);
    while (after && compare_turns(after, line) < 0)
        after = TAILQ_NEXT(after, link);
    if (after)
        TAILQ_INSERT_BEFORE(after, line, link);
    else
        TAILQ_INSERT_TAIL(&backlog->due, line, link);
}

bool backlog_admit_tried(struct backlog *backlog)
{
    if (backlog->put_off_count == 0)
        return false;
    qsort(backlog->put_off, backlog->put_off_count, sizeof(struct line *), compare_entries);
    for (size_t i = 0; i < backlog->put_off_count; i++)
        TAILQ_INSERT_TAIL(&backlog->due, backlog->put_off[i], link);
    free(backlog->put_off);
    backlog->put_off = NULL;
    backlog->put_off_count = 0;
    return true;
}

bool backlog_is_empty(const struct backlog *backlog)
{
    return TAILQ_EMPTY(&backlog->due) && backlog->put_off_count == 0;
}

struct line *backlog_first(const struct backlog *backlog)
{
    return TAILQ_FIRST(&backlog->due);
}

void backlog_remove_first(struct backlog *backlog)
{
    struct line *first = TAILQ_FIRST(&backlog->due);
    TAILQ_REMOVE(&backlog->due, first, link);
}
