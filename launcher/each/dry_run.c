/* The hub's own scheduler is given the first lines, until the job is full. */
#include "launcher/each/dry_run.h"

#include "common/memory.h"
#include "common/number.h"
#include "launcher/each/line_sizes.h"
#include "launcher/hub/sched/queue.h"
#include "launcher/records/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lines with --overlap never fill a job, and a huge one is not worth the wait. */
enum { MAX_LINES_PLACED = 20000, MAX_LINES_LEFT_WAITING = 64 };

struct trial {
    struct ticket ticket; /* first, so that a decision leads to it */
    SLIST_ENTRY(trial) link;
    struct line *line;
    struct plan *plan;
};

struct line_kind {
    struct line_size size;
    uint64_t first_line, lines;
};

struct dry_run {
    const struct options *options;
    struct ledger *ledger;
    struct queue *queue;
    SLIST_HEAD(, trial) trials;
    uint64_t lines, skipped, placed, waiting;
    bool has_passed_barrier;
    struct shell_cache shell;
    struct line_sizes *sizes;
    struct buffer kinds; /* of struct line_kind */
};

/* Takes the line. */
static void try_to_place(struct dry_run *run, struct line *line)
{
    const unsigned most = run->options->each.max_running;
    if (run->has_passed_barrier || run->waiting == MAX_LINES_LEFT_WAITING ||
        run->placed == MAX_LINES_PLACED || (most && run->placed == most)) {
        line_destroy(line);
        return;
    }
    struct trial *trial = xcalloc(1, sizeof *trial);
    trial->line = line;
    trial->ticket.part_count = 1;
    trial->ticket.parts = &line->shared->options->parts[0].request;
    trial->ticket.yields = trial->ticket.claim.is_line = true;
    trial->ticket.claim.gpu_sharers = line->shared->submission.policy.gpu_sharers;
    SLIST_INSERT_HEAD(&run->trials, trial, link);
    queue_add(run->queue, &trial->ticket);
    for (struct decision decision; queue_decide(run->queue, &decision);) {
        run->waiting += decision.status == PLAN_MUST_WAIT;
        run->placed += decision.status == PLAN_PLACED;
        ((struct trial *)decision.ticket)->plan = decision.plan;
    }
}

static void forget_trials(struct dry_run *run)
{
    for (struct trial *trial; (trial = SLIST_FIRST(&run->trials));) {
        SLIST_REMOVE_HEAD(&run->trials, link);
        queue_remove(run->queue, &trial->ticket);
        if (trial->plan)
            ledger_release(run->ledger, &trial->ticket.claim);
        plan_destroy(trial->plan);
        line_destroy(trial->line);
        free(trial);
    }
}

static bool count_kind(struct dry_run *run, const struct line *line, struct error *error)
{
    const struct line_size *size = line_sizes_get(run->sizes, line->shared, error);
    if (!size)
        return false;
    struct line_kind *kinds = (struct line_kind *)run->kinds.data;
    for (size_t i = 0; i < run->kinds.length / sizeof *kinds; i++) {
        if (memcmp(&kinds[i].size, size, sizeof *size) == 0) {
            kinds[i].lines++;
            return true;
        }
    }
    buffer_append(&run->kinds, &(struct line_kind){*size, line->number, 1}, sizeof *kinds);
    return true;
}

static void print_kind(const struct line_kind *kind)
{
    const struct line_size *size = &kind->size;
    printf("%" PRIu64 " line%s like line %" PRIu64 ": %zu task%s on %zu node%s, with %zu CPU%s",
           kind->lines, plural(kind->lines), kind->first_line, size->tasks, plural(size->tasks),
           size->nodes, plural(size->nodes), size->cpus, plural(size->cpus));
    if (size->gpus > 0)
        printf(" and %zu GPU%s", size->gpus, plural(size->gpus));
    if (size->gpu_sharers > 1)
        printf(" that up to %zu lines share", size->gpu_sharers);
    putchar('\n');
}

static void print_kind_as_json(const struct line_kind *kind, bool is_first)
{
    const struct line_size *size = &kind->size;
    printf("%s\n  {\"line\": %" PRIu64 ", \"lines\": %" PRIu64 ", \"tasks\": %zu, \"nodes\": %zu, "
           "\"cpus\": %zu, \"gpus\": %zu, \"lines_on_a_gpu\": %zu}",
           is_first ? "" : ",", kind->first_line, kind->lines, size->tasks, size->nodes, size->cpus,
           size->gpus, MAX(size->gpu_sharers, 1));
}

static void print_as_text(const struct line *line, const struct strings *argv)
{
    struct buffer text = {0};
    for (size_t i = 0; line->program->count > 0 && i < argv->count; i++) {
        buffer_printf(&text, "%s", i > 0 ? " " : "");
        shell_append_quoted(&text, argv->items[i]);
    }
    if (line->program->count == 0)
        buffer_printf(&text, "%s", line->text);
    make_printable(buffer_text(&text));
    printf("%6" PRIu64 "  %s\n", line->number, text.data);
    buffer_free(&text);
}

static void print_as_json(const struct dry_run *run, const struct line *line,
                          const struct strings *argv)
{
    json_t *json = json_pack("{s:I, s:o, s:o}", "line", (json_int_t)line->number, "options",
                             json_from_bytes(line->shared->text), "command", json_from_words(argv));
    fputs(run->lines > 0 ? ",\n  " : "\n  ", stdout);
    json_dumpf(json, stdout, 0);
    json_decref(json);
}

static void take_line(struct dry_run *run, struct line *line)
{
    struct strings argv = {0};
    line_argv(line, &run->shell, &argv);
    if (run->options->format == FORMAT_JSON)
        print_as_json(run, line, &argv);
    else
        print_as_text(line, &argv);
    strings_free(&argv);
    run->lines++;
    try_to_place(run, line);
}

static void print_totals(const struct dry_run *run)
{
    const struct line_kind *kinds = (const struct line_kind *)run->kinds.data;
    const size_t count = run->kinds.length / sizeof *kinds;
    if (run->options->format == FORMAT_JSON) {
        printf("],\n \"kinds\": [");
        for (size_t i = 0; i < count; i++)
            print_kind_as_json(&kinds[i], i == 0);
        printf("],\n \"skipped\": %" PRIu64 ", \"at_once\": %" PRIu64 "}\n", run->skipped,
               run->placed);
        return;
    }
    for (size_t i = 0; i < count; i++)
        print_kind(&kinds[i]);
    printf("%" PRIu64 " line%s to run, %s%" PRIu64 " at once", run->lines, plural(run->lines),
           run->placed == MAX_LINES_PLACED ? "at least " : "", run->placed);
    if (run->has_passed_barrier)
        printf(" before the first wait");
    if (run->skipped > 0)
        printf("; the log has %" PRIu64 " more as ok", run->skipped);
    putchar('\n');
}

static bool read_all(struct dry_run *run, struct reader *reader, struct error *error)
{
    enum reading reading;
    struct line *line;
    while ((reading = reader_next(reader, &line, error)) != READ_END && !ferror(stdout)) {
        if (reading == READ_LINE && !count_kind(run, line, error))
            reading = READ_BAD_LINE;
        run->skipped += reading == READ_SKIPPED_LINE;
        run->has_passed_barrier |= reading == READ_BARRIER && run->lines > 0;
        if (reading == READ_BARRIER && run->options->format != FORMAT_JSON)
            printf("%6" PRIu64 "  wait\n", source_line_number(reader_source(reader)));
        else if (reading == READ_LINE)
            take_line(run, line);
        else if (reading == READ_FAILURE)
            return false;
        else if (reading == READ_BAD_LINE)
            break;
    }
    if (reading == READ_BAD_LINE)
        fail_usage(error, "%s:%" PRIu64 ": %s", source_name(reader_source(reader)), line->number,
                   error->text);
    line_destroy(line);
    return reading != READ_BAD_LINE;
}

bool list_print_plan(const struct options *options, struct reader *reader,
                     const struct allocation *allocation, struct error *error)
{
    struct dry_run run = {.options = options,
                          .ledger = ledger_create(allocation),
                          .sizes = line_sizes_create(allocation)};
    run.queue = queue_create(allocation, run.ledger);
    if (options->format == FORMAT_JSON)
        printf("{\"lines\": [");
    const bool is_good = read_all(&run, reader, error);
    if (is_good)
        print_totals(&run);
    forget_trials(&run);
    queue_destroy(run.queue);
    ledger_destroy(run.ledger);
    shell_cache_free(&run.shell);
    line_sizes_destroy(run.sizes);
    buffer_free(&run.kinds);
    return is_good;
}
