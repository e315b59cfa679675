/* A PMI client, as the two dialects see it: its request, and the way to answer. pmi_connection.h
 * has where clients come from, and pmi_job.h and pmi_names.h what they ask for. */
#ifndef PMI_CLIENT_H
#define PMI_CLIENT_H

#include "pmix_server/step/plugins/loopback.h"

#include <sys/queue.h>

struct pmi_client;

/* Sends the answer to the request being served. `value` may be NULL. */
typedef void pmi_answer(struct pmi_client *client, bool succeeded, const char *value);

struct pmi_client {
    struct server *server;
    struct caller caller;    /* with no inode if the socket was inherited; no fd once it is gone */
    pid_t pid;               /* that last wrote to an inherited socket */
    const struct task *task; /* on the port, NULL until the client has said who it is */

    struct strings request; /* a client asks one thing at a time */
    bool speaks_pmi2;
    struct strings spawn_blocks; /* PMI-1 sends a request for each program of a spawn */
    size_t references;           /* its connection, and each question to the hub */

    /* These are pmi_job.c's. */
    struct pmi_job *job;
    LIST_ENTRY(pmi_client) link;
    bool has_finalized;
    pmi_answer *waiting; /* for the barrier, or for a node attribute */
    bool in_barrier;
};

struct pmi_client *pmi_client_create(struct server *server, struct caller caller);
void pmi_client_release(struct pmi_client *client);
/* See mpi_join. */
bool pmi_client_is_in_shell(const struct pmi_client *client, const struct task *task);
/* The task whose rank is in that field of the request, if it is on this node; or NULL. */
const struct task *pmi_client_claimed_task(const struct pmi_client *client, const char *key);

struct pmi_command {
    const char *name;
    void (*serve)(struct pmi_client *client);
};

/* Serves the request if it is among the commands, which end with a NULL name. */
bool pmi_dispatch(struct pmi_client *client, const struct pmi_command commands[]);
/* A field of the request, or "". */
const char *pmi_field(const struct pmi_client *client, const char *key);
/* Frees the text. */
void pmi_send(struct pmi_client *client, struct buffer *text);
/* The connection ends on a later turn of the loop. */
void pmi_client_hang_up(struct pmi_client *client);

void pmi1_serve(struct pmi_client *client);
void pmi2_serve(struct pmi_client *client);

#endif
