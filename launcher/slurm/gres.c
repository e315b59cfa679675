#include "launcher/slurm/gres.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/scan.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEAD = 255 };

struct entry {
    char name[LONGEST_HEAD + 1];
    const char *type; /* in `name`, after its end; NULL for none */
    uint64_t count;
    const char *indexes; /* "0-1,3)" and whatever follows */
};

/* Splits "gpu:a100:2" or "gpu:2", which is in entry->name. */
static bool split_head(struct entry *entry)
{
    char *last_colon = strrchr(entry->name, ':');
    if (!last_colon || !number_parse(last_colon + 1, UINT32_MAX, &entry->count))
        return false;
    *last_colon = '\0';
    char *first_colon = strchr(entry->name, ':');
    entry->type = NULL;
    if (first_colon) {
        *first_colon = '\0';
        if (strcmp(first_colon + 1, "(null)") != 0)
            entry->type = first_colon + 1;
    }
    return true;
}

/* Reads the next entry that has indexes. Commas separate entries, but also those indexes. */
static bool scan_entry(const char **cursor, struct entry *entry)
{
    static const char marker[] = "(IDX:";
    for (const char *found; *cursor && (found = strstr(*cursor, marker));) {
        const char *comma = memrchr(*cursor, ',', (size_t)(found - *cursor));
        const char *head = comma ? comma + 1 : *cursor;
        const size_t length = (size_t)(found - head);
        *cursor = entry->indexes = found + strlen(marker);
        if (length > LONGEST_HEAD)
            continue;
        memcpy(entry->name, head, length);
        entry->name[length] = '\0';
        if (split_head(entry))
            return true;
    }
    return false;
}

void gres_list_names(const char *gres, struct strings *names)
{
    for (struct entry entry; scan_entry(&gres, &entry);) {
        bool listed = false;
        for (size_t i = 0; i < names->count; i++)
            listed |= strcmp(names->items[i], entry.name) == 0;
        if (!listed)
            strings_add(names, entry.name);
    }
}

uint64_t gres_count(const char *gres, const char *name)
{
    uint64_t count = 0;
    for (struct entry entry; scan_entry(&gres, &entry);)
        if (strcmp(entry.name, name) == 0)
            count += entry.count;
    return count;
}

static void name_gpus(struct machine *machine, const char *type, const char *indexes)
{
    uint64_t first, last;
    for (; number_scan(&indexes, MAX_GPUS, &first); skip_prefix(&indexes, ",")) {
        if (!skip_prefix(&indexes, "-") || !number_scan(&indexes, MAX_GPUS, &last))
            last = first;
        for (uint64_t gpu = first; gpu <= last && gpu < machine->gpu_count; gpu++) {
            free(machine->gpus[gpu].type);
            machine->gpus[gpu].type = xstrdup(type);
        }
    }
}

void gres_name_gpus(const char *gres, struct machine *machine)
{
    for (struct entry entry; scan_entry(&gres, &entry);)
        if (entry.type && strcmp(entry.name, "gpu") == 0)
            name_gpus(machine, entry.type, entry.indexes);
}
