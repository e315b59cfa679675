/* The lines that the hub has been given. An attempt is one try of one line, from its submission
 * until its output has been written. */
#ifndef EACH_ATTEMPTS_H
#define EACH_ATTEMPTS_H

#include "launcher/client/hub_connection.h"
#include "launcher/each/line_files.h"

enum outcome_kind {
    OUTCOME_RAN,       /* the record says how it ended */
    OUTCOME_REFUSED,   /* it could not be started */
    OUTCOME_WITHDRAWN, /* it was taken back before it started */
    OUTCOME_ABANDONED, /* the hub has left */
};

struct outcome {
    enum outcome_kind kind;
    const struct step_record *record; /* it has no end for the last two kinds */
    const struct strings *complaints;
    const char *error_tail;
};

struct attempt_handlers {
    /* Only for a line that was submitted as needing it. If not, it is withdrawn. */
    bool (*may_start)(void *owner, const struct line *line);
    void (*started)(void *owner, const struct line *line, const struct step_record *record);
    /* The line is the owner's again. */
    void (*ended)(void *owner, struct line *line, const struct outcome *outcome);
};

struct attempt_counts {
    size_t all, running;
    uint64_t cpus; /* that the running ones have */
};

struct attempts;

struct attempts *attempts_create(struct ev_loop *loop, const struct options *command,
                                 struct line_files *files, struct printer *printer,
                                 const struct attempt_handlers *handlers, void *owner);
void attempts_destroy(struct attempts *attempts);

struct attempt_counts attempts_count(const struct attempts *attempts);
/* What the hub said when a line last started; zero before that. */
const struct started_step *attempts_latest_start(const struct attempts *attempts);
/* Why no line can start any more, or NULL. */
const struct error *attempts_fault(const struct attempts *attempts);

/* NULL says that the hub is gone. Lines that had not started then count as withdrawn. */
void attempts_set_connection(struct attempts *attempts, struct hub_connection *connection);
void attempts_submit(struct attempts *attempts, struct line *line, bool needs_permission);
void attempts_receive(struct attempts *attempts, uint32_t id, const struct message *message);
/* For each turn of the loop. */
void attempts_advance(struct attempts *attempts);

void attempts_withdraw_waiting(struct attempts *attempts);
void attempts_signal(struct attempts *attempts, const struct client_signal *signal);

#endif
