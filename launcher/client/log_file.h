/* The file of --log, to which the client appends the records that the hub sends it. */
#ifndef CLIENT_LOG_FILE_H
#define CLIENT_LOG_FILE_H

#include "launcher/client/printer.h"
#include "launcher/records/file.h"

struct log_file;

/* A pipe or a terminal is written through the printer, because its reader may stall. */
struct log_file *log_file_open(const char *path, enum record_lock lock, struct printer *printer,
                               struct error *error);
void log_file_close(struct log_file *log);

/* A failure stops nothing. The first is reported, and later records are still tried. */
void log_file_append(struct log_file *log, const char *record);
/* These two accept NULL. The first makes it a failure if the file has been replaced. */
void log_file_check(struct log_file *log);
bool log_file_has_failed(const struct log_file *log);

#endif
