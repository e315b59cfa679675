/* A step that may be tried again. Its tasks learn which try this is.
 *
 * The next try must not start while this one's tasks live on a node that is cut off, since both
 * would write one checkpoint. So the hub may give the step only a lease, which it renews again and
 * again, and a node that has heard nothing for that long kills its tasks. */
#include "common/number.h"
#include "pmix_server/step/plugin.h"

static struct {
    ev_timer tick;
    uint64_t seconds, seconds_left;
} lease;

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "try") != NULL;
}

/* It counts ticks, so time in which the job is suspended does not count. */
static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct server *server = timer->data;
    if (server->tasks_are_paused || server->job_is_ending || --lease.seconds_left > 0)
        return;
    ev_timer_stop(loop, timer);
    struct error error;
    fail(&error, "the hub was out of reach for %u s (--node-timeout)", (unsigned)lease.seconds);
    if (server->state <= SERVER_CLEARING)
        server_fault(server, &error);
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    if (!number_parse(plugin_option(&server->launch, "lease"), UINT32_MAX, &lease.seconds))
        return true;
    lease.seconds_left = lease.seconds;
    ev_timer_init(&lease.tick, on_tick, 1, 1);
    ev_set_priority(&lease.tick, -1); /* after a renewal that is waiting */
    lease.tick.data = server;
    ev_timer_start(server->loop, &lease.tick);
    return true;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    variable_set(environment, "PXRUN_TRY", plugin_option(&server->launch, "try"));
}

static bool take_message(struct server *server, const struct message *message)
{
    (void)server;
    if (message->type == STEP_RENEW)
        lease.seconds_left = lease.seconds;
    return message->type == STEP_RENEW;
}

static bool forget(struct server *server)
{
    ev_timer_stop(server->loop, &lease.tick);
    return true;
}

const struct plugin try_lease_plugin = {
    .name = "try-lease",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .step_environment = step_environment,
    .take_message = take_message,
    .forget = forget,
};
