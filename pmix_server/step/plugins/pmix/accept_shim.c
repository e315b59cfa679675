#include "pmix_server/step/plugins/pmix/accept_shim.h"

#include "common/buffer.h"
#include "common/number.h"
#include "common/process.h"
#include "pmix_server/proctree.h"

#include <dirent.h>
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer waiting; /* descriptors */

static bool other_threads_sleep(void)
{
    DIR *threads = opendir("/proc/self/task");
    bool all_sleep = true;
    for (const struct dirent *entry; threads && all_sleep && (entry = readdir(threads));) {
        uint64_t thread;
        char status[512];
        if (number_parse(entry->d_name, INT32_MAX, &thread) && (pid_t)thread != getpid() &&
            read_kernel_file(status, sizeof status, "/proc/self/task/%s/status", entry->d_name))
            all_sleep = strstr(status, "State:\tS") != NULL;
    }
    if (threads)
        closedir(threads);
    return all_sleep;
}

/* libpmix 4 does not notice when its listening thread fails to start. On a crowded node the thread
 * may just be slow, so silence counts only while no thread has anything to do. */
static bool libpmix_answers(int connection, struct error *error)
{
    enum { POLL_MS = 1000, IDLE_POLLS = 3 };
    static bool answered;
    for (unsigned idle = 0; !answered && idle < IDLE_POLLS;) {
        idle = other_threads_sleep() ? idle + 1 : 0;
        answered = poll(&(struct pollfd){connection, POLLIN, 0}, 1, POLL_MS) != 0;
    }
    return answered || fail(error, "cannot start the PMIx server (see ulimit -u): it is silent");
}

int accept_shim_connect(unsigned libpmix_port, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_errno(error, "cannot connect to libpmix (see ulimit -n)");
        return -1;
    }
    pthread_mutex_lock(&lock);
    buffer_append(&waiting, &ends[1], sizeof ends[1]);
    pthread_mutex_unlock(&lock);

    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)libpmix_port),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected =
        (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0) ||
        fail_errno(error, "cannot connect to libpmix (see ulimit -n)");
    if (!connected || !libpmix_answers(fd, error))
        close_once(&ends[0]);
    close_once(&fd);
    return ends[0];
}

/* Only libpmix calls this: pxrund itself uses accept4. */
int accept(int listener, struct sockaddr *restrict address, socklen_t *restrict length)
{
    int fd = accept4(listener, address, length, SOCK_CLOEXEC);
    if (fd < 0)
        return -1;
    close_once(&fd);
    pthread_mutex_lock(&lock);
    if (waiting.length > 0) {
        memcpy(&fd, waiting.data, sizeof fd);
        buffer_drop(&waiting, sizeof fd);
    }
    pthread_mutex_unlock(&lock);
    errno = EAGAIN;
    return fd;
}
