/* Everything that a client writes: the tasks' output, pxrun's own notes, and a line of progress on
 * a terminal. It never blocks the loop, and it loses no output without counting and saying so. */
#ifndef CLIENT_PRINTER_H
#define CLIENT_PRINTER_H

#include "launcher/options/options.h"
#include "wire/proto/message.h"

#include <ev.h>

struct printer_handlers {
    /* The tasks may send so many more bytes. */
    void (*credited)(void *owner, size_t bytes);
    /* A reader has had enough, as in `pxrun yes | head`. */
    void (*reader_left)(void *owner);
};

struct printer;

/* `handlers` may be NULL. */
struct printer *printer_create(struct ev_loop *loop, const struct options *options,
                               const struct printer_handlers *handlers, void *owner);
void printer_destroy(struct printer *printer);

/* Sends one of the tasks' streams to an open file, once. `name` is for messages. */
void printer_redirect(struct printer *printer, enum stream stream, int fd, const char *name);
/* Likewise for the records of --log. */
void printer_redirect_records(struct printer *printer, int fd, const char *name);

void printer_output(struct printer *printer, const struct output_chunk *chunk);
/* Adds the newline. A record that is lost counts as lost output. */
void printer_record(struct printer *printer, const char *record);
/* Whether all that was printed has been written, or lost. */
bool printer_is_idle(const struct printer *printer);
/* Whether all output so far has been credited. */
bool printer_has_room(const struct printer *printer);
uint64_t printer_lost_bytes(const struct printer *printer);
bool printer_has_lost_reader(const struct printer *printer);

/* Shows a note, if the options want its kind. A start that is slow shows its stage. */
void printer_note(struct printer *printer, enum note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Notes then end their lines as a terminal in raw mode needs. */
void printer_set_raw(struct printer *printer, bool raw);

/* Draws a line that the next thing printed replaces. It must fit the terminal. */
void printer_show_progress(struct printer *printer, const char *text);
/* Removes that line, and shows no more stages in it. */
void printer_end_progress(struct printer *printer);

/* The command has been told to end. From now on a stalled reader does not hold up the tasks. Once
 * they have ended, it loses their output if it takes nothing for `seconds`. */
void printer_limit_stalls(struct printer *printer, double seconds);
void printer_note_tasks_ended(struct printer *printer);

/* Says how much output was lost, if any, and stops the loop as soon as the printer is idle. */
void printer_finish(struct printer *printer);
/* The same from outside the loop, which this runs for as long as it must. */
void printer_drain(struct printer *printer);

#endif
