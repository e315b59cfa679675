/* What a log says of each line. A line is known by its text and by how often that came before,
 * so lines may be added, removed and moved between one run and the next. */
#ifndef EACH_LINE_HISTORY_H
#define EACH_LINE_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

struct line_id {
    uint64_t hash;
    uint32_t occurrence; /* from 0 */
};

enum { LINE_ID_SIZE = sizeof "0123456789abcdef.4294967295" };

/* The same on every machine and in every release, since logs hold it. */
uint64_t hash_of_text(const char *text);

/* For the history of a line at that very place in its list. */
struct line_id line_id_at(struct line_id id, uint64_t number);
/* For the history of that place, whichever lines had it. */
struct line_id line_id_of_number(uint64_t number);
void line_id_format(struct line_id id, char text[LINE_ID_SIZE]);
/* Reads one at the start of `text`. */
bool line_id_scan(const char *text, struct line_id *id);

enum line_event { LINE_STARTED, LINE_WAS_OK, LINE_WAS_NOT_OK };

/* Times count a log's events, from 1. All is zero for a line that has none. */
struct line_past {
    uint32_t started, latest; /* the times of its last start, and of its last event */
    uint8_t tries;
    bool is_ok, has_been_ok;
};

struct line_history *line_history_create(void);
void line_history_destroy(struct line_history *history);

/* Counts one more line with this text. */
struct line_id line_history_identify(struct line_history *history, const char *text);
/* Forgets those counts, for reading the list again. */
void line_history_rewind(struct line_history *history);

void line_history_add(struct line_history *history, struct line_id id, enum line_event event);
/* The time of the latest event. */
uint32_t line_history_now(const struct line_history *history);
/* Forgets the lines whose latest event is no later than that. */
void line_history_forget_until(struct line_history *history, uint32_t time);

struct line_past line_history_recall(const struct line_history *history, struct line_id id);
bool line_history_has_ok(const struct line_history *history);
bool line_history_is_empty(const struct line_history *history);

#endif
