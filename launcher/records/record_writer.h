/* Writes the hub's records from a process of its own, so that a slow or broken home directory
 * never delays or fails a step. What cannot be written is dropped. */
#ifndef RECORDS_RECORD_WRITER_H
#define RECORDS_RECORD_WRITER_H

#include <ev.h>

/* The process starts with the first record, and ends after the hub has. */
struct record_writer *record_writer_create(struct ev_loop *loop);
void record_writer_append(struct record_writer *writer, const char *path, const char *line);
/* Hands over what is still queued, as far as that takes no waiting. */
void record_writer_flush(struct record_writer *writer);

#endif
