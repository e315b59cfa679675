/* PMI's keys and values. A zeroed store is empty. */
#ifndef PMI_STORE_H
#define PMI_STORE_H

#include "wire/proto/call_messages.h"

struct pmi_store {
    void *tree;
    size_t block_count;
    struct shared_data **blocks; /* the data of the replies */
};

void pmi_store_put(struct pmi_store *store, const char *key, const char *value);
/* Adds the pairs that a barrier has brought, and makes no copy of them. */
void pmi_store_add_reply(struct pmi_store *store, const struct reply *reply);
/* NULL if there is none. It is good until the key is next put. */
const char *pmi_store_get(const struct pmi_store *store, const char *key);
void pmi_store_free(struct pmi_store *store);

#endif
