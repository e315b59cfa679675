/* A set of ranks or of agents, as ranges. It is small wherever the layout is regular. */
#ifndef PROTO_SPANS_H
#define PROTO_SPANS_H

#include "wire/proto/schema.h"

struct span {
    uint32_t first, last;
};

/* A zeroed set is empty. Its ranges ascend, and no two touch. */
struct spans {
    size_t count;
    struct span *items;
};

extern const struct schema spans_schema;

void spans_add(struct spans *set, uint32_t first, uint32_t last);
void spans_add_all(struct spans *set, const struct spans *more);
void spans_remove(struct spans *set, uint32_t first, uint32_t last);
/* Leaves the set empty. */
void spans_free(struct spans *set);

bool spans_overlap(const struct spans *a, const struct spans *b);

#endif
