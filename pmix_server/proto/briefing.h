/* What passes over the bootstrap's standard input and output, before there are any links:
 * one line from the hub to each agent, and one back. */
#ifndef PROTO_BRIEFING_H
#define PROTO_BRIEFING_H

#include "common/limits.h"
#include "pmix_server/transport/cipher.h"

struct briefing {
    struct secret secret;
    unsigned first_port, last_port; /* 0 for any */
    unsigned timeout;               /* seconds to wait for a parent */
    char name[MAX_HOST_NAME + 1];   /* empty under srun, which tells each agent its own */
};

/* The caller frees the line. */
char *briefing_format(const struct briefing *briefing);
bool briefing_parse(const char *line, struct briefing *briefing, struct error *error);

/* An agent's answer is one of these words, its node's name, and "HOST PORT" or a reason. */
#define ANSWER_READY "pxrund-ready"
#define ANSWER_FAILED "pxrund-failed"

/* Has pxrund only remove the files that killed steps left on its node. */
#define SWEEP_OPTION "--sweep"

#endif
