#include "launcher/client/log_file.h"

#include "common/memory.h"
#include "launcher/client/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

struct log_file {
    struct printer *printer;
    struct record_file *file; /* NULL if the printer has it */
    bool has_failed;
};

static bool has_reader(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

static bool hand_to_printer(const char *path, struct printer *printer, struct error *error)
{
    const int fd = client_file_open_output(path, true, error);
    if (fd < 0 && errno == ENXIO)
        fail(error, "the log %s is a FIFO with no reader; start that first", path);
    if (fd >= 0)
        printer_redirect_records(printer, fd, path);
    return fd >= 0;
}

struct log_file *log_file_open(const char *path, enum record_lock lock, struct printer *printer,
                               struct error *error)
{
    struct record_file *file = NULL;
    if (has_reader(path)) {
        if (!hand_to_printer(path, printer, error))
            return NULL;
    } else if (!(file = record_file_open(path, lock, error))) {
        return NULL;
    }
    struct log_file *log = xcalloc(1, sizeof *log);
    *log = (struct log_file){.printer = printer, .file = file};
    return log;
}

void log_file_close(struct log_file *log)
{
    if (!log)
        return;
    record_file_close(log->file);
    free(log);
}

static void take_failure(struct log_file *log, const struct error *error)
{
    if (!log->has_failed)
        printer_note(log->printer, NOTE_ERROR, "%s; the tasks run on, but pxrun will fail",
                     error->text);
    log->has_failed = true;
}

void log_file_append(struct log_file *log, const char *record)
{
    struct error error;
    if (!log->file)
        printer_record(log->printer, record);
    else if (!record_file_append(log->file, record, &error))
        take_failure(log, &error);
}

void log_file_check(struct log_file *log)
{
    struct error error;
    if (log && log->file && !record_file_check(log->file, &error))
        take_failure(log, &error);
}

bool log_file_has_failed(const struct log_file *log)
{
    return log && log->has_failed;
}
