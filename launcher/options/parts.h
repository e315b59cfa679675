/* Which parts a step has: one for each side of a ':', and in a heterogeneous job one for each
 * component that such a side names. */
#ifndef OPTIONS_PARTS_H
#define OPTIONS_PARTS_H

#include "launcher/options/arguments.h"

struct part_source {
    size_t written_part;        /* whose options it has */
    const struct strings *argv; /* that part's program, or else the next one's */
    bool has_component;
    size_t component;
    const char *component_origin;
};

struct part_sources {
    size_t count;
    struct part_source *items; /* in the order of their ranks; the caller frees them */
};

/* `component_count` is 0 in an ordinary job, and where the job is not known yet. */
bool parts_list(const struct arguments *arguments, size_t component_count,
                struct part_sources *parts, struct error *error);

#endif
