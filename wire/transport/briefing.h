/* What passes over the bootstrap's standard input and output, before there are any links:
 * a briefing from the hub to each agent, an answer back, and perhaps a request to call back.
 * Slurm does not encrypt those streams, so nothing in them is secret. */
#ifndef TRANSPORT_BRIEFING_H
#define TRANSPORT_BRIEFING_H

#include "common/limits.h"
#include "wire/transport/cipher.h"

#include <stdint.h>

struct briefing {
    struct public_key job_key;
    unsigned first_port, last_port; /* 0 for any */
    unsigned timeout;               /* seconds to wait for a parent */
    char name[MAX_HOST_NAME + 1];   /* empty under srun, which tells each agent its own */
};

/* The caller frees the line. */
char *briefing_format(const struct briefing *briefing);
bool briefing_parse(const char *line, struct briefing *briefing, struct error *error);

/* An agent's answer is one of these words, its node's name, and its address or a reason. */
#define ANSWER_READY "pxrund-ready"
#define ANSWER_FAILED "pxrund-failed"

/* A firewall may keep the hub from dialling an agent. It cannot keep the agent from dialling the
 * hub on a port such as srun's own, or srun would not work. All agents read every request. */
struct callback_request {
    unsigned port;               /* the hub's */
    uint32_t agent;              /* the number to give in LINK_CALLBACK */
    struct sealed_secret secret; /* of the hub's listener, for that agent alone */
    const char *address;         /* of the agent that is meant */
};

/* The caller frees the line. The parsed address points into it. */
char *callback_request_format(const struct callback_request *request);
bool callback_request_parse(const char *line, struct callback_request *request);

/* Has pxrund only remove the files that killed steps left on its node. */
#define SWEEP_OPTION "--sweep"

#endif
