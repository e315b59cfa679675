/* Names the cause when the kernel kills a task for lack of memory. The kernel tells nobody, but
 * counts such kills in the cgroup, which all of the job's steps on this node share. So a task
 * that dies of a SIGKILL that pxrun did not send is matched with a kill that was counted since its
 * step began, and that no other task has been matched with.
 *
 * It also has the kernel choose any task before a process of pxrun's, which all steps need. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/plugin.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cgroup_version {
    const char *mark; /* in /proc/self/cgroup, before the path */
    const char *mount, *counters, *limit;
};

/* Where both are mounted, the first has the memory controller. */
static const struct cgroup_version versions[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.oom_control", "memory.limit_in_bytes"},
    {"0::", "/sys/fs/cgroup", "memory.events", "memory.max"},
};

/* Version 1 writes a huge number for none. */
static const uint64_t NO_LIMIT = UINT64_C(1) << 60;

static struct {
    bool has_searched;
    const struct cgroup_version *version;
    char *cgroup; /* the nearest that counts kills, below the mount; NULL if none does */
    uint64_t kills_before;
    int adjustment;
    char *shortage; /* in words, once a task needs them */
    bool has_noted;
} oom;

static bool go_to_parent(char *cgroup)
{
    char *slash = strrchr(cgroup, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static bool count_kills(const char *cgroup, uint64_t *kills)
{
    static const char key[] = "oom_kill ";
    char text[512];
    read_kernel_file(text, sizeof text, "%s%s/%s", oom.version->mount, cgroup,
                     oom.version->counters);
    const char *line = strstr(text, key);
    if (line)
        *kills = strtoull(line + strlen(key), NULL, 10);
    return line != NULL;
}

static void find_cgroup(void)
{
    char text[2 * PATH_MAX];
    read_kernel_file(text, sizeof text, "/proc/self/cgroup");
    for (size_t i = 0; i < LENGTH_OF(versions) && !oom.cgroup; i++) {
        const char *path = strstr(text, versions[i].mark);
        if (!path)
            continue;
        path += strlen(versions[i].mark);
        oom.version = &versions[i];
        char *cgroup = xstrndup(path, strcspn(path, "\n"));
        bool found;
        do
            found = count_kills(cgroup, &oom.kills_before);
        while (!found && go_to_parent(cgroup));
        if (found)
            oom.cgroup = cgroup;
        else
            free(cgroup);
    }
}

static uint64_t lowest_limit(void)
{
    uint64_t lowest = NO_LIMIT;
    char *cgroup = xstrdup(oom.cgroup);
    do {
        char text[32];
        read_kernel_file(text, sizeof text, "%s%s/%s", oom.version->mount, cgroup,
                         oom.version->limit);
        const uint64_t limit = strtoull(text, NULL, 10);
        if (limit > 0)
            lowest = MIN(lowest, limit);
    } while (go_to_parent(cgroup));
    free(cgroup);
    return lowest;
}

/* The kernel kills the largest process, after adding so many thousandths of the limit to each. The
 * tasks get only what outweighs a hub or an agent, so that a leak outside pxrun is still found. */
static int choose_adjustment(void)
{
    enum { MOST = 1000 };
    const uint64_t margin = UINT64_C(256) << 20;
    const uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    const uint64_t limit = MIN(installed, oom.cgroup ? lowest_limit() : NO_LIMIT);
    char own[16];
    read_kernel_file(own, sizeof own, "/proc/self/oom_score_adj");
    const int64_t wanted = strtol(own, NULL, 10) + (int64_t)(margin * MOST / limit) + 1;
    return wanted == 0 ? 1 : (int)MIN(wanted, MOST);
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    if (!oom.has_searched) {
        find_cgroup();
        oom.adjustment = choose_adjustment();
    } else if (oom.cgroup) {
        count_kills(oom.cgroup, &oom.kills_before);
    }
    server->tasks_oom_score_adj = oom.adjustment;
    oom.has_searched = true;
    return true;
}

/* The cgroup is the process's, and stays. */
static bool forget(struct server *server)
{
    (void)server;
    free(oom.shortage);
    oom.shortage = NULL;
    oom.has_noted = false;
    return true;
}

static bool claim_kill(const struct host *host)
{
    uint64_t kills = 0;
    count_kills(oom.cgroup, &kills);
    _Atomic uint64_t *claimed = &host->shared->last_oom_kill_claimed;
    for (uint64_t last = *claimed; MAX(last, oom.kills_before) < kills;)
        if (atomic_compare_exchange_weak(claimed, &last, MAX(last, oom.kills_before) + 1))
            return true;
    return false;
}

static char *describe_shortage(void)
{
    const uint64_t limit = lowest_limit();
    if (limit == NO_LIMIT)
        return xstrdup("out of memory: the node had none left");
    return xasprintf("out of memory: the job's steps may use %" PRIu64
                     " MiB on this node in all; ask for more with --mem",
                     limit >> 20);
}

static const char *shortage(void)
{
    if (!oom.shortage)
        oom.shortage = describe_shortage();
    return oom.shortage;
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)usage;
    struct server *server = task->server;
    if (!oom.cgroup || end->wait_status == 0 || server->ending == ENDING_FORCED)
        return;
    /* A wrapper script passes on its program's death as a status. */
    if (shell_status(end->wait_status) == STATUS_SIGNALLED + SIGKILL) {
        end->ran_out_of_memory = claim_kill(server->host);
        if (end->ran_out_of_memory)
            end->cause = shortage();
        return;
    }
    /* The victim may have been one of its children, or may be another step's. */
    uint64_t kills = 0;
    count_kills(oom.cgroup, &kills);
    if (!oom.has_noted &&
        kills > MAX(server->host->shared->last_oom_kill_claimed, oom.kills_before)) {
        oom.has_noted = true;
        server_note(server, "the kernel killed a process of the job while this step ran, %s",
                    shortage());
    }
}

const struct plugin oom_plugin = {
    .name = "oom",
    .prepare = prepare,
    .task_ended = task_ended,
    .forget = forget,
};
