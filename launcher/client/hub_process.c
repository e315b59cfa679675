#include "launcher/client/hub_process.h"

#include "common/memory.h"
#include "common/own_programs.h"
#include "common/process.h"
#include "common/runner.h"
#include "wire/proto/job_messages.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* It forks at once, and only its child stays. Its status is the fork's errno. */
static void on_forked(void *owner, const struct runner_end *end)
{
    struct error *error = owner;
    if (shell_status(end->wait_status) == EAGAIN)
        fail(error, "cannot start " HUB_PROGRAM_NAME " (see ulimit -u): %s", strerror(EAGAIN));
    else if (end->error && shell_status(end->wait_status) == STATUS_NOT_FOUND)
        *error = *end->error;
}

bool hub_process_start(int listener, struct error *error)
{
    static const struct runner_handlers handlers = {.ended = on_forked};
    char *path = own_program_find(FULL_PROGRAM_NAME, error);
    if (!path)
        return false;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct runner_spec hub = {.argv = (char *const[]){HUB_PROGRAM_NAME, NULL},
                                    .path = path,
                                    .fds = {listener, nowhere, nowhere},
                                    .own_session = true};
    *error->text = '\0';
    runner_wait(runner_start(NULL, &hub, &handlers, error), INFINITY, NULL, 0);
    close_once(&nowhere);
    free(path);
    return !*error->text;
}

struct hub_process hub_process_behind(int fd)
{
    enum { MAX_STAT_LINE = 4096 };
    static const char name[] = " (" HUB_PROGRAM_NAME ") ";
    struct hub_process hub = {0};
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return hub;

    char *path = xasprintf("/proc/%d/stat", peer.pid);
    struct buffer line = {0};
    const char *found = NULL;
    if (buffer_read_file(&line, path, MAX_STAT_LINE, &(struct error){0}))
        found = strstr(buffer_text(&line), name);
    if (found) {
        const char state = found[strlen(name)];
        hub = (struct hub_process){peer.pid, state == 'T' || state == 't'};
    }
    buffer_free(&line);
    free(path);
    return hub;
}
