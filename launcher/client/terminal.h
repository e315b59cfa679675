/* The caller's terminal. */
#ifndef CLIENT_TERMINAL_H
#define CLIENT_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* Whether `fd` is the controlling terminal, and this command is in the background. */
bool terminal_is_anothers(int fd);

/* These concern the terminal on standard input. */
void terminal_size(uint32_t *rows, uint32_t *columns);
void terminal_make_raw(void);
void terminal_restore(void);

/* The columns of the terminal on standard error, or 0 if that is none. */
unsigned terminal_error_width(void);

#endif
