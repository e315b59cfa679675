#include "common/nonblocking.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct nonblocking nonblocking_open(int fd, int access_mode)
{
    struct stat status = {0};
    fstat(fd, &status);
    if (S_ISSOCK(status.st_mode))
        return (struct nonblocking){fd, NONBLOCKING_SOCKET};
    const bool is_terminal = S_ISCHR(status.st_mode) && isatty(fd);
    if (!is_terminal && !S_ISFIFO(status.st_mode))
        return (struct nonblocking){fd, NONBLOCKING_PLAIN};

    /* Opening the master side again would make a new terminal. */
    unsigned pty_number;
    if (is_terminal && ioctl(fd, TIOCGPTN, &pty_number) == 0)
        return (struct nonblocking){fd, NONBLOCKING_POLLED};
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const int reopened = open(path, access_mode | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (reopened < 0)
        return (struct nonblocking){fd, NONBLOCKING_POLLED};
    return (struct nonblocking){reopened, NONBLOCKING_PLAIN};
}

static bool is_ready(int fd, short event)
{
    if (poll(&(struct pollfd){.fd = fd, .events = event}, 1, 0) > 0)
        return true;
    errno = EAGAIN;
    return false;
}

ssize_t nonblocking_read(const struct nonblocking *stream, void *bytes, size_t length)
{
    if (stream->method == NONBLOCKING_SOCKET)
        return recv(stream->fd, bytes, length, MSG_DONTWAIT);
    if (stream->method == NONBLOCKING_POLLED && !is_ready(stream->fd, POLLIN))
        return -1;
    return read(stream->fd, bytes, length);
}

ssize_t nonblocking_write(const struct nonblocking *stream, struct bytes bytes)
{
    if (stream->method == NONBLOCKING_SOCKET)
        return send(stream->fd, bytes.data, bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (stream->method == NONBLOCKING_PLAIN)
        return write(stream->fd, bytes.data, bytes.length);

    /* A pipe that polls as writable has a page free. A terminal promises less. */
    enum { TERMINAL_ROOM = 256 };
    const size_t room = isatty(stream->fd) ? TERMINAL_ROOM : PIPE_BUF;
    if (!is_ready(stream->fd, POLLOUT))
        return -1;
    return write(stream->fd, bytes.data, MIN(bytes.length, room));
}
