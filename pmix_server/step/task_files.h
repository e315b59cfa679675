/* The files on this node that --input, --output and --error name. None of these calls blocks,
 * whatever the file is: a FIFO that nobody opens or reads, or a file on a server that is down. */
#ifndef STEP_TASK_FILES_H
#define STEP_TASK_FILES_H

#include "pmix_server/step/server.h"

struct file;

/* `on_room` is called when a file that was full may take more. */
struct files *files_create(struct server *server, void (*on_room)(struct server *server));
/* Only if files_are_closed: the worker may still have one that was given up. */
void files_destroy(struct files *files);

/* Starts opening every task's files. One that cannot be opened is a fault of the step. */
void files_open(struct files *files);
/* Closes them once all is written. Call it until it returns true. */
bool files_close(struct files *files);
/* Whether no file is being opened or written. */
bool files_are_idle(const struct files *files);
/* Whether every one was closed in good order. */
bool files_are_closed(const struct files *files);
/* Whether some file has taken nothing for seconds. */
bool files_are_stalled(const struct files *files);

/* For a task whose input is a file. The caller closes the descriptor. */
int files_take_input(struct files *files, const struct task *task);
/* NULL if the stream goes to no file. */
struct file *files_output(const struct files *files, const struct task *task, enum stream stream);

bool file_has_one_writer(const struct file *file);
/* A descriptor of the file for that writer, which the caller closes; or -1. */
int file_lend(struct file *file);
bool file_is_lent(const struct file *file);
const char *file_path(const struct file *file);
/* The end of a file that was lent to a task that has failed, once it is closed. */
const struct buffer *file_tail(const struct file *file);
/* Whether something that the tasks left running still copies from a pipe to a file that is lent. */
bool files_have_filters(const struct files *files);

/* Always takes the bytes, so ask first. After a failure, which fails the step but lets the tasks
 * run on, they are dropped. */
void file_write(struct file *file, struct bytes bytes);
bool file_is_full(const struct file *file);

#endif
