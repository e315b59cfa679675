/* The kernel keeps asking the peer: with keepalive probes on an idle link, with retransmissions
 * when data is on its way, and with window probes when the peer does not read. TCP_INFO says when
 * the last answer came, and how many tries have had none.
 *
 * The last two kinds come ever more rarely, in the end two minutes apart. A long silence alone
 * therefore proves nothing, since the network may have been back for most of it. A link is lost
 * only when a try that was made after the timeout has gone unanswered too. */
#include "wire/transport/link_watch.h"

#include "common/memory.h"
#include "common/process.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

static const double SHORTEST_INTERVAL = 0.25, LONGEST_INTERVAL = 5;
static const double SECONDS_BEFORE_QUIET = 10;
static const double CLOCK_TOLERANCE = 0.05; /* the kernel counts in ticks */

double link_watch_interval(uint32_t node_timeout)
{
    return MIN(MAX(node_timeout / 8.0, SHORTEST_INTERVAL), LONGEST_INTERVAL);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void link_watch_init(struct link_watch *watch, const struct channel *link, uint32_t node_timeout)
{
    const int fd = channel_socket(link);
    *watch = (struct link_watch){.socket = fd, .node_timeout = node_timeout};
    const int probe_interval = MAX((int)link_watch_interval(node_timeout), 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, probe_interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, probe_interval);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, INT_MAX); /* 24 days, in place of any count */
}

static void note_unanswered(struct link_watch *watch, unsigned tries)
{
    /* At the first such poll, the answer may just be on its way. */
    const bool is_certain = ++watch->unanswered_polls > 1;
    if (watch->had_last_chance) {
        watch->state = LINK_IS_LOST;
        return;
    }
    if (is_certain && watch->silent_seconds >= MIN(SECONDS_BEFORE_QUIET, watch->node_timeout / 2.0))
        watch->state = LINK_IS_QUIET;
    if (watch->is_overdue) {
        watch->had_last_chance = tries != watch->tries_when_due;
    } else if (watch->silent_seconds >= watch->node_timeout) {
        watch->is_overdue = true;
        watch->tries_when_due = tries;
    }
}

bool link_watch_poll(struct link_watch *watch)
{
    struct tcp_info info;
    socklen_t length = sizeof info;
    if (getsockopt(watch->socket, IPPROTO_TCP, TCP_INFO, &info, &length) < 0)
        return false;
    const enum link_state before = watch->state;
    watch->silent_seconds = MIN(info.tcpi_last_ack_recv, info.tcpi_last_data_recv) / 1000.0;
    const double last_heard = monotonic_seconds() - watch->silent_seconds;
    watch->was_heard = last_heard > watch->last_heard + CLOCK_TOLERANCE;
    watch->last_heard = last_heard;

    watch->is_retransmitting = info.tcpi_retransmits > 0;
    const unsigned tries = info.tcpi_retransmits + info.tcpi_probes;
    if (watch->was_heard) {
        watch->state = LINK_IS_UP;
        watch->unanswered_polls = 0;
        watch->is_overdue = watch->had_last_chance = false;
    } else if (tries > 0) {
        note_unanswered(watch, tries);
    }
    return watch->state != before;
}
