/* Requests in PMI-1 and PMI-2. What PMI-2 reads, it must write back the same. */
#include "pmix_server/step/plugins/pmi/syntax.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void check_round_trip(const struct strings *fields)
{
    /* A field that is empty or starts with a semicolon has no spelling of its own. */
    for (size_t i = 0; i < fields->count; i++)
        if (strspn(fields->items[i], ";") > 0 || !*fields->items[i])
            return;
    struct buffer text = {0};
    struct strings again = {0};
    pmi2_format(&text, fields);
    if (pmi2_parse(&text, &again) != PMI_PARSED || again.count != fields->count)
        abort();
    for (size_t i = 0; i < again.count; i++)
        if (strcmp(again.items[i], fields->items[i]) != 0)
            abort();
    strings_free(&again);
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int version = 1; version <= 2; version++) {
        struct buffer input = {0};
        struct strings fields = {0};
        buffer_append(&input, data, size);
        while ((version == 1 ? pmi1_parse : pmi2_parse)(&input, &fields) == PMI_PARSED) {
            if (version == 2)
                check_round_trip(&fields);
            strings_free(&fields);
        }
        buffer_free(&input);
    }
    return 0;
}
