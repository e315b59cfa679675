/* When ranks count as crowded, and the notes on what a step wastes, as tables. */
#include "launcher/hub/waste_notes.h"
#include "pmix_server/step/plugins/usage/crowding.h"
#include "tests/placement/model.h"
#include "tests/tap.h"

#include <stdlib.h>

/* Eight cores, and two or four GPUs or none. */
static const struct shape CPU_NODE = {1, 2, 1, 4, 1, 0}, GPU_NODE = {1, 2, 1, 4, 1, 2};

static struct plan *plan_of(const struct allocation *job, const char *line)
{
    struct plan *plan;
    struct error error;
    if (model_plan(job, NULL, line, &plan, &error) == PLAN_PLACED)
        return plan;
    tap_note("%s: %s", line, error.text);
    exit(1);
}

/* From `from` to `until` seconds, so many threads of rank 0 and of each other rank want to run. At
 * other times one does. Each gets `share` of the time that it wants. */
static const struct crowding_case {
    const char *claim, *line;
    double threads, others, share;
    uint32_t usable_cpus;
    unsigned from, until, seconds;
    bool has_ended;
    const char *note;
} crowding_cases[] = {
#define FOUR_ON(cpus) "--ntasks=4 --cpus-per-task=" #cpus
#define UNBOUND "--ntasks=4 --cpu-bind=none"
    {"many threads on one CPU", FOUR_ON(1), 16, 16, 0.06, 1, 0, 60, 60, false,
     "ranks 0-3 each run 16 threads on 1 CPU; give them -c16, or set OMP_NUM_THREADS=1"},
    {"only in one rank", FOUR_ON(2), 4, 2, 0.5, 2, 0, 60, 60, false,
     "rank 0 runs 4 threads on 2 CPUs; give it -c4, or set OMP_NUM_THREADS=2"},
    {"in different numbers", FOUR_ON(1), 4, 2, 0.3, 1, 0, 60, 60, false,
     "ranks 0-3 each run up to 4 threads on 1 CPU; give them -c4, or set OMP_NUM_THREADS=1"},
    {"a thread for each CPU", FOUR_ON(2), 2, 2, 1, 2, 0, 60, 60, true, NULL},
    {"also where other work slows them", FOUR_ON(2), 2, 2, 0.1, 2, 0, 60, 60, true, NULL},
    {"or with a helper beside them", FOUR_ON(2), 3, 3, 0.66, 2, 0, 60, 60, true, NULL},
    {"more ranks than CPUs were asked for", "--ntasks=32 --overcommit", 1, 1, 0.25, 1, 0, 60, 60,
     true, NULL},
    {"a burst at the start", FOUR_ON(1), 16, 16, 0.06, 1, 0, 10, 60, true, NULL},
    {"half a minute is too soon", FOUR_ON(1), 2, 1, 0.5, 1, 0, 30, 30, false, NULL},
    {"unless the step ends", FOUR_ON(1), 2, 1, 0.5, 1, 0, 10, 10, true,
     "rank 0 runs 2 threads on 1 CPU; give it -c2, or set OMP_NUM_THREADS=1"},
    {"a phase that begins late", FOUR_ON(1), 2, 1, 0.5, 1, 600, 660, 900, false,
     "rank 0 runs 2 threads on 1 CPU; give it -c2, or set OMP_NUM_THREADS=1"},
    {"unbound ranks that each fill the node", UNBOUND, 8, 8, 0.25, 8, 0, 60, 60, false,
     "ranks 0-3 each run 8 threads on 2 CPUs; give them -c8, or set OMP_NUM_THREADS=2"},
    {"one that uses what the others leave", UNBOUND, 8, 0, 0.5, 8, 0, 60, 60, true, NULL},
    {"a mask that the program has narrowed", FOUR_ON(2), 2, 1, 0.5, 1, 0, 60, 60, false,
     "rank 0 runs 2 threads on 1 of its 2 CPUs, since the program has narrowed its own mask; look "
     "for taskset, OMP_PROC_BIND, OMP_PLACES or KMP_AFFINITY"},
};

static void feed_samples(struct crowding_watch *watch, const struct crowding_case *test,
                         size_t rank_count)
{
    struct process_entry process = {.cpu_seconds = 1};
    struct sample sample = {.rank_count = rank_count,
                            .ranks = xcalloc(rank_count, sizeof *sample.ranks)};
    for (unsigned second = 0; second < test->seconds; second++) {
        sample.time = second + 1;
        for (size_t i = 0; i < rank_count; i++) {
            struct rank_sample *rank = &sample.ranks[i];
            double threads = 1;
            if (test->from <= second && second < test->until)
                threads = i == 0 ? test->threads : test->others;
            rank->family = (struct family){.count = 1, .members = &process};
            rank->usable_cpus = test->usable_cpus;
            rank->run_seconds += threads * test->share;
            rank->wait_seconds += threads * (1 - test->share);
        }
        crowding_watch_take(watch, &sample);
    }
    free(sample.ranks);
}

static void check_note(char *note, const char *expected, const char *claim)
{
    tap_same_text(note, expected, "%s: %s", claim, expected ? "a note" : "no note");
    free(note);
}

static void test_crowding(const struct crowding_case *test)
{
    struct allocation *job = model_job(CPU_NODE, 1);
    struct plan *plan = plan_of(job, test->line);
    struct crowding_watch *watch = crowding_watch_create(&plan->layouts[0], 0);
    feed_samples(watch, test, plan->task_count);

    struct step_usage total = {0};
    for (uint32_t i = 0; i < plan->task_count; i++) {
        struct step_usage one = {0};
        if (crowding_watch_judge(watch, i, test->has_ended, &one.crowding))
            spans_add(&one.crowding.ranks, i, i);
        step_usage_add(&total, &one);
        step_usage_free(&one);
    }
    check_note(describe_crowding(&total.crowding), test->note, test->claim);
    step_usage_free(&total);
    crowding_watch_destroy(watch);
    plan_destroy(plan);
    allocation_destroy(job);
}

/* Of two nodes. Each has a letter for each GPU, idle, busy or unknown, or is NULL if it is done. */
static const struct idleness_case {
    const char *claim, *line;
    const char *gpus[2];
    double busy_cores;
    const char *note;
} idleness_cases[] = {
    {"all ranks on GPU 0",
     "--ntasks=8 --gpu-bind=none",
     {"biii", "biii"},
     4,
     "GPUs 1-3 of every node have been idle for 5 min, and only GPU 0 is used; try "
     "--gpus-per-task=1"},
    {"too few tasks",
     "--ntasks=2",
     {"bbii", "bbii"},
     1,
     "GPUs 2-3 of every node have been idle for 5 min; start a task for each GPU with "
     "--ntasks-per-gpu=1, or ask for fewer GPUs"},
    {"one idle rank",
     "--ntasks-per-gpu=1",
     {"bbbb", "bibb"},
     4,
     "GPU 1 of n2 has been idle for 5 min; pxrun --ranks shows the ranks that have no work for "
     "theirs"},
    {"different GPUs",
     "--ntasks-per-gpu=1",
     {"ibbb", "biib"},
     4,
     "3 GPUs of n[1-2] have been idle for 5 min; pxrun --ranks shows the ranks that have no work "
     "for theirs"},
    {"no GPU is used",
     "--ntasks=8",
     {"iiii", "iiii"},
     4,
     "GPUs 0-3 of every node have been idle for 5 min; check that the program was built for GPUs, "
     "or leave them to other steps with --gres=none"},
    {"busy GPUs and idle cores", "--ntasks=2", {"bbbb", "bbbb"}, 0.1, NULL},
    {"GPUs that cannot be read", "--ntasks=2", {"????", "????"}, 0.1, NULL},
    {"a serial program on whole nodes",
     "--ntasks=2",
     {"", ""},
     1,
     "the step has used 2.0 of its 16 cores for 5 min; start more tasks (-n) or threads "
     "(OMP_NUM_THREADS), or take fewer cores (-c)"},
    {"ranks that wait",
     "--ntasks=16",
     {"", ""},
     0.1,
     "the step has used 0.2 of its 16 cores for 5 min; its tasks mostly wait, and pxrun --ranks "
     "and --backtrace show for what"},
    {"half of the cores", "--ntasks=8", {"", ""}, 4, NULL},
    {"a node has finished", "--ntasks=2", {"", NULL}, 1, NULL},
};

static void test_idleness(const struct idleness_case *test)
{
    struct allocation *job = model_job(*test->gpus[0] ? GPU_NODE : CPU_NODE, 2);
    struct plan *plan = plan_of(job, test->line);
    struct step_usage total = {0};
    for (uint32_t node = 0; node < 2 && test->gpus[node]; node++) {
        struct step_usage one = {
            .idleness = {.node_count = 1,
                         .cores = 8,
                         .busy_millicores = (uint64_t)(1000 * test->busy_cores)}};
        for (uint32_t gpu = 0; test->gpus[node][gpu]; gpu++)
            if (test->gpus[node][gpu] != '?')
                idleness_add_gpu(&one.idleness, node, gpu, test->gpus[node][gpu] == 'i');
        step_usage_add(&total, &one);
        step_usage_free(&one);
    }
    char *note = describe_idle_gpus(&total.idleness, plan, job);
    check_note(note ? note : describe_idle_cores(&total.idleness, plan), test->note, test->claim);
    step_usage_free(&total);
    plan_destroy(plan);
    allocation_destroy(job);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(crowding_cases); i++)
        test_crowding(&crowding_cases[i]);
    for (size_t i = 0; i < LENGTH_OF(idleness_cases); i++)
        test_idleness(&idleness_cases[i]);
    return tap_done();
}
