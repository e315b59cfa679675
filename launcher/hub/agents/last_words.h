/* Makes sense of what the bootstrap says, and of its end. An agent's death and a bootstrap's
 * failure are both reported only after a short wait, because the reason comes by another way: from
 * Slurm, through srun's standard error. */
#ifndef HUB_LAST_WORDS_H
#define HUB_LAST_WORDS_H

#include "common/error.h"
#include "launcher/slurm/srun_words.h"

#include <ev.h>

struct last_words_handlers {
    /* An error of Slurm's, for the user. */
    void (*complained)(void *owner, const char *line);
    /* Likewise, of the end of the agents' step. */
    void (*cancelled)(void *owner, const char *line);
    /* Slurm has taken that node from the job. */
    void (*node_failed)(void *owner, const char *name);
    /* The reason has come, or else the wait for it is over, which `is_final` says. */
    void (*heard)(void *owner, bool is_final);
};

struct last_words *last_words_create(struct ev_loop *loop, bool is_srun,
                                     const struct last_words_handlers *handlers, void *owner);
void last_words_destroy(struct last_words *words);

/* Takes a line. Unless it `speaks_for_all`, it comes from an srun that has started one agent. */
void last_words_take_line(struct last_words *words, const char *line, bool speaks_for_all);
/* The bootstrap cannot go on. The first trouble counts, and `heard` follows. */
void last_words_take_trouble(struct last_words *words, const char *trouble);
/* An agent has died. `heard` follows. */
void last_words_await(struct last_words *words);
/* The agents are ready: passes on the errors so far, and later ones as they come. */
void last_words_start_passing_on(struct last_words *words);

const struct srun_words *last_words_of_srun(const struct last_words *words);
/* NULL while there is none. */
const char *last_words_trouble(const struct last_words *words);
/* What the bootstrap said before the agents were ready, each line after a newline. */
const char *last_words_quote(struct last_words *words);

#endif
