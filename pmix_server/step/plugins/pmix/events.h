/* Events between nodes and steps. libpmix delivers them within a node. */
#ifndef PMIX_EVENTS_H
#define PMIX_EVENTS_H

#include "pmix_server/step/topics.h"

extern const struct topic event_topic;

/* Takes STEP_RANKS_GONE. */
void events_report_gone(const struct server *server, const struct ranks_gone *gone);

#endif
