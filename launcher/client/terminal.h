/* The caller's terminal, and its other standard streams. */
#ifndef CLIENT_TERMINAL_H
#define CLIENT_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* Other processes share a standard stream's flags, so it must not be made non-blocking. This
 * opens a pipe or a terminal afresh. For anything else it returns `fd` itself. */
int reopen_nonblocking(int fd, int access_mode);

/* Whether `fd` is the controlling terminal, and this command is in the background. */
bool terminal_is_anothers(int fd);

/* These concern the terminal on standard input. */
void terminal_size(uint32_t *rows, uint32_t *columns);
void terminal_make_raw(void);
void terminal_restore(void);

#endif
