/* Which lines a log shows as ok. A line is known by its text and by how often that came before,
 * so lines may be added, removed and moved between one run and the next. */
#ifndef EACH_HISTORY_H
#define EACH_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

struct line_id {
    uint64_t hash;
    uint32_t occurrence; /* from 0 */
};

enum { LINE_ID_SIZE = sizeof "0123456789abcdef.4294967295" };

/* The same on every machine and in every release, since logs hold it. */
uint64_t hash_of_text(const char *text);

void line_id_format(struct line_id id, char text[LINE_ID_SIZE]);
/* Reads one at the start of `text`. */
bool line_id_scan(const char *text, struct line_id *id);

struct history;

struct history *history_create(void);
void history_destroy(struct history *history);

/* Counts one more line with this text. */
struct line_id history_identify(struct history *history, const char *text);
/* Forgets those counts, for reading the list again. */
void history_rewind(struct history *history);

void history_set_ok(struct history *history, struct line_id id, bool is_ok);
bool history_is_ok(const struct history *history, struct line_id id);

#endif
