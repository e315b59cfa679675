/* What the two dialects of PMI share: a task's connection, and the services behind it. */
#ifndef PMI_SERVICE_H
#define PMI_SERVICE_H

#include "pmix_server/step/plugins/mpi.h"

enum { PMI_MAX_VALUE = 1024 };

struct pmi_client;

/* Sends the answer to the request being served. `value` may be NULL. */
typedef void pmi_answer(struct pmi_client *client, bool succeeded, const char *value);

struct pmi_client {
    struct pmi *pmi;
    struct task *task;
    ev_io readable;
    struct buffer input;
    bool speaks_pmi2;
    bool in_spawn_block;
    size_t spawn_blocks_left;
    struct strings request; /* a client asks one thing at a time */
    pmi_answer *waiting;    /* for the barrier, or for a node attribute */
    bool in_barrier;
};

struct pmi *pmi_create(struct server *server);
/* Returns the task's end of its socket, or -1. */
int pmi_attach(struct pmi *pmi, struct task *task, struct error *error);
/* A task may send an abort and exit at once. */
void pmi_serve_pending(struct pmi *pmi, const struct task *task);

void pmi1_serve(struct pmi_client *client);
void pmi2_serve(struct pmi_client *client);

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

void pmi_put(struct pmi *pmi, const char *key, const char *value);
const char *pmi_get(struct pmi *pmi, const char *key);
/* Answers when all ranks have come, and every node knows all that they put. */
void pmi_barrier(struct pmi_client *client, pmi_answer *answer);

/* Attributes are seen on this node alone. The second serves the request's "key". */
void pmi_put_node_attribute(struct pmi *pmi, const char *key, const char *value);
void pmi_get_node_attribute(struct pmi_client *client, bool wait, pmi_answer *answer);

void pmi_publish(struct pmi_client *client, const char *name, const char *port, pmi_answer *answer);
void pmi_unpublish(struct pmi_client *client, const char *name, pmi_answer *answer);
void pmi_lookup(struct pmi_client *client, const char *name, pmi_answer *answer);

#endif
