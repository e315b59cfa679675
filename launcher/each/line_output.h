/* The output of a list's lines. Each line's is held until the line ends, and then printed whole. */
#ifndef EACH_LINE_OUTPUT_H
#define EACH_LINE_OUTPUT_H

#include "launcher/client/printer.h"

/* `owner` is that of one line's output. */
struct output_handlers {
    /* The line may send so many more bytes. */
    void (*credited)(void *owner, size_t bytes);
    /* All has been written, or `loss` says why not. This must destroy the line's output. */
    void (*delivered)(void *owner, const char *loss);
};

struct outputs;

struct outputs *outputs_create(struct printer *printer, const struct output_handlers *handlers);
void outputs_destroy(struct outputs *outputs);

/* Prints what is due, as far as the readers take it. */
void outputs_advance(struct outputs *outputs);
/* The lines have been told to end, so a slow reader should not keep them from saving their work. */
void outputs_stop_pausing(struct outputs *outputs);

enum output_mode {
    OUTPUT_WHOLE,
    OUTPUT_STREAMED,
    OUTPUT_LABELLED, /* streamed, after the line's number */
};

struct line_output;

struct line_output *line_output_create(struct outputs *outputs, enum output_mode mode,
                                       uint64_t line_number, void *owner);
void line_output_destroy(struct line_output *output);

/* Appends a stream to a file, as it comes. */
bool line_output_redirect(struct line_output *output, enum stream stream, const char *path,
                          struct error *error);
void line_output_add(struct line_output *output, const struct output_chunk *chunk);
void line_output_end(struct line_output *output);

/* The last few lines of its standard error, or of a file that has both streams. The caller frees
 * them. */
char *line_output_error_tail(const struct line_output *output);

#endif
