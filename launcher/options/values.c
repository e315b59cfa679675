#include "launcher/options/values.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

bool value_number(const char *text, unsigned least, unsigned most, unsigned *number,
                  struct error *error)
{
    uint64_t value;
    if (!number_parse(text, most, &value) || value < least)
        return fail_usage(error, "expected a whole number from %u to %u", least, most);
    *number = (unsigned)value;
    return true;
}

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

/* Only the signals that pxrun reacts to. Returns 0 for any other. */
static unsigned signal_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned number;
    } signals[] = {{"HUP", SIGHUP},   {"INT", SIGINT},   {"QUIT", SIGQUIT},
                   {"TERM", SIGTERM}, {"USR1", SIGUSR1}, {"USR2", SIGUSR2}};
    uint64_t number = 0;
    number_parse(name, NSIG, &number);
    if (strncasecmp(name, "SIG", strlen("SIG")) == 0)
        name += strlen("SIG");
    for (size_t i = 0; i < LENGTH_OF(signals); i++)
        if (signals[i].number == number || strcasecmp(signals[i].name, name) == 0)
            return signals[i].number;
    return 0;
}

bool value_signals(const char *text, uint64_t *mask, struct error *error)
{
    struct strings names = {0};
    strings_split(&names, text, ",");
    bool good = names.count > 0;
    *mask = 0;
    for (size_t i = 0; good && i < names.count; i++) {
        const unsigned number = signal_named(names.items[i]);
        good = number != 0;
        if (good)
            *mask |= UINT64_C(1) << (number - 1);
    }
    strings_free(&names);
    return good || fail_usage(error, "expected some of HUP, INT, QUIT, TERM, USR1 and USR2");
}
