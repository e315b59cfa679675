/* What a command says about the back end that is to run its step, and what the step servers are
 * told when that is srun. */
#ifndef PROTO_BACKEND_MESSAGES_H
#define PROTO_BACKEND_MESSAGES_H

#include <stdbool.h>

#include "common/strings.h"
#include "wire/proto/schema.h"

enum backend_choice { BACKEND_AUTO, BACKEND_AGENTS, BACKEND_SRUN, BACKEND_CHOICE_COUNT };

/* --bcast. Both paths are NULL without it. */
struct broadcast {
    char *source;      /* the program, as an absolute path */
    char *destination; /* absolute, and a folder if it ends in '/'; NULL for the default */
    struct strings options;
};

/* All zero for a line that the agents can run. */
struct backend_request {
    enum backend_choice choice;
    char *needs_srun;            /* the option or variable that does, or NULL */
    struct strings srun_options; /* each one word */
    struct broadcast broadcast;
    bool mpi_was_named;        /* so that the site's MpiDefault does not count */
    struct strings unexported; /* variables that srun needs, and --export keeps from the tasks */
};

/* For the step servers, if srun starts a helper for each task. */
struct helper_setup {
    char *name;                 /* of their socket and folder; NULL if there are no helpers */
    bool relay_signals;         /* Slurm signals a helper alone, and not what descends from it */
    struct strings environment; /* srun's, so that the changes to a helper's can be told */
};

extern const struct schema backend_request_schema, helper_setup_schema;

#endif
