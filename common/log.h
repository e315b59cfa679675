/* The debug log of --debug-dir: one file for each process, and a report there if it crashes.
 * Never log the secret, or the value of a variable. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include "common/error.h"

#include <stdbool.h>

extern int log_fd; /* -1 while there is no log */

/* While there is no log, the arguments are not even evaluated. Any thread may log. */
#define log_debug(...) (log_fd >= 0 ? log_write(__VA_ARGS__) : (void)0)

void log_write(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts DIRECTORY/KIND.HOST.PID.log in place of any earlier log, and makes the folder if need
 * be. A daemon's standard error goes there too, if it `takes_stderr`. */
bool log_open(const char *directory, const char *kind, bool takes_stderr, struct error *error);
/* The folder of the open log, or NULL. */
const char *log_directory(void);

/* Has a crash of this process write its signal and stack to the log, and then tell `last_words`,
 * which may be NULL. That runs in a copy of the process, where it may try anything. The signal
 * then takes its course. */
void log_crashes(void (*last_words)(int signal_number));

#endif
