#include "placement/request/bind_option.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"
#include "placement/model/bitmap.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum bind_argument { NO_ARGUMENT, A_NUMBER, A_MAP, MASKS, RANGES };

struct bind_keyword {
    const char *name;
    enum bind_method method; /* BIND_UNSET for a flag */
    enum bind_argument argument;
    unsigned flag;
};

static const struct bind_keyword common_words[] = {
    {"verbose", .flag = FLAG_VERBOSE},
    {"v", .flag = FLAG_VERBOSE},
    {"quiet", .flag = FLAG_QUIET},
    {"q", .flag = FLAG_QUIET},
    {"none", .method = BIND_NONE},
    {"no", .method = BIND_NONE},
    {"map", .method = BIND_LISTED, .argument = A_MAP},
    {"mask", .method = BIND_LISTED, .argument = MASKS},
    {"list", .method = BIND_LISTED, .argument = RANGES},
    {0},
};

static const struct bind_keyword cpu_words[] = {
    {"threads", .method = BIND_THREADS},
    {"thread", .method = BIND_THREADS},
    {"cores", .method = BIND_CORES},
    {"core", .method = BIND_CORES},
    {"sockets", .method = BIND_SOCKETS},
    {"socket", .method = BIND_SOCKETS},
    {"ldoms", .method = BIND_DOMAINS},
    {"ldom", .method = BIND_DOMAINS},
    {"rank", .method = BIND_RANK},
    {"rank_ldom", .method = BIND_RANK_DOMAIN},
    {"map_cpu", .method = BIND_LISTED, .argument = A_MAP},
    {"mask_cpu", .method = BIND_LISTED, .argument = MASKS},
    {"map_ldom", .method = BIND_LISTED_DOMAINS, .argument = A_MAP},
    {"mask_ldom", .method = BIND_LISTED_DOMAINS, .argument = MASKS},
    {"list_ldom", .method = BIND_LISTED_DOMAINS, .argument = RANGES},
    {0},
};

static const struct bind_keyword gpu_words[] = {
    {"closest", .method = BIND_CLOSEST},
    {"local-rank", .method = BIND_LOCAL_RANK},
    {"per_task", .method = BIND_PER_TASK, .argument = A_NUMBER},
    {"single", .method = BIND_SINGLE, .argument = A_NUMBER},
    {"map_gpu", .method = BIND_LISTED, .argument = A_MAP},
    {"mask_gpu", .method = BIND_LISTED, .argument = MASKS},
    {0},
};

static const struct bind_keyword memory_words[] = {
    {"local", .method = BIND_LOCAL},
    {"rank", .method = BIND_RANK},
    {"map_mem", .method = BIND_LISTED, .argument = A_MAP},
    {"mask_mem", .method = BIND_LISTED, .argument = MASKS},
    {"prefer", .flag = FLAG_PREFER},
    {"p", .flag = FLAG_PREFER},
    {"sort", .flag = FLAG_SORT},
    {"nosort", .flag = 0},
    {0},
};

static const struct bind_grammar {
    const struct bind_keyword *words;
    unsigned limit; /* of the numbers in a list */
    const char *expected;
} grammars[] = {
    [BINDING_OF_CPUS] = {cpu_words, MAX_CPUS,
                         "none, threads, cores, sockets, ldoms, rank, rank_ldom, list:1-7:9-15, "
                         "map_cpu:, mask_cpu:, list_ldom:, map_ldom: or mask_ldom:"},
    [BINDING_OF_GPUS] = {gpu_words, MAX_GPUS,
                         "none, closest, local-rank, per_task:N, single:N, list:0-1:2-3, "
                         "map_gpu: or mask_gpu:"},
    [BINDING_OF_MEMORY] = {memory_words, MAX_CPUS,
                           "none, local, rank, prefer, list:0-1:2-3, map_mem: or mask_mem:"},
};

static const struct bind_keyword *find_in(const struct bind_keyword *words, const char *text)
{
    const size_t length = strcspn(text, ",:=");
    for (; words->name; words++)
        if (strlen(words->name) == length && strncasecmp(words->name, text, length) == 0)
            return words;
    return NULL;
}

static const struct bind_keyword *find_word(const struct bind_grammar *grammar, const char *text)
{
    const struct bind_keyword *word = find_in(grammar->words, text);
    return word ? word : find_in(common_words, text);
}

static bool skip_hexadecimal_prefix(const char **cursor)
{
    const bool found = strncasecmp(*cursor, "0x", 2) == 0;
    *cursor += found ? 2 : 0;
    return found;
}

static bool scan_map_entry(const char **cursor, unsigned limit, hwloc_bitmap_t set)
{
    const int base = skip_hexadecimal_prefix(cursor) ? 16 : 10;
    if (!isxdigit((unsigned char)**cursor))
        return false;
    char *end;
    const unsigned long member = strtoul(*cursor, &end, base);
    if (end == *cursor || member >= limit)
        return false;
    *cursor = end;
    hwloc_bitmap_set(set, (unsigned)member);
    return true;
}

static bool scan_mask(const char **cursor, unsigned limit, hwloc_bitmap_t set)
{
    skip_hexadecimal_prefix(cursor);
    for (size_t digits = strspn(*cursor, "0123456789abcdefABCDEF"); digits-- > 0; ++*cursor) {
        const unsigned long digit = strtoul((char[]){**cursor, '\0'}, NULL, 16);
        if (digit && 4 * digits >= limit)
            return false;
        for (unsigned bit = 0; bit < 4; bit++)
            if (digit >> bit & 1)
                hwloc_bitmap_set(set, 4 * (unsigned)digits + bit);
    }
    return !hwloc_bitmap_iszero(set);
}

static bool scan_entry(const char **cursor, enum bind_argument argument, unsigned limit,
                       hwloc_bitmap_t set, struct error *error)
{
    const char *const start = *cursor;
    if (argument == A_MAP)
        return scan_map_entry(cursor, limit, set) ||
               fail(error, "expected a number below %u at '%.40s'", limit, start);
    if (argument == MASKS)
        return scan_mask(cursor, limit, set) ||
               fail(error, "expected a hexadecimal mask of 1 to %u bits at '%.40s'", limit, start);
    return bitmap_scan(cursor, limit, set) ||
           fail(error, "expected ranges such as 1-7,9, below %u, at '%.40s'", limit, start);
}

/* Reads one entry and its "*COUNT". */
static bool add_entry(struct bind_option *binding, const char **cursor, enum bind_argument argument,
                      unsigned limit, struct error *error)
{
    hwloc_bitmap_t set = bitmap_create();
    uint64_t repeats = 1;
    bool valid = scan_entry(cursor, argument, limit, set, error);
    if (valid && **cursor == '*') {
        ++*cursor;
        valid = (number_scan(cursor, MAX_TASKS_PER_NODE, &repeats) && repeats > 0) ||
                fail(error, "a repeat count must be from 1 to %d", MAX_TASKS_PER_NODE);
    }
    if (valid && binding->length + repeats > MAX_TASKS_PER_NODE)
        valid = fail(error, "a list can have at most %d entries", MAX_TASKS_PER_NODE);
    if (!valid) {
        hwloc_bitmap_free(set);
        return false;
    }
    binding->list = xreallocarray(binding->list, binding->length + repeats, sizeof(hwloc_bitmap_t));
    while (repeats-- > 0)
        binding->list[binding->length++] = set;
    return true;
}

static bool parse_argument(struct bind_option *binding, const struct bind_keyword *word,
                           const char *text, unsigned limit, struct error *error)
{
    if (word->argument == A_NUMBER) {
        uint64_t number;
        if (!number_parse(text, MAX_TASKS_PER_NODE, &number) || number == 0)
            return fail(error, "%s: needs a number from 1 to %d", word->name, MAX_TASKS_PER_NODE);
        binding->number = (unsigned)number;
        return true;
    }
    const char separator = word->argument == RANGES ? ':' : ',';
    do {
        if (!add_entry(binding, &text, word->argument, limit, error))
            return false;
        if (*text && *text != separator)
            return fail(error, "expected '%c' at '%.40s'", separator, text);
    } while (*text++ && *text);
    return true;
}

/* Commas part the entries of a list too, so a list runs on until the next word. */
static size_t argument_length(const struct bind_grammar *grammar, const char *text)
{
    size_t length = strcspn(text, ",");
    while (text[length] && text[length + 1] && !find_word(grammar, text + length + 1))
        length += 1 + strcspn(text + length + 1, ",");
    return length;
}

static bool scan_word(struct bind_option *binding, const struct bind_grammar *grammar,
                      const char **cursor, struct error *error)
{
    const struct bind_keyword *word = find_word(grammar, *cursor);
    if (!word)
        return fail(error, "expected %s, perhaps after 'verbose,'", grammar->expected);
    if (word->method && binding->method)
        return fail(error, "give only one way to bind");
    if (word->method)
        binding->method = word->method;
    binding->flags |= word->flag;
    *cursor += strlen(word->name);

    const bool has_argument = **cursor == ':' || **cursor == '=';
    if (has_argument != (word->argument != NO_ARGUMENT))
        return fail(error, has_argument ? "%s takes no value" : "%s needs a value after ':'",
                    word->name);
    if (!has_argument)
        return true;
    const size_t length = argument_length(grammar, ++*cursor);
    char *argument = xstrndup(*cursor, length);
    const bool parsed = parse_argument(binding, word, argument, grammar->limit, error);
    free(argument);
    *cursor += length;
    return parsed;
}

bool bind_option_parse(struct bind_option *binding, enum bind_subject subject, const char *text,
                       struct error *error)
{
    *binding = (struct bind_option){0};
    do {
        if (!scan_word(binding, &grammars[subject], &text, error))
            return false;
    } while (*text++ && *text);
    return true;
}

hwloc_const_bitmap_t bind_option_entry(const struct bind_option *binding, size_t local_rank)
{
    return binding->list[local_rank % binding->length];
}

void bind_option_free(struct bind_option *binding)
{
    for (size_t i = 0; i < binding->length; i++)
        if (i + 1 == binding->length || binding->list[i] != binding->list[i + 1])
            hwloc_bitmap_free(binding->list[i]);
    free(binding->list);
    *binding = (struct bind_option){0};
}
