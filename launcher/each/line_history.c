/* An open-addressed table of 24 bytes an entry, and no texts: a million lines take 48 MB. */
#include "launcher/each/line_history.h"

#include "common/memory.h"
#include "common/number.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 64,
    HASH_DIGITS = 16,
    MOST_TRIES_COUNTED = 31,
    MOST_TIMES_READ = (1 << 24) - 1
};

struct history_entry {
    uint64_t hash;
    uint32_t occurrence;
    uint32_t started, latest;
    uint32_t times_read : 24; /* of the text; kept with its first occurrence */
    uint32_t tries : 5;
    uint32_t is_ok : 1, has_been_ok : 1, is_used : 1;
};

struct line_history {
    struct history_entry *entries;
    size_t capacity; /* a power of two */
    size_t count;
    uint32_t now, forgotten_until;
};

uint64_t hash_of_text(const char *text)
{
    static const unsigned char key[crypto_shorthash_siphash24_KEYBYTES];
    uint64_t hash;
    crypto_shorthash_siphash24((unsigned char *)&hash, (const unsigned char *)text, strlen(text),
                               key);
    return le64toh(hash);
}

struct line_id line_id_at(struct line_id id, uint64_t number)
{
    char text[2 * LINE_ID_SIZE];
    snprintf(text, sizeof text, "\n%" PRIx64 " %" PRIu64, id.hash,
             number); /* no line has a newline */
    return (struct line_id){hash_of_text(text), id.occurrence};
}

struct line_id line_id_of_number(uint64_t number)
{
    return line_id_at((struct line_id){0}, number);
}

void line_id_format(struct line_id id, char text[LINE_ID_SIZE])
{
    snprintf(text, LINE_ID_SIZE, "%0*" PRIx64 ".%" PRIu32, HASH_DIGITS, id.hash, id.occurrence);
}

bool line_id_scan(const char *text, struct line_id *id)
{
    char *end;
    id->hash = strtoull(text, &end, 16);
    if (end != text + HASH_DIGITS || *end != '.')
        return false;
    const char *cursor = end + 1;
    uint64_t occurrence;
    if (!number_scan(&cursor, UINT32_MAX, &occurrence))
        return false;
    id->occurrence = (uint32_t)occurrence;
    return true;
}

/* The line's entry, or the unused one where it belongs. */
static struct history_entry *find(const struct line_history *history, struct line_id id)
{
    static const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* scatters a text's repeats */
    for (uint64_t i = id.hash + id.occurrence * golden_ratio;; i++) {
        struct history_entry *entry = &history->entries[i & (history->capacity - 1)];
        if (!entry->is_used || (entry->hash == id.hash && entry->occurrence == id.occurrence))
            return entry;
    }
}

static void grow(struct line_history *history)
{
    const struct line_history old = *history;
    history->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    history->entries = xcalloc(history->capacity, sizeof *history->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        const struct history_entry *entry = &old.entries[i];
        if (entry->is_used)
            *find(history, (struct line_id){entry->hash, entry->occurrence}) = *entry;
    }
    free(old.entries);
}

static struct history_entry *find_or_add(struct line_history *history, struct line_id id)
{
    if (history->count >= history->capacity / 4 * 3)
        grow(history);
    struct history_entry *entry = find(history, id);
    if (!entry->is_used) {
        *entry =
            (struct history_entry){.hash = id.hash, .occurrence = id.occurrence, .is_used = true};
        history->count++;
    }
    return entry;
}

struct line_history *line_history_create(void)
{
    struct line_history *history = xcalloc(1, sizeof *history);
    grow(history);
    return history;
}

void line_history_destroy(struct line_history *history)
{
    if (!history)
        return;
    free(history->entries);
    free(history);
}

struct line_id line_history_identify(struct line_history *history, const char *text)
{
    struct line_id id = {.hash = hash_of_text(text)};
    /* A count that is full goes on in the entry of that occurrence. */
    struct history_entry *counter;
    while ((counter = find_or_add(history, id))->times_read == MOST_TIMES_READ)
        id.occurrence += MOST_TIMES_READ;
    id.occurrence += counter->times_read++;
    return id;
}

void line_history_rewind(struct line_history *history)
{
    for (size_t i = 0; i < history->capacity; i++)
        history->entries[i].times_read = 0;
}

static struct line_past past_of(const struct line_history *history,
                                const struct history_entry *entry)
{
    if (entry->latest <= history->forgotten_until)
        return (struct line_past){0};
    return (struct line_past){entry->started, entry->latest, entry->tries, entry->is_ok,
                              entry->has_been_ok};
}

void line_history_add(struct line_history *history, struct line_id id, enum line_event event)
{
    struct history_entry *entry = find_or_add(history, id);
    const struct line_past past = past_of(history, entry);
    entry->latest = ++history->now;
    entry->started = event == LINE_STARTED || !past.started ? entry->latest : past.started;
    entry->tries = MIN(past.tries + (event == LINE_STARTED), MOST_TRIES_COUNTED);
    entry->is_ok = event == LINE_WAS_OK;
    entry->has_been_ok = past.has_been_ok || entry->is_ok;
}

uint32_t line_history_now(const struct line_history *history)
{
    return history->now;
}

void line_history_forget_until(struct line_history *history, uint32_t time)
{
    history->forgotten_until = time;
}

struct line_past line_history_recall(const struct line_history *history, struct line_id id)
{
    return past_of(history, find(history, id));
}

bool line_history_has_ok(const struct line_history *history)
{
    for (size_t i = 0; i < history->capacity; i++)
        if (past_of(history, &history->entries[i]).is_ok)
            return true;
    return false;
}

bool line_history_is_empty(const struct line_history *history)
{
    return history->now == history->forgotten_until;
}
