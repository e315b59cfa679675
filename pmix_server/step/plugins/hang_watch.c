/* --hang-timeout: tells the hub when this node's tasks have written nothing for that long, and when
 * they write again. Hung ranks spin and exchange heartbeats, so neither CPU time nor traffic
 * counts.
 *
 * Output passes through the server, and costs nothing to see. Only when there is none does the
 * worker look at the processes' files. It folds these into one number, which any write changes:
 *
 *  - the size and date of each file that is open for writing, wherever it is;
 *  - the bytes that the kernel has been given for disks, which shows files that are closed again;
 *  - all bytes written by a process that has no socket or the like, and so sends no heartbeats.
 *
 * That misses a process with sockets which reopens a file that is in memory, or that the kernel has
 * not yet written back. So if such a process has written anything, the files in the tasks' usual
 * folders count too. */
#include "common/environment.h"
#include "common/number.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/task_output.h"
#include "pmix_server/step/worker.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MOST_ENTRIES = 2000, /* that a look reads under each folder */
    MOST_OPEN_FOLDERS = 8,
    WRITEBACK_SECONDS = 60, /* the kernel has written a page back by then, with time to spare */
};

struct digests {
    uint64_t processes, folders;
    uint64_t talkers_bytes; /* which may be heartbeats */
};

static struct {
    struct server *server;
    ev_timer tick;
    unsigned quiet_ticks;
    uint64_t seconds, output_bytes;
    struct digests seen;
    bool is_looking;
    bool stray_has_ended; /* between two looks, which cannot see what it wrote */
    struct worker_job look;

    /* The worker's, while it is looking. */
    struct sample processes;
    struct digests fresh;
    unsigned entries_left;
} watch;

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "hang-timeout") && !server->launch.hold_tasks;
}

static uint64_t counter_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static bool is_users_file(const char *path)
{
    return *path == '/' && (!starts_with(path, "/dev/") || starts_with(path, "/dev/shm/")) &&
           !starts_with(path, "/proc/") && !starts_with(path, "/sys/") &&
           !starts_with(path, "/memfd:");
}

static uint64_t digest_of_file(const struct stat *file)
{
    return (uint64_t)file->st_size + (uint64_t)file->st_mtim.tv_sec +
           (uint64_t)file->st_mtim.tv_nsec;
}

/* Returns whether the process has something through which it could talk to others. */
static bool digest_open_files(pid_t pid, uint64_t *digest)
{
    char *folder = xasprintf("/proc/%d/fd", pid);
    DIR *fds = opendir(folder);
    free(folder);
    bool may_talk = false;
    for (const struct dirent *entry; fds && (entry = readdir(fds));) {
        char target[PATH_MAX] = "";
        struct stat link, file;
        if (readlinkat(dirfd(fds), entry->d_name, target, sizeof target - 1) <= 0)
            continue;
        const bool is_standard = !entry->d_name[1] && *entry->d_name <= '2';
        if (!is_users_file(target))
            may_talk |= !is_standard;
        else if (fstatat(dirfd(fds), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                 link.st_mode & S_IWUSR && fstatat(dirfd(fds), entry->d_name, &file, 0) == 0)
            *digest += digest_of_file(&file);
    }
    if (fds)
        closedir(fds);
    return may_talk;
}

static void digest_process(pid_t pid, struct digests *digests)
{
    char counters[512];
    read_kernel_file(counters, sizeof counters, "/proc/%d/io", pid);
    digests->processes += counter_after(counters, "\nwrite_bytes:");
    const bool may_talk = digest_open_files(pid, &digests->processes);
    *(may_talk ? &digests->talkers_bytes : &digests->processes) +=
        counter_after(counters, "wchar:");
}

static int digest_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    if (place->level > 0 && starts_with(path + place->base, "pxrun"))
        return FTW_SKIP_SUBTREE;
    if (kind == FTW_F && status->st_uid == geteuid())
        watch.fresh.folders += digest_of_file(status);
    return --watch.entries_left > 0 ? FTW_CONTINUE : FTW_STOP;
}

/* With a timeout of minutes it spares the site's file servers, since the counters show those. */
static void digest_folder(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) < 0 ||
        (system.f_type != TMPFS_MAGIC && watch.seconds >= WRITEBACK_SECONDS))
        return;
    char *inside = xasprintf("%s/.", path);
    watch.entries_left = MOST_ENTRIES;
    nftw(inside, digest_entry, MOST_OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT | FTW_ACTIONRETVAL);
    free(inside);
}

static void digest_usual_folders(const struct launch *launch)
{
    digest_folder("/tmp");
    digest_folder("/dev/shm");
    for (size_t i = 0; i < launch->program_count; i++) {
        const char *temporary = environment_get(&launch->programs[i].environment, "TMPDIR");
        if (temporary && *temporary == '/' && strcmp(temporary, "/tmp") != 0)
            digest_folder(temporary);
        digest_folder(launch->programs[i].directory);
    }
}

static void look_on_worker(void *context)
{
    (void)context;
    sample_read(&watch.processes);
    watch.fresh = (struct digests){0};
    for (size_t rank = 0; rank <= watch.processes.rank_count; rank++) {
        const struct family *family = &watch.processes.ranks[rank].family;
        for (size_t i = 0; i < family->count; i++)
            digest_process(family->members[i].pid, &watch.fresh);
    }
    sample_free(&watch.processes);
    if (watch.fresh.talkers_bytes != watch.seen.talkers_bytes)
        digest_usual_folders(&watch.server->launch);
    else
        watch.fresh.folders = watch.seen.folders;
}

static void count_tick(bool has_progressed)
{
    const bool was_quiet = watch.quiet_ticks >= HANG_TICKS;
    watch.quiet_ticks = has_progressed ? 0 : watch.quiet_ticks + 1;
    if (was_quiet != (watch.quiet_ticks >= HANG_TICKS))
        server_send(watch.server, &(struct message){.type = was_quiet ? NODE_BUSY : NODE_QUIET});
}

static void on_looked(void *context)
{
    (void)context;
    watch.is_looking = false;
    count_tick(watch.fresh.processes != watch.seen.processes ||
               watch.fresh.folders != watch.seen.folders);
    watch.seen = watch.fresh;
}

/* A look that a hung file system holds up finds nothing, and rightly so. */
static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
    struct server *server = watch.server;
    const uint64_t output_bytes = output_bytes_read(server->output);
    const bool has_progressed = server->state != SERVER_RUNNING || server->tasks_are_paused ||
                                output_is_held_up(server->output) || watch.stray_has_ended ||
                                output_bytes != watch.output_bytes;
    watch.stray_has_ended = false;
    if (has_progressed || watch.is_looking) {
        count_tick(has_progressed);
    } else {
        watch.is_looking = true;
        sample_begin(&watch.processes, server);
        watch.look = (struct worker_job){.run = look_on_worker, .done = on_looked};
        worker_add(server->worker, &watch.look);
    }
    watch.output_bytes = output_bytes;
}

static void stray_ended(struct task *task, const struct rusage *usage)
{
    (void)task, (void)usage;
    watch.stray_has_ended = true;
}

static bool prepare(struct server *server, struct error *error)
{
    if (!number_parse(plugin_option(&server->launch, "hang-timeout"), UINT32_MAX, &watch.seconds))
        return fail(error, "--hang-timeout is malformed");
    watch.server = server;
    output_read_all(server->output);
    ev_timer_init(&watch.tick, on_tick, 0, (double)watch.seconds / HANG_TICKS);
    ev_timer_again(server->loop, &watch.tick);
    return true;
}

static void append_word(struct variables *environment, const char *name, const char *word)
{
    const char *before = variable_value(environment, name);
    char *value = before && *before ? xasprintf("%s %s", before, word) : xstrdup(word);
    variable_set(environment, name, value);
    free(value);
}

/* Output that waits in a buffer would look like none. A terminal would stop that too, but programs
 * write other things to one. So the C library gets what stdbuf(1) would give it. */
static void step_environment(const struct server *server, struct variables *environment)
{
    (void)server;
    glob_t found;
    if (glob("/usr/lib{exec,64,,/*-linux-gnu}/coreutils/libstdbuf.so", GLOB_BRACE, NULL, &found) ==
        0) {
        append_word(environment, "LD_PRELOAD", found.gl_pathv[0]);
        variable_suggest(environment, "_STDBUF_O", "L");
        variable_suggest(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    globfree(&found);
    append_word(environment, "PERL5OPT", "-M5;$|=1");
    variable_suggest(environment, "PYTHONUNBUFFERED", "1");
    variable_suggest(environment, "GFORTRAN_UNBUFFERED_PRECONNECTED", "1");
}

static bool forget(struct server *server)
{
    if (watch.is_looking)
        return false;
    ev_timer_stop(server->loop, &watch.tick);
    memset(&watch, 0, sizeof watch);
    return true;
}

const struct plugin hang_watch_plugin = {
    .name = "hang-watch",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .step_environment = step_environment,
    .stray_ended = stray_ended,
    .forget = forget,
};
