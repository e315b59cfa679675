#include "common/number.h"
#include "launcher/records/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static unsigned held_percent(const struct list_progress *progress)
{
    const double percent =
        (double)progress->busy_millicpus / 10 / (double)MAX(progress->job_cpus, 1);
    return (unsigned)(MIN(percent, 100) + 0.5);
}

static void append_duration(struct buffer *text, double seconds)
{
    const uint64_t whole = (uint64_t)MIN(seconds + 0.5, UINT32_MAX);
    buffer_printf(text, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, whole / 3600, whole / 60 % 60,
                  whole % 60);
}

static void append_count(struct buffer *text, uint64_t count, const char *what)
{
    if (count > 0)
        buffer_printf(text, ", %" PRIu64 " %s", count, what);
}

char *progress_text(const struct list_progress *progress)
{
    struct buffer text = {0};
    buffer_printf(&text, "%" PRIu64 " of %" PRIu64 "%s line%s ok", progress->ok, progress->lines,
                  progress->may_grow ? "+" : "", plural(progress->lines));
    if (progress->state != LIST_RUNNING && progress->skipped > 0)
        buffer_printf(&text, " (%" PRIu64 " in an earlier run)", progress->skipped);
    append_count(&text, progress->failed, "failed");

    if (progress->state == LIST_RUNNING) {
        buffer_printf(&text, ", %" PRIu64 " running, %u%% of CPUs held", progress->running,
                      held_percent(progress));
    } else if (progress->state == LIST_KILLED) {
        append_count(&text, progress->running, "running when last heard of");
        buffer_printf(&text, "; no pxrun has the log open, so the list seems to have been killed");
    } else {
        append_count(&text, progress_lines_left(progress), "left to run");
    }

    if (progress->state == LIST_ENDED && progress->ok + progress->failed > progress->skipped) {
        buffer_printf(&text, ", in ");
        append_duration(&text, (double)progress->milliseconds / 1e3);
        buffer_printf(&text, ", %u%% of CPUs held", held_percent(progress));
    } else if (progress_seconds_left(progress) >= 0) {
        buffer_printf(&text, ", about ");
        append_duration(&text, progress_seconds_left(progress));
        buffer_printf(&text, " left");
    }
    return buffer_take(&text);
}

char *progress_bar(const struct list_progress *progress, unsigned width)
{
    enum { WIDEST = 30, NARROWEST = 5, AROUND = sizeof "[] " };
    char *text = progress_text(progress);
    const size_t room = width - MIN(width, strlen(text) + AROUND);
    /* In fives, so that it does not twitch with each digit of the text. */
    const size_t length = MIN(room, WIDEST) / NARROWEST * NARROWEST;
    struct buffer bar = {0};
    if (length > 0 && !progress->may_grow && progress->lines > 0) {
        const size_t done =
            length * (progress->lines - progress_lines_left(progress)) / progress->lines;
        buffer_printf(&bar, "[");
        for (size_t i = 0; i < length; i++)
            buffer_printf(&bar, "%c", i < done ? '#' : '.');
        buffer_printf(&bar, "] ");
    }
    buffer_printf(&bar, "%.*s", (int)MAX(width, 1) - 1, text);
    free(text);
    return buffer_take(&bar);
}

static void append_printable(struct buffer *text, const char *before, const char *users_text)
{
    char *printable = xstrdup(users_text);
    make_printable(printable);
    buffer_printf(text, "%s%s", before, printable);
    free(printable);
}

char *progress_summary(const struct list_progress *progress)
{
    struct buffer text = {0};
    char *counts = progress_text(progress);
    append_printable(&text, "", progress->name);
    buffer_printf(&text, ": %s", counts);
    free(counts);
    for (size_t i = 0; i < progress->failure_count; i++) {
        const struct line_failure *failure = &progress->failures[i];
        append_printable(&text, "\n  ", progress->file);
        buffer_printf(&text, ":%" PRIu64, failure->line);
        append_printable(&text, ": ", failure->text);
        append_printable(&text, "\n      ", failure->failure);
        struct strings lines = {0};
        strings_split(&lines, failure->error_tail, "\r\n");
        for (size_t k = 0; k < lines.count; k++)
            append_printable(&text, "\n      | ", lines.items[k]);
        strings_free(&lines);
    }
    if (progress->failed > progress->failure_count)
        buffer_printf(&text, "\n  and %" PRIu64 " more",
                      progress->failed - progress->failure_count);
    return buffer_take(&text);
}
