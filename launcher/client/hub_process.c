#include "launcher/client/hub_process.h"

#include "common/memory.h"
#include "common/own_programs.h"
#include "common/process.h"
#include "wire/proto/job_messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

bool hub_process_start(int listener, struct error *error)
{
    char *path = own_program_find(FULL_PROGRAM_NAME, error);
    if (!path)
        return false;
    const struct subprocess command = {.path = path,
                                       .argv = (char *const[]){HUB_PROGRAM_NAME, NULL},
                                       .environment = environ,
                                       .fds = {listener, -1, -1},
                                       .own_session = true};
    const pid_t pid = subprocess_start(&command, error);
    free(path);
    if (pid < 0)
        return false;
    /* It forks at once, and only its child stays. Its status is the fork's errno. */
    int status = 0;
    waitpid(pid, &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EAGAIN)
        return fail(error, "cannot start " HUB_PROGRAM_NAME " (see ulimit -u): %s",
                    strerror(EAGAIN));
    return true;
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
