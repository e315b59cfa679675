/* Finds a node on which line after line fails at once. Such a node is always the one that is free,
 * so it would otherwise use up the whole list. */
#ifndef EACH_HEALTH_H
#define EACH_HEALTH_H

#include "launcher/client/printer.h"
#include "placement/model/allocation.h"

struct health;

struct health *health_create(const struct allocation *allocation, struct printer *printer);
void health_destroy(struct health *health);

/* `nodes` is a host list. */
void health_take_start(struct health *health, const char *nodes);

enum line_verdict { VERDICT_NONE, VERDICT_OK, VERDICT_FAILED };

/* This and the next return true if the nodes to avoid have changed. */
bool health_take_end(struct health *health, const char *nodes, enum line_verdict verdict,
                     double seconds);
/* For every second or so, and for the end of the list. */
bool health_review(struct health *health, bool is_last);

/* The host list that a line should stay off, or NULL. `failed_on` is where it failed last, and may
 * be NULL. The caller frees the result. */
char *health_nodes_to_avoid(const struct health *health, const char *failed_on);

#endif
