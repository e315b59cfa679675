/* A lock is a name in the abstract namespace of Unix sockets: it leaves no file, and ends with its
 * holder. A name that another user has taken does not count, so nobody can stall a job that way.
 *
 * Nearly always a job has one hub. Its agent then holds the lock JOB/node, and steps pay nothing.
 * An agent that finds that lock taken knocks on it, by connecting. Both agents then tell their
 * hubs, which from then on claim each step's CPUs and GPUs before they launch it. The holder lets
 * go of the node once its hub has claimed what its running steps have. Agents that share a node
 * also listen on JOB/shared, so that no later one takes the whole node for its own.
 *
 * A hub that has died leaves its lock for as long as its tasks live. So a new agent waits a moment
 * before it settles for sharing. A hub that does not answer, as when its host has crashed, keeps no
 * lock on a node where it has no tasks. */
#include "pmix_server/agent/node_locks.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "wire/transport/rendezvous.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum unit_kind { UNIT_CPU, UNIT_GPU, UNIT_KIND_COUNT };
enum { POLLS_BEFORE_SHARING = 40 };

static const double POLL_SECONDS = 0.05, SECONDS_TO_LAPSE = 3;

struct step_claim {
    LIST_ENTRY(step_claim) link;
    uint32_t step;
    bool is_abandoned;
    struct buffer locks; /* pointers, one for each unit */
};

struct name_lock {
    ev_io listener; /* first; its descriptor is -1 unless the lock is held */
    unsigned users;
    bool is_foreign; /* as the hub has been told */
};

struct node_locks {
    struct agent *agent;
    void (*ready)(struct agent *agent); /* NULL once it has been called */
    unsigned polls;
    ev_timer poll, lapse;
    struct name_lock node, shared;
    bool has_told_hub, awaits_hub, has_lapsed;
    struct name_lock *units[UNIT_KIND_COUNT]; /* by number */
    LIST_HEAD(, step_claim) claims;
};

static hwloc_const_bitmap_t units_of_job(const struct node_locks *locks, enum unit_kind kind)
{
    return kind == UNIT_CPU ? locks->agent->host.cpus : locks->agent->host.gpus;
}

static void tell_hub_of_rival(struct node_locks *locks)
{
    if (!locks->has_told_hub)
        agent_send_up(locks->agent, 0, &(struct message){.type = AGENT_RIVALLED});
    locks->has_told_hub = true;
}

static void on_knock(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct node_locks *locks = watcher->data;
    const int fd = rendezvous_accept(watcher->fd);
    if (fd < 0)
        return;
    close(fd);
    if (watcher != &locks->node.listener || locks->awaits_hub)
        return;
    tell_hub_of_rival(locks);
    locks->awaits_hub = true;
    ev_timer_again(loop, &locks->lapse);
}

static void hold(struct node_locks *locks, struct name_lock *lock, int fd)
{
    ev_io_init(&lock->listener, on_knock, fd, EV_READ);
    lock->listener.data = locks;
    if (fd >= 0)
        ev_io_start(locks->agent->loop, &lock->listener);
}

static void let_go(const struct node_locks *locks, struct name_lock *lock)
{
    ev_io_stop(locks->agent->loop, &lock->listener);
    close_once(&lock->listener.fd);
}

static bool knock(const char *name)
{
    const int fd = rendezvous_call(name);
    return fd >= 0 && close(fd) == 0;
}

/* Fails if another agent of this user's has it. Takes over the name. A holder may let go between
 * the two calls, which the second round tells from a stranger. */
static bool try_lock(struct node_locks *locks, struct name_lock *lock, char *name)
{
    int fd = -1;
    bool is_taken = false;
    for (int round = 0; round < 2 && fd < 0 && !is_taken; round++) {
        fd = rendezvous_listen(name);
        is_taken = fd < 0 && errno == EADDRINUSE && (lock->is_foreign || knock(name));
    }
    hold(locks, lock, fd);
    free(name);
    return !is_taken;
}

static char *name_of(const struct node_locks *locks, const char *what)
{
    return xasprintf("%s/%s", locks->agent->settings.lock_prefix, what);
}

static bool try_unit(struct node_locks *locks, enum unit_kind kind, int number)
{
    return try_lock(locks, &locks->units[kind][number],
                    xasprintf("%s/%s%d", locks->agent->settings.lock_prefix,
                              kind == UNIT_CPU ? "cpu" : "gpu", number));
}

/* The names of sharers all have a suffix, so that one search finds any of them. */
static bool has_sharers(const struct node_locks *locks)
{
    char *name = name_of(locks, "shared");
    int fd = rendezvous_search(name);
    const bool found = fd >= 0;
    close_once(&fd);
    free(name);
    return found;
}

void node_locks_share(struct node_locks *locks)
{
    if (locks->shared.listener.fd < 0) {
        char *name = name_of(locks, "shared");
        hold(locks, &locks->shared, rendezvous_listen_suffixed(name));
        free(name);
    }
    let_go(locks, &locks->node);
    locks->awaits_hub = locks->has_lapsed = false;
    tell_hub_of_rival(locks);
}

static bool another_has_whole_node(const struct node_locks *locks)
{
    char *name = name_of(locks, "node");
    const bool has = locks->node.listener.fd < 0 && knock(name);
    free(name);
    return has;
}

/* Tells the hub what others hold, if that answers a claim or has changed. */
static void report_others(struct node_locks *locks, uint32_t step, bool is_granted)
{
    const bool is_all_taken = another_has_whole_node(locks);
    hwloc_bitmap_t foreign[UNIT_KIND_COUNT];
    bool has_changed = false, has_any = false;
    for (enum unit_kind kind = 0; kind < UNIT_KIND_COUNT; kind++) {
        foreign[kind] = must(hwloc_bitmap_alloc());
        for (int number = -1;
             (number = hwloc_bitmap_next(units_of_job(locks, kind), number)) >= 0;) {
            struct name_lock *lock = &locks->units[kind][number];
            const bool is_doubtful = lock->users == 0 && (!is_granted || lock->is_foreign);
            const bool is_foreign = is_doubtful && (is_all_taken || !try_unit(locks, kind, number));
            if (lock->users == 0)
                let_go(locks, lock);
            has_changed |= is_foreign != lock->is_foreign;
            has_any |= lock->is_foreign = is_foreign;
            if (is_foreign)
                hwloc_bitmap_set(foreign[kind], (unsigned)number);
        }
    }
    const struct node_claim others = {foreign[UNIT_CPU], foreign[UNIT_GPU], is_granted};
    if (step != 0 || has_changed)
        agent_send_up(locks->agent, step, &(struct message){AGENT_OTHERS_HOLD, .claim = others});
    for (enum unit_kind kind = 0; kind < UNIT_KIND_COUNT; kind++)
        hwloc_bitmap_free(foreign[kind]);
    /* At random, so that two hubs that got in each other's way do not again. */
    locks->poll.repeat = has_any ? POLL_SECONDS * (1 + randombytes_uniform(100) / 50.0) : 0;
    ev_timer_again(locks->agent->loop, &locks->poll);
}

static void release(struct node_locks *locks, struct step_claim *claim)
{
    struct name_lock **held = (struct name_lock **)claim->locks.data;
    for (size_t i = 0; i < claim->locks.length / sizeof(struct name_lock *); i++)
        if (--held[i]->users == 0)
            let_go(locks, held[i]);
    LIST_REMOVE(claim, link);
    buffer_free(&claim->locks);
    free(claim);
}

/* An inner step has units that its outer step has too. */
static bool lock_units(struct node_locks *locks, enum unit_kind kind, hwloc_const_bitmap_t wanted,
                       struct step_claim *claim)
{
    for (int number = -1; (number = hwloc_bitmap_next(units_of_job(locks, kind), number)) >= 0;) {
        struct name_lock *lock = &locks->units[kind][number];
        if (!hwloc_bitmap_isset(wanted, (unsigned)number))
            continue;
        if (lock->users == 0 && !try_unit(locks, kind, number))
            return false;
        lock->users++;
        buffer_append(&claim->locks, &lock, sizeof(struct name_lock *));
    }
    return true;
}

void node_locks_claim(struct node_locks *locks, uint32_t step, const struct node_claim *wanted)
{
    struct step_claim *claim;
    LIST_FOREACH (claim, &locks->claims, link)
        if (claim->step == step)
            break;
    if (claim)
        release(locks, claim);
    if (!wanted->holds)
        return;
    claim = xcalloc(1, sizeof *claim);
    claim->step = step;
    LIST_INSERT_HEAD(&locks->claims, claim, link);
    const bool is_granted = !another_has_whole_node(locks) &&
                            lock_units(locks, UNIT_CPU, wanted->cpus, claim) &&
                            lock_units(locks, UNIT_GPU, wanted->gpus, claim);
    if (!is_granted)
        release(locks, claim);
    report_others(locks, step, is_granted);
}

static void on_lapse_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct node_locks *locks = timer->data;
    if (!LIST_EMPTY(&locks->agent->servers))
        return;
    ev_timer_stop(loop, timer);
    for (struct step_claim *next, *claim = LIST_FIRST(&locks->claims); claim; claim = next) {
        next = LIST_NEXT(claim, link);
        if (claim->is_abandoned)
            release(locks, claim);
    }
    if (locks->awaits_hub) {
        node_locks_share(locks);
        locks->has_lapsed = true;
    }
}

void node_locks_abandon(struct node_locks *locks)
{
    struct step_claim *claim;
    LIST_FOREACH (claim, &locks->claims, link)
        claim->is_abandoned = true;
    ev_timer_again(locks->agent->loop, &locks->lapse);
}

bool node_locks_have_lapsed(const struct node_locks *locks)
{
    return locks->has_lapsed;
}

/* It takes the lock before it looks for sharers, and they show themselves before they knock. So of
 * two that come at once, at least one sees the other. */
static void settle(struct node_locks *locks)
{
    const bool has_node = try_lock(locks, &locks->node, name_of(locks, "node"));
    if (!has_node && ++locks->polls < POLLS_BEFORE_SHARING) {
        ev_timer_again(locks->agent->loop, &locks->poll);
        return;
    }
    ev_timer_stop(locks->agent->loop, &locks->poll);
    if (!has_node || has_sharers(locks)) {
        log_debug("another hub of the job has an agent here");
        node_locks_share(locks);
    }
    void (*ready)(struct agent * agent) = locks->ready;
    locks->ready = NULL;
    ready(locks->agent);
}

static void on_poll(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct node_locks *locks = timer->data;
    if (locks->ready)
        settle(locks);
    else
        report_others(locks, 0, true);
}

struct node_locks *node_locks_create(struct agent *agent, void (*ready)(struct agent *agent))
{
    struct node_locks *locks = xcalloc(1, sizeof *locks);
    *locks = (struct node_locks){.agent = agent, .ready = ready};
    ev_timer_init(&locks->poll, on_poll, 0, POLL_SECONDS);
    ev_timer_init(&locks->lapse, on_lapse_due, 0, SECONDS_TO_LAPSE);
    locks->poll.data = locks->lapse.data = locks;
    hold(locks, &locks->node, -1);
    hold(locks, &locks->shared, -1);
    for (enum unit_kind kind = 0; kind < UNIT_KIND_COUNT; kind++) {
        const int count = hwloc_bitmap_last(units_of_job(locks, kind)) + 1;
        locks->units[kind] = xcalloc((size_t)count + 1, sizeof(struct name_lock));
        for (int number = 0; number < count; number++)
            hold(locks, &locks->units[kind][number], -1);
    }
    if (agent->settings.lock_prefix)
        settle(locks);
    else
        ready(agent);
    return locks;
}
