/* What a step server and the helper of one task say to each other, on a SOCK_SEQPACKET socket.
 * Both run on one node and come from one build, so the structs travel as they are. */
#ifndef STEP_HELPER_MESSAGES_H
#define STEP_HELPER_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include "pmix_server/step/forked.h"

#define HELPER_PROGRAM_NAME "pxrun-task"

/* The descriptors that come with an order: these two, and then those that the setup has. */
enum {
    ORDER_MAPPING, /* which starts with a struct forked_shared */
    ORDER_ANSWER,  /* for a struct fork_answer; it closes when the process pauses or execs */
    ORDER_FIRST_OF_SETUP,
    ORDER_MOST_FDS = ORDER_FIRST_OF_SETUP + FORKED_FD_COUNT,
};

/* The only message to a helper. */
struct fork_order {
    size_t setup_size;  /* shows if pxrun was replaced while the agents ran */
    bool needs_witness; /* Slurm signals what descends from the helper too */
};

/* The new process sends this itself, so that the kernel adds its pid as the server knows it. */
struct fork_answer {
    pid_t pid; /* in the helper's namespace; -1 if there is no process */
    int cause;
};

struct helper_report {
    int signal; /* that the helper got, or 0 if this is about a child that has ended or stopped */
    pid_t pid, group;
    int wait_status;
    struct rusage usage;
    bool has_children; /* still */
};

/* The server's socket, in the abstract namespace: a container may share no folder with the host.
 * Returns the address's length. */
static inline socklen_t helper_address(const char *name, const char *node,
                                       struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s/%s", name, node);
    return sizeof *address;
}

#endif
