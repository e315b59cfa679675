/* Any host list is refused, or folds into one that expands to the same names. */
#include "common/hostlist.h"
#include "common/memory.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LIMIT = 1000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *list = xstrndup((const char *)data, size);
    struct strings names = {0}, again = {0};
    struct error error;
    if (hostlist_expand(&names, list, NAME_LIMIT, &error)) {
        char *folded = hostlist_fold(&names);
        hostlist_expand(&again, folded, NAME_LIMIT, &error);
        assert(names.count <= NAME_LIMIT && again.count == names.count);
        for (size_t i = 0; i < names.count; i++)
            assert(strcmp(names.items[i], again.items[i]) == 0);
        free(folded);
    }
    strings_free(&again);
    strings_free(&names);
    free(list);
    return 0;
}
