/* Running a list: which line goes to the hub when, and what follows from its end. */
#ifndef EACH_LIST_H
#define EACH_LIST_H

#include "launcher/client/log_file.h"
#include "launcher/each/check.h"

/* All of it is borrowed. */
struct list_setup {
    struct ev_loop *loop;
    const struct options *options;
    const struct job *job;
    struct printer *printer;
    struct log_file *log; /* may be NULL */
    const char *log_path;
    double began; /* when the run that this one continues did; 0 if there is none */
    struct reader *reader;
    struct line_counts counts; /* of a file; zero for a pipe */
};

/* Returns the exit status, when all output has been written. */
int list_run(const struct list_setup *setup);

#endif
