#include "common/log.h"

#include "common/buffer.h"
#include "common/filename.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/process.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { DEEPEST_STACK = 64, HANDLER_STACK_SIZE = 128 << 10, LAST_WORDS_SECONDS = 3 };

int log_fd = -1;
static char *directory_in_use;

void log_write(const char *format, ...)
{
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &parts);

    struct buffer line = {0};
    buffer_printf(&line, "%02d:%02d:%02d.%06ld ", parts.tm_hour, parts.tm_min, parts.tm_sec,
                  now.tv_nsec / 1000);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    buffer_append(&line, "\n", 1);
    write_all(log_fd, line.data, line.length);
    buffer_free(&line);
}

bool log_open(const char *directory, const char *kind, bool takes_stderr, struct error *error)
{
    char host[MAX_HOST_NAME + 1] = "";
    gethostname(host, sizeof host - 1);
    char *path = xasprintf("%s/%s.%s.%d.log", directory, kind, host, (int)getpid());
    filename_make_folders(path, S_IRWXU);
    const int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (fd < 0)
        fail_errno(error, "--debug-dir=%s: cannot write %s", directory, path);
    free(path);
    if (fd < 0)
        return false;

    char *copy = xstrdup(directory);
    free(directory_in_use);
    directory_in_use = copy;
    if (takes_stderr) {
        /* As standard error, the log also outlasts close_other_descriptors. */
        dup2(fd, STDERR_FILENO);
        close(fd);
        log_fd = STDERR_FILENO;
    } else {
        close_once(&log_fd);
        log_fd = fd;
    }
    /* The first call loads a library, which a signal handler must not do. */
    backtrace(&(void *){NULL}, 1);
    log_write("%s of pxrun " PACKAGE_VERSION ", process %d on %s; times are UTC", kind,
              (int)getpid(), host);
    return true;
}

const char *log_directory(void)
{
    return directory_in_use;
}

static struct {
    const int number;
    const char *const name;
    struct sigaction earlier;
} faults[] = {
    {.number = SIGSEGV, .name = "SIGSEGV"}, {.number = SIGBUS, .name = "SIGBUS"},
    {.number = SIGFPE, .name = "SIGFPE"},   {.number = SIGILL, .name = "SIGILL"},
    {.number = SIGABRT, .name = "SIGABRT"},
};
static void (*on_crash)(int signal_number);

static void write_text(const char *text)
{
    write_all(log_fd, text, strlen(text));
}

/* The heap may be damaged, so a second crash or a hang must cost no more than the last words. */
static void say_last_words(int signal_number)
{
    const pid_t copy = fork();
    if (copy == 0) {
        signals_reset();
        alarm(LAST_WORDS_SECONDS);
        on_crash(signal_number);
        _exit(0);
    }
    if (copy > 0)
        waitpid(copy, NULL, 0);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    /* As from scancel --signal=ABRT: it is meant for the tasks, so leave it to the signalfd. */
    if (info->si_code == SI_USER && is_slurmstepd(info->si_pid)) {
        sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
        raise(number);
        return;
    }

    size_t fault = 0;
    while (faults[fault].number != number)
        fault++;
    if (log_fd >= 0) {
        void *frames[DEEPEST_STACK];
        write_text("crashed with ");
        write_text(faults[fault].name);
        write_text("; addr2line -fe PROGRAM OFFSET names the places in this stack:\n");
        backtrace_symbols_fd(frames, backtrace(frames, DEEPEST_STACK), log_fd);
    }
    if (on_crash)
        say_last_words(number);

    /* An earlier handler is a sanitizer's, which has a report of its own to write. */
    const struct sigaction *earlier = &faults[fault].earlier;
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(number, info, context);
    signal(number, SIG_DFL);
    raise(number);
}

void log_crashes(void (*last_words)(int signal_number))
{
    static char handler_stack[HANDLER_STACK_SIZE]; /* the crash may be the stack's overflow */
    static bool installed;
    on_crash = last_words;
    if (installed)
        return;
    installed = true;

    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        sigaction(faults[i].number, &action, &faults[i].earlier);
}
