/* The server's own step, and those that the hub has introduced to it. For the loop's thread. */
#ifndef PMIX_KNOWN_STEPS_H
#define PMIX_KNOWN_STEPS_H

#include "pmix_server/step/server.h"

/* Takes STEP_INTRODUCE. */
void known_steps_add(const struct step_info *info);
size_t known_steps_count_others(void);
const struct step_info *known_steps_other(size_t index);

/* libpmix takes every rank on its own host for a client of its own. Those of another step, or of
 * another component of a heterogeneous job, have another server, and so get another host. */
struct strings known_steps_name_nodes(const struct server *server, const struct step_info *info);

/* For PMIx_Resolve_nodes and PMIx_Resolve_peers, of one step or, for 0, of all. Both return false
 * for a step that is not known. The second appends a pmix_proc_t for each rank on the host. */
bool known_steps_list_nodes(const struct server *server, uint32_t step, struct strings *names);
bool known_steps_list_peers(const struct server *server, uint32_t step, const char *host,
                            struct buffer *procs);

#endif
