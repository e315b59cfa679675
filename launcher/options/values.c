#include "launcher/options/values.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* What each number of a time counts, by the marks between the numbers. */
static const struct {
    const char *marks;
    unsigned units[4];
} time_forms[] = {
    {"", {MINUTE}},     {":", {MINUTE, 1}},          {"::", {HOUR, MINUTE, 1}},
    {"-", {DAY, HOUR}}, {"-:", {DAY, HOUR, MINUTE}}, {"-::", {DAY, HOUR, MINUTE, 1}},
};

static bool scan_time(const char *text, const char *marks, const unsigned units[], uint64_t *total)
{
    *total = 0;
    for (uint64_t number; number_scan(&text, INT_MAX, &number) && *text == *marks;
         text++, marks++) {
        *total += number * *units++;
        if (!*text)
            return true;
    }
    return false;
}

bool value_time(const char *text, unsigned *seconds, struct error *error)
{
    if (!strcasecmp(text, "infinite") || !strcasecmp(text, "unlimited") || !strcmp(text, "-1"))
        text = "0";
    for (size_t i = 0; i < LENGTH_OF(time_forms); i++) {
        uint64_t total;
        if (scan_time(text, time_forms[i].marks, time_forms[i].units, &total) && total <= INT_MAX) {
            *seconds = (unsigned)total;
            return true;
        }
    }
    return fail_usage(error, "expected MINUTES, MM:SS, HH:MM:SS or DAYS-HH[:MM[:SS]]");
}

bool value_port_range(const char *text, unsigned *first, unsigned *last, struct error *error)
{
    uint64_t low, high;
    if (!number_scan(&text, UINT16_MAX, &low) || *text != '-' ||
        !number_parse(text + 1, UINT16_MAX, &high) || low == 0 || low > high)
        return fail_usage(error, "expected a range of ports, such as 60001-63000");
    *first = (unsigned)low;
    *last = (unsigned)high;
    return true;
}

/* sigabbrev_np would do, but the C libraries of many clusters predate it. */
static const struct {
    const char *name;
    int number;
} signal_names[] = {
    {"HUP", SIGHUP},   {"INT", SIGINT},       {"QUIT", SIGQUIT}, {"ILL", SIGILL},
    {"TRAP", SIGTRAP}, {"ABRT", SIGABRT},     {"BUS", SIGBUS},   {"FPE", SIGFPE},
    {"KILL", SIGKILL}, {"USR1", SIGUSR1},     {"SEGV", SIGSEGV}, {"USR2", SIGUSR2},
    {"PIPE", SIGPIPE}, {"ALRM", SIGALRM},     {"TERM", SIGTERM}, {"STKFLT", SIGSTKFLT},
    {"CHLD", SIGCHLD}, {"CONT", SIGCONT},     {"STOP", SIGSTOP}, {"TSTP", SIGTSTP},
    {"TTIN", SIGTTIN}, {"TTOU", SIGTTOU},     {"URG", SIGURG},   {"XCPU", SIGXCPU},
    {"XFSZ", SIGXFSZ}, {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF}, {"WINCH", SIGWINCH},
    {"POLL", SIGPOLL}, {"PWR", SIGPWR},       {"SYS", SIGSYS},
};

bool value_signal(const char *text, int *number, struct error *error)
{
    uint64_t digits = 0;
    number_parse(text, NSIG - 1, &digits);
    *number = (int)digits;
    if (strncasecmp(text, "SIG", strlen("SIG")) == 0)
        text += strlen("SIG");
    for (size_t i = 0; i < LENGTH_OF(signal_names) && *number == 0; i++)
        if (strcasecmp(signal_names[i].name, text) == 0)
            *number = signal_names[i].number;
    return *number != 0 || fail_usage(error, "expected a signal's name or number, such as USR1");
}

static bool pxrun_reacts_to(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           number == SIGUSR1 || number == SIGUSR2;
}

bool value_signals(const char *text, uint64_t *mask, struct error *error)
{
    struct strings names = {0};
    strings_split(&names, text, ",");
    bool good = names.count > 0;
    *mask = 0;
    for (size_t i = 0; good && i < names.count; i++) {
        int number;
        good = value_signal(names.items[i], &number, error) && pxrun_reacts_to(number);
        if (good)
            *mask |= UINT64_C(1) << (number - 1);
    }
    strings_free(&names);
    return good || fail_usage(error, "expected some of HUP, INT, QUIT, TERM, USR1 and USR2");
}

static const char BLANKS[] = " \t\r\n";

static bool scan_word(const char **text, struct buffer *word, struct error *error)
{
    char quote = '\0';
    const char *next = *text;
    for (; *next && (quote || !strchr(BLANKS, *next)); next++) {
        const bool escapes =
            *next == '\\' && next[1] && (!quote || (quote == '"' && strchr("\"\\", next[1])));
        if (escapes)
            buffer_append(word, ++next, 1);
        else if (*next == quote)
            quote = '\0';
        else if (!quote && (*next == '\'' || *next == '"'))
            quote = *next;
        else
            buffer_append(word, next, 1);
    }
    *text = next;
    return !quote || fail_usage(error, "a quote is not closed");
}

bool value_words(const char *text, struct strings *words, struct error *error)
{
    bool good = true;
    while (good && *(text += strspn(text, BLANKS))) {
        struct buffer word = {0};
        good = scan_word(&text, &word, error);
        strings_adopt(words, buffer_take(&word));
    }
    return good;
}

static bool scan_ranks(const char *text, struct plugin_setting *setting)
{
    if (starts_with(text, "all:") || starts_with(text, "*:"))
        return true;
    struct rank_span span;
    while (rank_span_scan(&text, &span)) {
        setting->spans = xreallocarray(setting->spans, setting->span_count + 1, sizeof span);
        setting->spans[setting->span_count++] = span;
        if (*text != ',')
            return *text == ':';
        text++;
    }
    return false;
}

bool value_ranks_and_command(const char *text, struct plugin_setting *setting, struct error *error)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return fail_usage(error, "expected RANKS:COMMAND, as in 0:'perf record -o perf.%%t'");
    if (!scan_ranks(text, setting))
        return fail_usage(error, "expected ranks such as 0,4-7, or all, before the ':'");
    return value_words(colon + 1, &setting->words, error) &&
           (setting->words.count > 0 || fail_usage(error, "expected a command after the ':'"));
}
