/* The values of --cpu-bind, --gpu-bind and --mem-bind, which share one grammar:
 * a method, perhaps with a list, between flags such as "verbose". */
#ifndef PLACEMENT_BIND_OPTION_H
#define PLACEMENT_BIND_OPTION_H

#include "common/error.h"

#include <hwloc.h>

enum bind_subject { BINDING_OF_CPUS, BINDING_OF_GPUS, BINDING_OF_MEMORY };

enum bind_method {
    BIND_UNSET, /* only flags were given */
    BIND_NONE,
    BIND_LISTED, /* a map, a mask or ranges */
    BIND_RANK,
    /* CPUs */
    BIND_THREADS,
    BIND_CORES,
    BIND_SOCKETS,
    BIND_DOMAINS,
    BIND_RANK_DOMAIN,
    BIND_LISTED_DOMAINS,
    /* GPUs */
    BIND_CLOSEST,
    BIND_LOCAL_RANK,
    BIND_PER_TASK,
    BIND_SINGLE,
    /* memory */
    BIND_LOCAL,
};

enum bind_flag { FLAG_VERBOSE = 1, FLAG_QUIET = 2, FLAG_PREFER = 4, FLAG_SORT = 8 };

struct bind_option {
    enum bind_method method;
    unsigned flags;
    unsigned number; /* of per_task:N and single:N */
    size_t length;
    hwloc_bitmap_t *list; /* an entry and its repeats are one set */
};

/* The error says only what is wrong or expected. Free the binding even then. */
bool bind_option_parse(struct bind_option *binding, enum bind_subject subject, const char *text,
                       struct error *error);
/* A list that is too short starts again. */
hwloc_const_bitmap_t bind_option_entry(const struct bind_option *binding, size_t local_rank);
void bind_option_free(struct bind_option *binding);

#endif
