#include "launcher/hub/agents/last_words.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <stdlib.h>

enum { LONGEST_QUOTE = 1200, MOST_ERRORS_PER_SECOND = 10 };

static const double SECONDS_TO_HEAR = 0.5;

struct last_words {
    struct ev_loop *loop;
    const struct last_words_handlers *handlers;
    void *owner;
    bool is_srun, passes_on;
    struct srun_words srun;
    struct error trouble; /* its text is empty while there is none */
    ev_timer wait;

    struct buffer quote;
    struct strings early_errors;
    double error_second; /* when the last burst of errors began */
    unsigned error_count;
};

/* EV_CUSTOM is the same from the loop, but before the time is up. */
static void on_wait_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    const struct last_words *words = timer->data;
    if (events & EV_TIMER)
        ev_timer_stop(loop, timer);
    words->handlers->heard(words->owner, events & EV_TIMER);
}

static void hear_now(struct last_words *words)
{
    ev_feed_event(words->loop, &words->wait, EV_CUSTOM);
}

struct last_words *last_words_create(struct ev_loop *loop, bool is_srun,
                                     const struct last_words_handlers *handlers, void *owner)
{
    struct last_words *words = xcalloc(1, sizeof *words);
    *words =
        (struct last_words){.loop = loop, .handlers = handlers, .owner = owner, .is_srun = is_srun};
    ev_timer_init(&words->wait, on_wait_over, 0, SECONDS_TO_HEAR);
    words->wait.data = words;
    return words;
}

void last_words_destroy(struct last_words *words)
{
    ev_timer_stop(words->loop, &words->wait);
    buffer_free(&words->quote);
    strings_free(&words->early_errors);
    free(words);
}

/* Thousands of nodes may say the same at once. */
static void pass_on_error(struct last_words *words, const char *line)
{
    const double now = ev_now(words->loop);
    if (now >= words->error_second + 1) {
        words->error_second = now;
        words->error_count = 0;
    }
    if (++words->error_count <= MOST_ERRORS_PER_SECOND)
        words->handlers->complained(words->owner, line);
    else if (words->error_count == MOST_ERRORS_PER_SECOND + 1)
        words->handlers->complained(words->owner,
                                    "Slurm has more to say; --debug-dir keeps it all");
}

static void take_early_line(struct last_words *words, enum srun_news news, const char *line)
{
    if (srun_news_is_error(news) && words->early_errors.count < MOST_ERRORS_PER_SECOND)
        strings_add(&words->early_errors, line);
    if (words->quote.length < LONGEST_QUOTE)
        buffer_printf(&words->quote, "\n  %.300s", line);
    /* srun itself goes on when a task dies, as it was told to. */
    if (news == SRUN_TASK_FAILED || news == SRUN_NODE_FAILED)
        last_words_take_trouble(words, "srun reports a failure");
}

void last_words_take_line(struct last_words *words, const char *line, bool speaks_for_all)
{
    struct strings nodes = {0};
    struct srun_words *heard = speaks_for_all ? &words->srun : &(struct srun_words){0};
    const enum srun_news news = words->is_srun ? srun_words_take(heard, line, &nodes) : SRUN_REMARK;
    if (!words->passes_on) {
        take_early_line(words, news, line);
    } else if (news == SRUN_NODE_FAILED) {
        for (size_t i = 0; i < nodes.count; i++)
            words->handlers->node_failed(words->owner, nodes.items[i]);
    } else if (speaks_for_all && news == SRUN_CANCELLED) {
        words->handlers->cancelled(words->owner, line);
    } else if (speaks_for_all && srun_news_is_error(news)) {
        pass_on_error(words, line);
    }
    if (news == SRUN_CANCELLED || (news == SRUN_TASK_FAILED && !words->srun.is_cancelled))
        hear_now(words);
    strings_free(&nodes);
}

void last_words_take_trouble(struct last_words *words, const char *trouble)
{
    if (last_words_trouble(words))
        return;
    fail(&words->trouble, "%s", trouble);
    ev_timer_again(words->loop, &words->wait);
    hear_now(words);
}

void last_words_await(struct last_words *words)
{
    if (!words->is_srun || words->srun.has_told_why || last_words_trouble(words))
        hear_now(words);
    else if (!ev_is_active(&words->wait))
        ev_timer_again(words->loop, &words->wait);
}

void last_words_start_passing_on(struct last_words *words)
{
    words->passes_on = true;
    for (size_t i = 0; i < words->early_errors.count; i++)
        words->handlers->complained(words->owner, words->early_errors.items[i]);
}

const struct srun_words *last_words_of_srun(const struct last_words *words)
{
    return &words->srun;
}

const char *last_words_trouble(const struct last_words *words)
{
    return *words->trouble.text ? words->trouble.text : NULL;
}

const char *last_words_quote(struct last_words *words)
{
    return buffer_text(&words->quote);
}
