/* How large each kind of line is in an idle job. Lines that differ only in their names or files are
 * of one kind, and need one plan between them. */
#ifndef EACH_LINE_SIZES_H
#define EACH_LINE_SIZES_H

#include "launcher/each/line_options.h"
#include "placement/model/allocation.h"

struct line_size {
    size_t tasks, nodes, cpus, gpus;
    size_t gpu_sharers; /* 0 if its GPUs are its own */
};

struct line_sizes *line_sizes_create(const struct allocation *allocation);
void line_sizes_destroy(struct line_sizes *sizes);

/* Returns NULL if such a line could never run. */
const struct line_size *line_sizes_get(struct line_sizes *sizes, const struct line_options *shared,
                                       struct error *error);

#endif
