#include "wire/transport/rendezvous.h"

#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static socklen_t address_of(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int give_up(int fd, int cause)
{
    close(fd);
    errno = cause;
    return -1;
}

static bool peer_is_this_user(int fd)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.uid == geteuid();
}

int rendezvous_call(const char *name)
{
    struct sockaddr_un address;
    const socklen_t length = address_of(name, &address);
    const int fd = open_socket();
    if (fd < 0)
        return -1;
    if (connect(fd, (const struct sockaddr *)&address, length) < 0)
        return give_up(fd, errno);
    return peer_is_this_user(fd) ? fd : give_up(fd, EPERM);
}

static int search_except(const char *name, const char *except)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        return -1;
    char *wanted = xasprintf(" @%s+", name);
    char line[512];
    int fd = -1;
    while (fd < 0 && fgets(line, sizeof line, sockets)) {
        line[strcspn(line, "\n")] = '\0';
        const char *found = strstr(line, wanted);
        if (found && strcmp(found + 2, except) != 0)
            fd = rendezvous_call(found + 2);
    }
    free(wanted);
    fclose(sockets);
    return fd;
}

int rendezvous_search(const char *name)
{
    return search_except(name, "");
}

static char *with_suffix(const char *name)
{
    return xasprintf("%s+%08x%08x", name, randombytes_random(), randombytes_random());
}

int rendezvous_listen(const char *name)
{
    struct sockaddr_un address;
    const socklen_t length = address_of(name, &address);
    const int fd = open_socket();
    if (fd >= 0 &&
        (bind(fd, (const struct sockaddr *)&address, length) < 0 || listen(fd, SOMAXCONN) < 0))
        return give_up(fd, errno);
    return fd;
}

int rendezvous_listen_suffixed(const char *name)
{
    char *chosen = with_suffix(name);
    const int fd = rendezvous_listen(chosen);
    free(chosen);
    return fd;
}

int rendezvous_listen_alone(const char *name, bool suffixed)
{
    char *chosen = suffixed ? with_suffix(name) : xstrdup(name);
    const int fd = rendezvous_listen(chosen);
    /* Looking only now means that of two who listen at once, at least one sees the other. */
    int rival = fd < 0 ? -1 : search_except(name, chosen);
    if (fd >= 0 && rival < 0 && suffixed)
        rival = rendezvous_call(name);
    free(chosen);
    if (rival < 0)
        return fd;
    close(rival);
    return give_up(fd, EADDRINUSE);
}

int rendezvous_listen_anyhow(const char *name, char **chosen)
{
    const int fd = rendezvous_listen(name);
    *chosen = fd >= 0 ? xstrdup(name) : with_suffix(name);
    return fd >= 0 ? fd : rendezvous_listen(*chosen);
}

int rendezvous_accept(int listener)
{
    const int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return fd < 0 || peer_is_this_user(fd) ? fd : give_up(fd, EAGAIN);
}
