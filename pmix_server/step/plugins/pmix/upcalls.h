/* What libpmix asks of its host. The calls arrive on its thread. Each copies its arguments into
 * a question for the hub, and the answer calls libpmix back from the loop. */
#ifndef PMIX_UPCALLS_H
#define PMIX_UPCALLS_H

#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"

/* Clients of libpmix 5 and later may send these to any server. */
#ifndef PMIX_QUERY_ALLOCATION
#define PMIX_QUERY_ALLOCATION "pmix.query.allc"
#endif
#ifndef PMIX_QUERY_AVAILABLE_SLOTS
#define PMIX_QUERY_AVAILABLE_SLOTS "pmix.qry.aslots"
#endif
#ifndef PMIX_QUERY_RESOLVE_NODE
#define PMIX_QUERY_RESOLVE_NODE "pmix.qry.node"
#define PMIX_QUERY_RESOLVE_PEERS "pmix.qry.peers"
#endif
#ifndef PMIX_JOB_CTRL_DEFINE_PSET
#define PMIX_JOB_CTRL_DEFINE_PSET "pmix.jctrl.defpset"
#endif
#ifndef PMIX_GROUP_BOOTSTRAP
#define PMIX_GROUP_BOOTSTRAP "pmix.grp.btstrp"
#endif

/* libpmix passes its host no context. Set before libpmix starts. */
extern struct server *hosted;

void upcalls_offer_collectives(pmix_server_module_t *module);
void upcalls_offer_events(pmix_server_module_t *module);
void upcalls_offer_groups(pmix_server_module_t *module);
void upcalls_offer_job_control(pmix_server_module_t *module);
void upcalls_offer_queries(pmix_server_module_t *module);
void upcalls_offer_names(pmix_server_module_t *module);
void upcalls_offer_spawn(pmix_server_module_t *module);
/* The keys that a spawn obeys, with commas between. */
extern const char upcall_spawn_directives[];

/* The major version of the latest client's libpmix. */
extern _Atomic unsigned long client_major_version;

pmix_status_t upcall_status(enum reply_status status);
const pmix_value_t *upcall_find(const pmix_info_t info[], size_t count, const char *key);
const char *upcall_text(const pmix_info_t info[], size_t count, const char *key);
bool upcall_flag(const pmix_info_t info[], size_t count, const char *key);
/* The value of a key of any integer type, or `otherwise`. */
uint32_t upcall_number(const pmix_info_t info[], size_t count, const char *key, uint32_t otherwise);

/* The context and the callback for a call that yields only a status. */
struct operation {
    pmix_op_cbfunc_t done;
    void *data;
    pmix_status_t status; /* unless the hub reports a failure */
};
call_answered upcall_finish_operation;

#endif
