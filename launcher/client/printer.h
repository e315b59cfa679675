/* Everything that a client writes: the tasks' output and pxrun's own notes. It all goes through
 * one queue, in order, so lines never mix even where both streams lead to one pipe. A reader that
 * stalls does not block the loop. */
#ifndef CLIENT_PRINTER_H
#define CLIENT_PRINTER_H

#include "launcher/options/options.h"
#include "pmix_server/proto/message.h"

#include <ev.h>

struct printer_handlers {
    /* Bytes of the tasks' output have been written, or dropped. */
    void (*written)(void *owner, size_t bytes);
    /* `cause` is an errno value. Output is dropped from now on. */
    void (*failed)(void *owner, const char *target, int cause);
};

struct printer;

/* `handlers` may be NULL for a command that has no tasks. */
struct printer *printer_create(struct ev_loop *loop, const struct options *options,
                               const struct printer_handlers *handlers, void *owner);
void printer_destroy(struct printer *printer);

/* Sends one of the tasks' streams to a file. */
bool printer_redirect(struct printer *printer, enum stream stream, const char *path, bool append,
                      struct error *error);

void printer_output(struct printer *printer, const struct output_chunk *chunk);
/* Shows a note, if the options want its kind. A start that is slow shows its stage. */
void printer_note(struct printer *printer, enum note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void printer_end_progress(struct printer *printer);
/* Notes then end their lines as a terminal in raw mode needs. */
void printer_set_raw(struct printer *printer, bool raw);

/* Drops what is queued, and all output to come. */
void printer_discard(struct printer *printer);
/* Stops the loop as soon as the queue is empty. */
void printer_finish(struct printer *printer);

#endif
