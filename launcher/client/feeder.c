#include "launcher/client/feeder.h"

#include "common/memory.h"
#include "common/nonblocking.h"
#include "common/process.h"
#include "launcher/client/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* No signal tells a running command that it has been brought to the foreground. */
static const double BACKGROUND_PAUSE = 0.3;

struct feeder {
    struct ev_loop *loop;
    struct hub_connection *connection;
    ev_io readable;
    struct nonblocking stream; /* another command may take what made the stream readable */
    ev_timer pause;
    bool is_terminal, ended;
    int error;
};

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct feeder *feeder = watcher->data;
    ev_io_stop(loop, watcher);
    if (terminal_is_anothers(watcher->fd)) {
        ev_timer_set(&feeder->pause, BACKGROUND_PAUSE, 0);
        ev_timer_start(loop, &feeder->pause);
        return;
    }
    struct buffer chunk = {0};
    const ssize_t got =
        nonblocking_read(&feeder->stream, buffer_reserve(&chunk, MAX_INPUT_CHUNK), MAX_INPUT_CHUNK);
    if (got < 0 && would_block()) {
        buffer_free(&chunk);
        ev_io_start(loop, watcher);
        return;
    }
    /* nohup leaves a descriptor that cannot be read, and a terminal that hangs up gives EIO. */
    if (got < 0 && errno != EBADF && !feeder->is_terminal)
        feeder->error = errno;
    feeder->ended = got <= 0;
    chunk.length = (size_t)MAX(got, 0);
    hub_connection_send(feeder->connection,
                        &(struct message){CLIENT_INPUT, .input = {bytes_of(&chunk)}});
    buffer_free(&chunk);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    feeder_want(timer->data);
}

struct feeder *feeder_create(struct ev_loop *loop, struct hub_connection *connection, int fd)
{
    struct feeder *feeder = xcalloc(1, sizeof *feeder);
    *feeder = (struct feeder){.loop = loop,
                              .connection = connection,
                              .is_terminal = isatty(fd),
                              .stream = nonblocking_open(fd, O_RDONLY)};
    ev_io_init(&feeder->readable, on_readable, fd, EV_READ);
    ev_init(&feeder->pause, on_pause_over);
    feeder->readable.data = feeder->pause.data = feeder;
    return feeder;
}

void feeder_destroy(struct feeder *feeder)
{
    if (!feeder)
        return;
    ev_io_stop(feeder->loop, &feeder->readable);
    ev_timer_stop(feeder->loop, &feeder->pause);
    free(feeder);
}

void feeder_want(struct feeder *feeder)
{
    if (!feeder->ended && !ev_is_active(&feeder->pause))
        ev_io_start(feeder->loop, &feeder->readable);
}

int feeder_error(const struct feeder *feeder)
{
    return feeder->error;
}
