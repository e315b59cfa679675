#include "launcher/client/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static bool is_raw;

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

unsigned terminal_error_width(void)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}
