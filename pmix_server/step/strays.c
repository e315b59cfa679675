#include "pmix_server/step/strays.h"

#include "common/memory.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/task_files.h"
#include "pmix_server/step/task_output.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    TICKS_A_SECOND = 10,
    /* A slow reader does not use up their time, unless they write without end. */
    EXCUSED_BYTES = 16 << 20,
};

struct strays {
    struct server *server;
    bool doomed;
    bool terminated; /* the tasks' groups have had SIGTERM */
    bool owed_sigterm;
    ev_timer tick;
    uint64_t ticks_spent, excused_until;
};

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct strays *strays = timer->data;
    const struct output *output = strays->server->output;
    if (!output_is_held_up(output) || output_bytes_sent(output) > strays->excused_until)
        strays->ticks_spent++;
}

struct strays *strays_create(struct server *server)
{
    struct strays *strays = xcalloc(1, sizeof *strays);
    strays->server = server;
    ev_timer_init(&strays->tick, on_tick, 0, 1.0 / TICKS_A_SECOND);
    strays->tick.data = strays;
    return strays;
}

void strays_destroy(struct strays *strays)
{
    ev_timer_stop(strays->server->loop, &strays->tick);
    free(strays);
}

void strays_take_signal(struct strays *strays, int number)
{
    const struct server *server = strays->server;
    if (number == SIGKILL || (server->ending != ENDING_NONE && server->state == SERVER_CLEARING))
        strays->doomed = true;
    if (number == SIGTERM && server->ending != ENDING_NONE)
        strays->terminated = true;
}

void strays_owe_sigterm(struct strays *strays)
{
    strays->owed_sigterm = true;
}

void strays_take_end(struct strays *strays, const struct task *task, int wait_status)
{
    if (strays->owed_sigterm && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGTERM)
        kill(-task->pid, SIGTERM);
}

static bool may_be_saving(const struct strays *strays)
{
    const struct server *server = strays->server;
    if (!strays->terminated && !server->job_is_ending)
        return false;
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (server->tasks[i].pid > 0 && kill(-server->tasks[i].pid, 0) == 0)
            return true;
    return false;
}

static bool has_had(const struct strays *strays, uint32_t seconds)
{
    return strays->ticks_spent >= (uint64_t)seconds * TICKS_A_SECOND;
}

static bool time_is_up(const struct strays *strays)
{
    struct server *server = strays->server;
    const struct launch *launch = &server->launch;
    if (may_be_saving(strays))
        return has_had(strays, server->job_is_ending
                                   ? MAX(launch->kill_wait, launch->site.kill_wait)
                                   : launch->kill_wait);
    if (!output_is_open(server->output) && !files_have_filters(server->files))
        return true;
    if (!has_had(strays, launch->kill_wait))
        return false;
    if (server->ending == ENDING_NONE) {
        char *text = xasprintf("killed what the tasks left running, which still held their output "
                               "after %u s (--kill-wait); have them wait for it, end it, or "
                               "redirect its output",
                               launch->kill_wait);
        server_send(server, &(struct message){NODE_OUTPUT_LOST, .text = {text}});
        free(text);
    }
    return true;
}

/* What may not be killed, such as a program under sudo, is not waited for. */
bool strays_clear_away(struct strays *strays, bool any)
{
    const struct server *server = strays->server;
    if (any && !ev_is_active(&strays->tick)) {
        strays->excused_until = output_bytes_sent(server->output) + EXCUSED_BYTES;
        ev_timer_again(server->loop, &strays->tick);
    }
    if (any && !strays->doomed)
        strays->doomed = time_is_up(strays);
    if (any && (!strays->doomed || kill_descendants(NULL, NULL)))
        return false;
    ev_timer_stop(server->loop, &strays->tick);
    return true;
}
