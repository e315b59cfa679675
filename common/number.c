#include "common/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

bool number_scan(const char **cursor, uint64_t limit, uint64_t *number)
{
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end;
    errno = 0;
    const uint64_t value = strtoull(*cursor, &end, 10);
    if (errno || value > limit)
        return false;
    *cursor = end;
    *number = value;
    return true;
}

bool number_parse(const char *text, uint64_t limit, uint64_t *number)
{
    uint64_t value;
    if (!text || !number_scan(&text, limit, &value) || *text)
        return false;
    *number = value;
    return true;
}

uint32_t given_or(uint32_t setting, uint32_t otherwise)
{
    return setting == NOT_GIVEN ? otherwise : setting;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
