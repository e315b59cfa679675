#ifndef PLACEMENT_DIVIDE_H
#define PLACEMENT_DIVIDE_H

#include <assert.h>
#include <stddef.h>

static inline size_t divide_up(size_t dividend, size_t divisor)
{
    assert(divisor > 0);
    return (dividend + divisor - 1) / divisor;
}

#endif
