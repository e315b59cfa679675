/* A setting, parsed. One that bundles others, such as --tres-per-task, yields a value for each,
 * under the key of the plain option, so that later stages know only the plain ones. */
#ifndef PLACEMENT_SETTING_VALUE_H
#define PLACEMENT_SETTING_VALUE_H

#include "common/strings.h"
#include "placement/model/machine.h"
#include "placement/request/bind_option.h"
#include "placement/request/request.h"

#include <stdint.h>

enum hint_kind { HINT_COMPUTE_BOUND, HINT_MEMORY_BOUND, HINT_MULTITHREAD, HINT_NOMULTITHREAD };

enum distribution_order {
    ORDER_DEFAULT,
    ORDER_BLOCK,
    ORDER_CYCLIC,
    ORDER_FCYCLIC,
    ORDER_PLANE,
    ORDER_ARBITRARY
};

struct distribution {
    enum distribution_order nodes, sockets, cores;
    unsigned plane_size;
    bool pack, no_pack;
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

struct setting_value {
    enum setting_key key;
    const struct setting *setting;
    char *label; /* for messages: "--ntasks=4", "SLURM_NTASKS=4" or "ntasks = 4 (FILE:3)" */

    uint64_t number; /* a count, MiB, a hint, a level, all of the GPUs, or the fewest nodes */
    uint64_t most_nodes;
    struct gpu_types gpus;
    struct strings names; /* of hosts, or of other generic resources */
    struct distribution distribution;
    struct bind_option binding;
    struct setting_value *next;
};

/* Sets *values to what `setting`, which must outlive them, means. Free them on failure too. */
bool setting_values_parse(struct setting_value **values, const struct setting *setting,
                          struct error *error);
void setting_values_destroy(struct setting_value *values);

/* The values of a request's setting. */
const struct setting_value *request_values(const struct request *request, size_t index);

/* The value that counts for an option that is in no bundle, or NULL. */
const struct setting_value *request_strongest(const struct request *request, enum setting_key key);

/* FROM_DEFAULT for NULL. */
enum source source_of(const struct setting_value *value);
/* Whether it is on the command line, and so never gives way. */
bool is_explicit(const struct setting_value *value);

const char *order_name(enum distribution_order order);

#endif
