/* The file is written a moment after a step has come, started or ended, by a child, since the home
 * directory may hang. A list's progress changes all the time, and is written only now and then. */
#include "launcher/hub/bulletin.h"

#include "common/filename.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/hub/listing.h"
#include "launcher/hub/records.h"
#include "launcher/records/state.h"
#include "launcher/slurm/hub_socket.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const double DELAY = 0.25, SECONDS_TO_WRITE = 0.1, LIST_INTERVAL = 10;

struct bulletin {
    struct hub *hub;
    char *path; /* NULL where there is no job or no home */
    bool is_wanted, was_written;
    struct buffer shown; /* what tells one state of the steps from another */
    ev_timer delay, list_clock;
    struct runner *writer; /* while it runs */
};

static const struct bulletin *being_written; /* for the child */

static char *path_for(const struct job *job, const char *agents_step)
{
    char *folder = state_folder(), *cluster = hub_socket_cluster(job->socket_name);
    char *records = folder ? state_path(folder, job->id, cluster) : NULL;
    char *path = records ? xasprintf("%s.steps-%s", records, agents_step) : NULL;
    free(records);
    free(cluster);
    free(folder);
    return path;
}

static bool write_file(struct buffer *output)
{
    (void)output;
    const struct hub *hub = being_written->hub;
    json_t *listing = json_pack("{s:o, s:o, s:I}", "steps", list_steps(hub), "recent",
                                records_list_recent(hub->records), "time", (json_int_t)time(NULL));
    filename_make_folders(being_written->path, S_IRWXU);
    char *draft = xasprintf("%s.new", being_written->path);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    char *text = must(json_dumps(listing, JSON_COMPACT));
    const bool is_written = fd >= 0 && write_all(fd, text, strlen(text)) && close(fd) == 0 &&
                            rename(draft, being_written->path) == 0;
    free(text);
    free(draft);
    return is_written;
}

static bool remove_file(struct buffer *output)
{
    (void)output;
    return unlink(being_written->path) == 0;
}

static void on_written(void *owner, const struct runner_end *end)
{
    (void)end;
    struct bulletin *bulletin = owner;
    bulletin->writer = NULL;
}

static void start_child(struct bulletin *bulletin, bool (*function)(struct buffer *output))
{
    static const struct runner_handlers handlers = {.ended = on_written};
    being_written = bulletin;
    bulletin->writer =
        runner_start(bulletin->hub->loop,
                     &(struct runner_spec){.function = function, .name = "the bulletin's writer"},
                     &handlers, bulletin);
}

/* Returns whether a list runs. A peak of memory counts only in its first two digits. */
static bool sum_up(const struct hub *hub, struct buffer *shown)
{
    for (const struct step *step = steps_first(hub->steps); step; step = TAILQ_NEXT(step, link))
        if (!step->ticket.yields)
            buffer_printf(shown, "%u %d %.1e %zu,", step->info.id, (int)step->state,
                          (double)step->command->record.usage.max_node_kib,
                          step->command->record.notes.count);
    const size_t without_lists = shown->length;
    for (const struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link))
        if (connection->list.name)
            buffer_printf(shown, "list,");
    return shown->length > without_lists;
}

static void on_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct bulletin *bulletin = timer->data;
    if (bulletin->writer)
        return; /* the timer repeats */
    ev_timer_stop(loop, &bulletin->delay);
    struct buffer shown = {0};
    const bool has_list = sum_up(bulletin->hub, &shown);
    if (!bulletin->was_written || timer == &bulletin->list_clock ||
        strcmp(buffer_text(&shown), buffer_text(&bulletin->shown)) != 0) {
        start_child(bulletin, write_file);
        bulletin->was_written = true;
        bulletin->list_clock.repeat = has_list ? LIST_INTERVAL : 0;
        ev_timer_again(loop, &bulletin->list_clock);
    }
    buffer_free(&bulletin->shown);
    bulletin->shown = shown;
}

struct bulletin *bulletin_create(struct hub *hub)
{
    struct bulletin *bulletin = xcalloc(1, sizeof *bulletin);
    bulletin->hub = hub;
    ev_timer_init(&bulletin->delay, on_due, 0, DELAY);
    ev_init(&bulletin->list_clock, on_due);
    bulletin->delay.data = bulletin->list_clock.data = bulletin;
    return bulletin;
}

void bulletin_start(struct bulletin *bulletin, uint64_t agents_step)
{
    const struct job *job = &bulletin->hub->job;
    char *step = xasprintf("%" PRIu64, agents_step);
    if (job->options.bootstrap == BOOTSTRAP_SRUN)
        bulletin->path = path_for(job, step);
    free(step);
}

/* Nothing is written while all commands have had --log=none. */
void bulletin_review(struct bulletin *bulletin)
{
    const struct command *latest = TAILQ_LAST(&bulletin->hub->commands, command_list);
    bulletin->is_wanted |=
        latest && (latest->submission.state_folder || latest->submission.policy.has_log);
    if (bulletin->path && bulletin->is_wanted && !ev_is_active(&bulletin->delay))
        ev_timer_again(bulletin->hub->loop, &bulletin->delay);
}

void bulletin_remove(struct bulletin *bulletin)
{
    if (bulletin->writer && !runner_wait(bulletin->writer, SECONDS_TO_WRITE, NULL, 0))
        runner_forget(bulletin->writer, SIGKILL);
    if (bulletin->was_written)
        start_child(bulletin, remove_file);
}

static void add_bulletin(json_t *all, json_t *listing)
{
    const json_int_t age =
        MAX(time(NULL) - json_integer_value(json_object_get(listing, "time")), 0);
    json_t *steps = json_object_get(listing, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *seconds = json_object_get(json_array_get(steps, i), "seconds");
        json_integer_set(seconds, json_integer_value(seconds) + age);
    }
    json_array_extend(json_object_get(all, "steps"), steps);
    json_array_extend(json_object_get(all, "recent"), json_object_get(listing, "recent"));
}

json_t *bulletins_read(const struct job *job, const struct strings *agents_steps)
{
    usleep((useconds_t)((DELAY + SECONDS_TO_WRITE) * 1e6));
    json_t *all = NULL;
    for (size_t i = 0; i < agents_steps->count; i++) {
        char *path = path_for(job, agents_steps->items[i]);
        json_t *listing = path ? json_load_file(path, 0, NULL) : NULL;
        if (listing && !all)
            all = must(json_pack("{s:[], s:[]}", "steps", "recent"));
        if (listing)
            add_bulletin(all, listing);
        json_decref(listing);
        free(path);
    }
    return all;
}
