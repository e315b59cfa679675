/* The steps of a file of records and of a running hub, put together so that each comes once. */
#ifndef RECORDS_STEP_HISTORY_H
#define RECORDS_STEP_HISTORY_H

#include "common/error.h"

#include <jansson.h>

/* Each pointer may be NULL. */
struct step_history {
    const char *path;
    const char *only_job;
    bool with_ended;
    json_t *live;   /* the hub's steps, which run or wait */
    json_t *recent; /* its latest records, which the file may not have yet */
};

/* Gives `visit` the recorded steps in the order of their start, and then the live ones. If the
 * file is refused, nothing has been visited. */
bool step_history_visit(const struct step_history *history,
                        void (*visit)(void *context, json_t *step), void *context,
                        struct error *error);

#endif
