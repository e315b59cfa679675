/* Reading and writing a stream that other processes share, without ever waiting for it.
 *
 * O_NONBLOCK would do that, but it belongs to the open file, and would break the others. So a pipe
 * or a terminal is opened a second time, and a socket is told with each call. */
#ifndef COMMON_NONBLOCKING_H
#define COMMON_NONBLOCKING_H

#include "common/buffer.h"

#include <sys/types.h>

enum nonblocking_method {
    NONBLOCKING_PLAIN, /* a file, or opened again */
    NONBLOCKING_SOCKET,
    NONBLOCKING_POLLED, /* another user's, as under sudo: ask first, and then move little */
};

struct nonblocking {
    int fd;
    enum nonblocking_method method;
};

/* What it opens stays open until the process ends. */
struct nonblocking nonblocking_open(int fd, int access_mode);

/* As read and write are on a descriptor that has O_NONBLOCK. */
ssize_t nonblocking_read(const struct nonblocking *stream, void *bytes, size_t length);
ssize_t nonblocking_write(const struct nonblocking *stream, struct bytes bytes);

#endif
