#include "pmix_server/step/strays.h"

#include "common/memory.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/output.h"

#include <signal.h>

/* A slow reader does not use up their time, unless they write without end. */
enum { TICKS_A_SECOND = 10, EXCUSED_BYTES = 16 << 20 };

struct strays {
    struct server *server;
    bool remain, doomed;
    bool terminated; /* pxrun has sent the tasks SIGTERM */
    ev_timer tick;
    uint64_t ticks_spent, excused_until;
};

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct strays *strays = timer->data;
    struct server *server = strays->server;
    strays->ticks_spent += !output_is_held_up(server->output) ||
                           output_bytes_sent(server->output) > strays->excused_until;
    if (strays->ticks_spent < (uint64_t)server->launch.kill_wait * TICKS_A_SECOND)
        return;
    ev_timer_stop(loop, timer);
    if (strays->remain && server->ending == ENDING_NONE)
        server_note(server,
                    "killed what the tasks left running, which still held their output after %u s "
                    "(--kill-wait)",
                    server->launch.kill_wait);
    strays->doomed = true;
}

struct strays *strays_create(struct server *server)
{
    struct strays *strays = xcalloc(1, sizeof *strays);
    strays->server = server;
    ev_timer_init(&strays->tick, on_tick, 0, 1.0 / TICKS_A_SECOND);
    strays->tick.data = strays;
    return strays;
}

void strays_take_signal(struct strays *strays, int number)
{
    const bool killing = strays->server->ending != ENDING_NONE;
    strays->terminated |= killing && number == SIGTERM;
    strays->doomed |= number == SIGKILL || (killing && strays->remain);
}

static bool groups_live_on(const struct server *server)
{
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (server->tasks[i].pid > 0 && kill(-server->tasks[i].pid, 0) == 0)
            return true;
    return false;
}

bool strays_clear_away(struct strays *strays, bool any)
{
    const struct server *server = strays->server;
    strays->remain = any;
    if (!strays->remain)
        return true;
    strays->doomed |=
        !output_is_open(server->output) && !(strays->terminated && groups_live_on(server));
    if (strays->doomed) {
        ev_timer_stop(server->loop, &strays->tick);
        strays->remain = kill_descendants(NULL, NULL);
    } else if (!ev_is_active(&strays->tick)) {
        strays->excused_until = output_bytes_sent(server->output) + EXCUSED_BYTES;
        ev_timer_again(server->loop, &strays->tick);
    }
    return !strays->remain;
}
