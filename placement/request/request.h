/* What the user asked of placement: a list of settings, each with where it came from.
 * Nothing is settled here, so the hub can rebuild a request from the same list. */
#ifndef PLACEMENT_REQUEST_H
#define PLACEMENT_REQUEST_H

#include "common/error.h"

#include <stddef.h>

/* Weakest first. */
enum source {
    FROM_DEFAULT,
    FROM_SLURM_CONF,
    FROM_SITE_FILE,
    FROM_USER_FILE,
    FROM_ENVIRONMENT,
    FROM_COMMAND_LINE
};

struct origin {
    enum source source;
    const char *name; /* "--ntasks", "SLURM_NTASKS" or "/etc/pxrun.conf:3" */
};

/* Values are srun's text for the option. An option without one has "". */
enum setting_key {
    SET_NTASKS,
    SET_NTASKS_PER_NODE,
    SET_NTASKS_PER_SOCKET,
    SET_NTASKS_PER_CORE,
    SET_NTASKS_PER_GPU,
    SET_GPUS,
    SET_GPUS_PER_NODE,
    SET_GPUS_PER_SOCKET,
    SET_GPUS_PER_TASK,
    SET_GRES,
    SET_TRES_PER_TASK,
    SET_CPUS_PER_TASK,
    SET_CORES_PER_TASK,
    SET_CPUS_PER_GPU,
    SET_THREADS_PER_CORE,
    SET_HINT,
    SET_MEM,
    SET_MEM_PER_CPU,
    SET_MEM_PER_GPU,
    SET_NODES,
    SET_NODELIST, /* a host list: files are read before they get here */
    SET_EXCLUDE,  /* likewise */
    SET_AVOID,    /* no option: hosts to keep off, unless the step then has too few */
    SET_POOL,     /* a list's -w: the only hosts that its lines may use, of which they need none */
    SET_CONSTRAINT, /* the hosts that have the feature, of the job or not */
    SET_RELATIVE,
    SET_HET_GROUP, /* one component of the job */
    SET_OVERCOMMIT,
    SET_DISTRIBUTION,
    SET_SOCKET,
    SET_CPU_BIND,
    SET_GPU_BIND,
    SET_TRES_BIND,
    SET_MEM_BIND,
    SET_EXACT,
    SET_EXCLUSIVE,
    SET_OVERLAP,
    SET_WHOLE,
    SET_EXTERNAL_LAUNCHER,
    SET_MIN_GPUS,
    SET_TASK_FOR_EACH_GPU, /* --torch: the count when nothing else gives one */
    SET_OTHER_GRES,        /* no option: what --gres and --tres-* name besides CPUs and GPUs */
    SETTING_KEY_COUNT,
};

struct setting {
    enum setting_key key;
    const char *value;
    struct origin origin;
};

/* The long option that sets `key`, without its dashes. */
const char *setting_key_name(enum setting_key key);

struct request;

struct request *request_create(void);
/* Keeps a copy of a well-formed setting; any other is a usage error that names its value and
 * origin. Sources may come in any order. Within a source, a key's last value counts. */
bool request_add(struct request *request, const struct setting *setting, struct error *error);
/* A copy that lacks one key; SETTING_KEY_COUNT leaves none out. */
struct request *request_copy_without(const struct request *request, enum setting_key key);
size_t request_setting_count(const struct request *request);
const struct setting *request_setting(const struct request *request, size_t index);
/* Of a heterogeneous job: that of SET_HET_GROUP, or 0. */
unsigned request_component(const struct request *request);

void request_destroy(struct request *request);

#endif
