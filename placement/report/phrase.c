#include "placement/report/phrase.h"

#include "common/memory.h"
#include "common/number.h"
#include "placement/model/bitmap.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct phrase counted(uint64_t count, const char *noun)
{
    return phrase("%" PRIu64 " %s%s", count, noun, plural(count));
}

struct phrase cores_and_threads(const struct machine *machine, hwloc_const_bitmap_t cpus)
{
    return phrase("%s (%s)", counted(machine_count_cores(machine, cpus), "core").text,
                  counted(bitmap_size(cpus), "thread").text);
}

struct phrase members(hwloc_const_bitmap_t set)
{
    enum { SHOWN = 120 };
    char *text = bitmap_format(set);
    const struct phrase result =
        phrase("%.*s%s", SHOWN, *text ? text : "none", strlen(text) > SHOWN ? "..." : "");
    free(text);
    return result;
}

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format,
                                                               va_list arguments)
{
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void say(struct strings *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_adopt(sentences, format_text(format, arguments));
    va_end(arguments);
}

bool has_topic(const struct strings *sentences, const char *topic)
{
    const size_t length = strlen(topic);
    for (size_t i = 0; i < sentences->count; i++)
        if (starts_with(sentences->items[i], topic) &&
            starts_with(sentences->items[i] + length, ": "))
            return true;
    return false;
}

void say_once(struct strings *sentences, const char *topic, const char *format, ...)
{
    if (has_topic(sentences, topic))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *remark = format_text(format, arguments);
    va_end(arguments);
    say(sentences, "%s: %s", topic, remark);
    free(remark);
}
