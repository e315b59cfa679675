#include "launcher/hub/collectives.h"

#include "common/memory.h"
#include "launcher/hub/outcome.h"

#include <stdlib.h>

struct seat {
    struct member *member;
    bool arrived;
};

struct collective {
    TAILQ_ENTRY(collective) entry;
    struct collectives *all;
    uint64_t call;
    size_t seat_count, arrivals;
    struct seat *seats; /* by step, then agent */
    struct buffer answer;
    ev_timer timeout;
};

struct collectives {
    struct hub *hub;
    TAILQ_HEAD(, collective) open; /* oldest first */
    uint32_t last_context;
};

struct collectives *collectives_create(struct hub *hub)
{
    struct collectives *collectives = xcalloc(1, sizeof *collectives);
    collectives->hub = hub;
    TAILQ_INIT(&collectives->open);
    return collectives;
}

static uint64_t order_of(const struct seat *seat)
{
    return (uint64_t)seat->member->step->id << 32 | seat->member->agent;
}

static int compare_seats(const void *left, const void *right)
{
    const uint64_t a = order_of(left), b = order_of(right);
    return (a > b) - (a < b);
}

static struct seat *seat_of(const struct collective *collective, const struct member *member)
{
    const struct seat wanted = {(struct member *)member, false};
    return bsearch(&wanted, collective->seats, collective->seat_count, sizeof wanted,
                   compare_seats);
}

/* The end of the seats that have the same step as the one at `first`. */
static size_t end_of_step(const struct collective *collective, size_t first)
{
    size_t end = first;
    while (end < collective->seat_count &&
           collective->seats[end].member->step == collective->seats[first].member->step)
        end++;
    return end;
}

static void close_collective(struct collective *collective, enum reply reply)
{
    struct hub *hub = collective->all->hub;
    const struct seat *seats = collective->seats;
    for (size_t other = 0; reply == REPLY_OK && other < collective->seat_count;
         other = end_of_step(collective, other))
        for (size_t i = 0; i < collective->seat_count; i++)
            member_introduce(seats[i].member, seats[other].member->step);

    uint32_t *agents = xcalloc(collective->seat_count, sizeof *agents);
    for (size_t first = 0, end; first < collective->seat_count; first = end) {
        end = end_of_step(collective, first);
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            if (seats[i].arrived)
                agents[count++] = seats[i].member->agent;
        steps_reply(hub, seats[first].member->step->id, agents, count, collective->call, reply,
                    reply == REPLY_OK ? bytes_of(&collective->answer) : (struct bytes){0});
    }
    free(agents);
    ev_timer_stop(hub->loop, &collective->timeout);
    TAILQ_REMOVE(&collective->all->open, collective, entry);
    free(collective->seats);
    buffer_free(&collective->answer);
    free(collective);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    close_collective(timer->data, REPLY_TIMED_OUT);
}

/* The ranks of a step that is being ended are better left waiting than made to complain. */
static bool will_never_come(const struct member *member)
{
    return member->done && !outcome_is_sealed(member->step->client->outcome);
}

static bool add_seats(const struct hub *hub, struct reader *run, struct buffer *seats)
{
    struct step *step = steps_find(hub, unpack_u32(run));
    const uint32_t first = unpack_u32(run);
    const uint32_t count = unpack_u32(run);
    if (!step || (count != ALL_RANKS && (uint64_t)first + count > step->plan->task_count))
        return false;
    const struct member *previous = NULL;
    for (size_t i = 0; i < (count == ALL_RANKS ? step->plan->node_count : count); i++) {
        const struct seat seat = {
            &step->members[count == ALL_RANKS ? i : step->plan->node_of_rank[first + i]], false};
        if (will_never_come(seat.member))
            return false;
        if (seat.member != previous)
            buffer_append(seats, &seat, sizeof seat);
        previous = seat.member;
    }
    return true;
}

static struct collective *open_collective(struct collectives *all, struct member *opener,
                                          uint64_t call, struct bytes participants)
{
    struct buffer list = {0};
    buffer_append(&list, &(struct seat){opener, false}, sizeof(struct seat));
    for (struct reader runs = {.rest = participants}; runs.rest.length > 0;) {
        if (!add_seats(all->hub, &runs, &list)) {
            buffer_free(&list);
            return NULL;
        }
    }
    struct collective *collective = xcalloc(1, sizeof *collective);
    *collective = (struct collective){.all = all, .call = call, .seats = (void *)list.data};
    struct seat *seats = collective->seats;
    qsort(seats, list.length / sizeof *seats, sizeof *seats, compare_seats);
    for (size_t i = 0; i < list.length / sizeof *seats; i++)
        if (i == 0 || seats[i].member != seats[collective->seat_count - 1].member)
            seats[collective->seat_count++] = seats[i];
    pack_u32(&collective->answer, ++all->last_context);
    ev_init(&collective->timeout, on_timeout);
    collective->timeout.data = collective;
    TAILQ_INSERT_TAIL(&all->open, collective, entry);
    return collective;
}

void collectives_join(struct collectives *all, struct member *member, uint64_t call,
                      struct reader *reader)
{
    const uint32_t timeout = unpack_u32(reader);
    const struct bytes participants = unpack_bytes(reader);
    const struct bytes piece = unpack_bytes(reader);
    struct collective *collective;
    TAILQ_FOREACH (collective, &all->open, entry) {
        const struct seat *seat = collective->call == call ? seat_of(collective, member) : NULL;
        if (seat && !seat->arrived)
            break;
    }
    if (!collective && !(collective = open_collective(all, member, call, participants))) {
        steps_reply(all->hub, member->step->id, &member->agent, 1, call, REPLY_UNREACHABLE,
                    (struct bytes){0});
        return;
    }
    seat_of(collective, member)->arrived = true;
    buffer_append(&collective->answer, piece.data, piece.length);
    if (++collective->arrivals == collective->seat_count) {
        const bool fits = collective->answer.length < MAX_PAYLOAD - 2 * sizeof call;
        close_collective(collective, fits ? REPLY_OK : REPLY_NO_ROOM);
    } else if (timeout && !ev_is_active(&collective->timeout)) {
        ev_timer_set(&collective->timeout, timeout, 0);
        ev_timer_start(all->hub->loop, &collective->timeout);
    }
}

void collectives_drop_member(struct collectives *all, const struct member *member)
{
    for (struct collective *next, *open = TAILQ_FIRST(&all->open); open; open = next) {
        next = TAILQ_NEXT(open, entry);
        const struct seat *seat = seat_of(open, member);
        if (seat && !seat->arrived && will_never_come(member))
            close_collective(open, REPLY_UNREACHABLE);
    }
}

void collectives_drop_step(struct collectives *all, uint32_t step)
{
    for (struct collective *next, *open = TAILQ_FIRST(&all->open); open; open = next) {
        next = TAILQ_NEXT(open, entry);
        size_t i = 0;
        while (i < open->seat_count && open->seats[i].member->step->id != step)
            i++;
        if (i < open->seat_count)
            close_collective(open, REPLY_UNREACHABLE);
    }
}
