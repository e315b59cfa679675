/* An open-addressed table of 16 bytes an entry, and no texts: a million lines take 32 MB. */
#include "launcher/each/history.h"

#include "common/memory.h"
#include "common/number.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64, HASH_DIGITS = 16 };

struct entry {
    uint64_t hash;
    uint32_t occurrence;
    uint32_t times_read : 30; /* of the text; kept with its first occurrence */
    uint32_t is_ok : 1;
    uint32_t is_used : 1;
};

struct history {
    struct entry *entries;
    size_t capacity; /* a power of two */
    size_t count;
};

uint64_t hash_of_text(const char *text)
{
    static const unsigned char key[crypto_shorthash_siphash24_KEYBYTES];
    uint64_t hash;
    crypto_shorthash_siphash24((unsigned char *)&hash, (const unsigned char *)text, strlen(text),
                               key);
    return le64toh(hash);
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
static struct entry *find(const struct history *history, struct line_id id)
{
    static const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* scatters a text's repeats */
    for (uint64_t i = id.hash + id.occurrence * golden_ratio;; i++) {
        struct entry *entry = &history->entries[i & (history->capacity - 1)];
        if (!entry->is_used || (entry->hash == id.hash && entry->occurrence == id.occurrence))
            return entry;
    }
}

static void grow(struct history *history)
{
    const struct history old = *history;
    history->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    history->entries = xcalloc(history->capacity, sizeof *history->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        const struct entry *entry = &old.entries[i];
        if (entry->is_used)
            *find(history, (struct line_id){entry->hash, entry->occurrence}) = *entry;
    }
    free(old.entries);
}

static struct entry *find_or_add(struct history *history, struct line_id id)
{
    if (history->count >= history->capacity / 4 * 3)
        grow(history);
    struct entry *entry = find(history, id);
    if (!entry->is_used) {
        *entry = (struct entry){.hash = id.hash, .occurrence = id.occurrence, .is_used = true};
        history->count++;
    }
    return entry;
}

struct history *history_create(void)
{
    struct history *history = xcalloc(1, sizeof *history);
    grow(history);
    return history;
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    free(history->entries);
    free(history);
}

struct line_id history_identify(struct history *history, const char *text)
{
    struct line_id id = {.hash = hash_of_text(text)};
    id.occurrence = find_or_add(history, id)->times_read++;
    return id;
}

void history_rewind(struct history *history)
{
    for (size_t i = 0; i < history->capacity; i++)
        history->entries[i].times_read = 0;
}

void history_set_ok(struct history *history, struct line_id id, bool is_ok)
{
    if (is_ok || history_is_ok(history, id))
        find_or_add(history, id)->is_ok = is_ok;
}

bool history_is_ok(const struct history *history, struct line_id id)
{
    return find(history, id)->is_ok;
}
