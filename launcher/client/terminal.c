#include "launcher/client/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static bool is_raw;

int reopen_nonblocking(int fd, int access_mode)
{
    struct stat status;
    unsigned pty_number;
    /* Opening the master side again would make a new terminal. */
    const bool is_terminal = isatty(fd) && ioctl(fd, TIOCGPTN, &pty_number) < 0;
    if (!is_terminal && (fstat(fd, &status) < 0 || !S_ISFIFO(status.st_mode)))
        return fd;
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const int reopened = open(path, access_mode | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return reopened < 0 ? fd : reopened;
}

bool terminal_is_anothers(int fd)
{
    const pid_t foreground = tcgetpgrp(fd);
    return foreground > 0 && foreground != getpgrp();
}

void terminal_size(uint32_t *rows, uint32_t *columns)
{
    struct winsize size = {0};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    *rows = size.ws_row;
    *columns = size.ws_col;
}

void terminal_make_raw(void)
{
    if (is_raw || terminal_is_anothers(STDIN_FILENO) || tcgetattr(STDIN_FILENO, &original) < 0)
        return;
    struct termios raw = original;
    cfmakeraw(&raw);
    is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

void terminal_restore(void)
{
    if (is_raw)
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    is_raw = false;
}
