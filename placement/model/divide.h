#ifndef PLACEMENT_DIVIDE_H
#define PLACEMENT_DIVIDE_H

#include <stddef.h>

static inline size_t divide_up(size_t dividend, size_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

#endif
