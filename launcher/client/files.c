#include "launcher/client/files.h"

#include "common/filename.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *expand_for_step(const char *pattern, uint64_t step)
{
    const struct filename_values values = {.environment = &(struct strings){0}, .step = step};
    return filename_expand(pattern, &values);
}

bool client_file_is_per_step(const char *pattern)
{
    char *one = expand_for_step(pattern, 1), *another = expand_for_step(pattern, 2);
    const bool differ = strcmp(one, another) != 0;
    free(one);
    free(another);
    return differ;
}

char *client_file_path(const char *pattern, const struct launch *launch, uint64_t step)
{
    const struct filename_values values = {.environment = &launch->programs[0].environment,
                                           .job_name = launch->job_name,
                                           .step = step};
    return filename_expand(pattern, &values);
}

static int fail_to_open(const char *path, int cause, struct error *error)
{
    errno = cause;
    fail_errno(error, "cannot open %s", path);
    errno = cause;
    return -1;
}

int client_file_open_input(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return fail_to_open(path, EISDIR, error);
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? fd : fail_to_open(path, errno, error);
}

int client_file_open_output(const char *path, bool append, struct error *error)
{
    struct stat status;
    const bool is_fifo = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    const int fd = is_fifo ? open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
                           : filename_open_output(path, append);
    if (fd >= 0)
        return fd;
    const int cause = errno;
    fail_to_open(path, cause, error);
    if (cause == ENXIO && !is_fifo)
        errno = EINVAL; /* a socket, for which it is no use to wait */
    return -1;
}

static bool make_file(const char *path, bool append, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return true;
    const int fd = client_file_open_output(path, append, error);
    return fd >= 0 && close(fd) == 0;
}

bool client_files_make(const struct launch *launch, uint64_t step, bool append, struct error *error)
{
    bool made = true;
    for (size_t i = 0; i < launch->program_count; i++) {
        const struct program *program = &launch->programs[i];
        const struct filename_values values = {
            .environment = &program->environment, .job_name = launch->job_name, .step = step};
        for (enum stream stream = 0; made && stream < STREAM_COUNT; stream++) {
            if (!program->output[stream].appends)
                continue;
            char *path = filename_expand(program->output[stream].pattern, &values);
            made = make_file(path, append, error);
            free(path);
        }
    }
    return made;
}
