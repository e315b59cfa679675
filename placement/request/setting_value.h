/* A setting, parsed. One that bundles others, such as --tres-per-task, yields a value for each,
 * under the key of the plain option, so that later stages know only the plain ones. */
#ifndef PLACEMENT_SETTING_VALUE_H
#define PLACEMENT_SETTING_VALUE_H

#include "common/strings.h"
#include "placement/request/bind_option.h"
#include "placement/request/request.h"

#include <stdint.h>

enum hint { HINT_COMPUTE_BOUND, HINT_MEMORY_BOUND, HINT_MULTITHREAD, HINT_NOMULTITHREAD };
enum level { LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3 };
enum order {
    ORDER_DEFAULT,
    ORDER_BLOCK,
    ORDER_CYCLIC,
    ORDER_FCYCLIC,
    ORDER_PLANE,
    ORDER_ARBITRARY
};

struct distribution {
    enum order nodes, sockets, cores;
    unsigned plane_size;
    bool pack;
};

enum { MAX_GPU_TYPES = 8 };

/* "a100:2,v100:1", or a bare count. */
struct gpu_types {
    size_t count;
    struct {
        char *name; /* NULL for any */
        unsigned gpus;
    } types[MAX_GPU_TYPES];
};

struct value {
    enum setting_key key;
    const struct setting *setting;
    char *label; /* for messages: "--ntasks=4", "SLURM_NTASKS=4" or "ntasks = 4 (FILE:3)" */

    uint64_t number; /* a count, MiB, a hint, a level, all of the GPUs, or the fewest nodes */
    uint64_t most_nodes;
    struct gpu_types gpus;
    struct strings names; /* of hosts, or of untracked resources */
    struct distribution distribution;
    struct binding binding;
    struct value *next;
};

/* The key of a value that stands for resources which pxrun does not hand out. */
#define SET_UNTRACKED SET_GRES

/* Sets *values to what `setting`, which must outlive them, means. Free them on failure too. */
bool values_parse(struct value **values, const struct setting *setting, struct error *error);
void values_destroy(struct value *values);

/* The values of a request's setting. */
const struct value *request_values(const struct request *request, size_t index);

/* FROM_DEFAULT for NULL. */
enum source source_of(const struct value *value);
/* Whether it is on the command line, and so never gives way. */
bool is_typed(const struct value *value);

const char *order_name(enum order order);

#endif
