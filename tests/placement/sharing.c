/* Steps side by side: each story starts steps one after another, and none of them ends. */
#include "tests/placement/model.h"

#include "common/memory.h"
#include "tests/tap.h"

#include <string.h>

struct story {
    const char *claim;
    struct {
        const char *line;
        const char *outcome; /* a plan, or how the reason to wait or the refusal begins */
    } steps[6];
};

#define JOB "$nodes=2 $ntasks=8 $ntasks-per-node=4 $gpus=4 $mem=1000 "
#define GPU_STEP JOB "--ntasks=1 --cpus-per-task=1 --gpus-per-task=1"
#define HALF_STEP JOB "--ntasks=1 --cpus-per-task=4"

/* Two nodes of four cores with two threads. GPU 1 is near cores 0-1, and GPU 0 near cores 2-3. */
static const struct story stories[] = {
    {"small steps each get a GPU and a core next to it",
     {{GPU_STEP, "n1:2,6/0"},
      {GPU_STEP, "n1:0,4/1"},
      {GPU_STEP, "n2:2,6/0"},
      {GPU_STEP, "n2:0,4/1"},
      {GPU_STEP, "waiting for 1 GPU on n1"}}},
    {"the job's GPUs and memory keep no narrowed step waiting",
     {{HALF_STEP, "n1:0-1,4-5/0,1"},
      {HALF_STEP, "n1:2-3,6-7/0,1"},
      {HALF_STEP, "n2:0-1,4-5/0,1"},
      {HALF_STEP, "n2:2-3,6-7/0,1"},
      {HALF_STEP, "waiting for 2 cores (4 threads) on n1"}}},
    {"a step without a size holds its nodes",
     {{"--ntasks=1 --gres=none", "n1:0-7"},
      {"--ntasks=1 --gres=none", "n2:0-7"},
      {"--ntasks=1 --exact", "waiting for 1 core (2 threads)"}}},
    {"and waits for all of them, with advice",
     {{"--ntasks=1 --exact --gres=none", "n1:0,4"},
      {"", "waiting for all 4 cores (8 threads) of n1, where other steps leave 3 cores"},
      {"--ntasks=2", "waiting for all"}}},
    {"--overlap claims nothing and ignores what is busy",
     {{"--overlap --gres=none", "n1:0-7 n2:0-7"},
      {"--gres=none", "n1:0-7 n2:0-7"},
      {"--overlap --ntasks=1 --gpus=1", "n1:0-7/0"}}},
    {"memory that is asked for is counted, except 0",
     {{"--nodelist=n1 --exact --gres=none --mem=600", "n1:0,4"},
      {"--nodelist=n1 --nodes=1 --exact --gres=none --mem=600", "waiting for 600 MiB on n1"},
      {"--nodelist=n1 --exact --gres=none --mem=0", "n1:1,5"},
      {"--ntasks=1 --exact --gres=none --mem-per-cpu=600", "n2:0,4"}}},
    {"a narrowed step takes fewer nodes rather than wait, unless -N forbids",
     {{"--ntasks=1 --gres=none", "n1:0-7"},
      {"--nodes=2 --ntasks=2 --exact", "waiting for"},
      {"$nodes=2 --ntasks=2 --exact --gres=none", "n2:0,4 n2:1,5"}}},
    {"what is free changes neither counts nor sizes",
     {{"--ntasks=1 --cpus-per-task=2 --gres=none", "n1:0,4"},
      {"--cpus-per-task=2", "waiting for"},
      {"$ntasks=2 $cpus-per-task=8", "waiting for"},
      {"--nodes=1 --nodelist=n1 --ntasks=4 --exact", "waiting for"}}},
    {"a map goes where its very GPUs or CPUs are free",
     {{"--ntasks=1 --exact --gpu-bind=map_gpu:1", "n1:0,4/1"},
      {"--ntasks=1 --exact --gpu-bind=map_gpu:1", "n2:0,4/1"},
      {"--ntasks=1 --exact --gres=none --cpu-bind=map_cpu:4", "waiting for CPUs 0,4 on n1"}}},
    {"a step stays off the nodes to avoid, and waits for others",
     {{"avoid=n1 --ntasks=1 --gres=none", "n2:0-7"},
      {"avoid=n1 --ntasks=1 --exact", "waiting for 1 core (2 threads) on n2"},
      {"avoid=n[2-9] --ntasks=1 --exact --gres=none", "n1:0,4"}}},
    {"unless it needs them or names them, and it never shrinks for them",
     {{"avoid=n[1-2] --ntasks=1 --exact --gres=none", "n1:0,4"},
      {"avoid=n1 --nodelist=n1 --exact --gres=none", "n1:1,5"},
      {"avoid=n1 --exact --gres=none", "n1:2,6 n2:0,4"}}},
    {"the lines of a list keep to its pool of nodes, and need none in particular",
     {{"--pool=n2 --ntasks=1 --gres=none", "n2:0-7"},
      {"--pool=n2 --ntasks=1 --exact", "waiting for 1 core (2 threads) on n2"},
      {"--pool=n[1-2] --ntasks=1 --exact --gres=none", "n1:0,4"},
      {"--pool=n1,n3 --ntasks=1", "--pool=n1,n3: the job has no node n3"},
      {"--pool=n1 --nodes=2", "--nodes=2 needs 2 nodes, but the job has 2 (n[1-2]), of which 1 can "
                              "be used after --pool=n1"}}},
    {"another launcher's daemons get whole nodes, whatever the job's sizes, and claim nothing",
     {{HALF_STEP, "n1:0-1,4-5/0,1"},
      {JOB "$cpus-per-task=1 $gpus-per-task=1 $cpu-bind=cores --external-launcher",
       "n1:0-7/0,1 n2:0-7/0,1"},
      {JOB "--external-launcher --nodelist=n2 --nodes=1 --ntasks=1 --cpus-per-task=1",
       "n2:0-7/0,1"},
      {HALF_STEP, "n1:2-3,6-7/0,1"}}},
    {"what could never fit is refused, not kept waiting",
     {{"--gres=none", "n1:0-7 n2:0-7"}, {"--ntasks=17", "no room for 17 tasks"}}},
    {"several programs start together or not at all",
     {{"--ntasks=1 --gres=none", "n1:0-7"},
      {"--ntasks=1 --cores-per-task=3 : --ntasks=2", "waiting for"},
      {"--ntasks=1 --cores-per-task=3 --gres=none : --ntasks=1 --gres=none --exact",
       "n2:0-2,4-6 n2:3,7"}}},
};

static bool happens(const struct allocation *job, struct model_steps *running, const char *line,
                    const char *outcome)
{
    struct plan *plan;
    struct error error;
    const enum plan_status status =
        model_plan(job, model_steps_leave(running), line, &plan, &error);
    char *got = plan ? model_describe(plan, job) : xstrdup(error.text);
    bool as_told;
    if (plan)
        as_told = model_steps_start(running, plan) && strcmp(got, outcome) == 0;
    else
        as_told = starts_with(got, outcome) &&
                  (status == PLAN_MUST_WAIT) == starts_with(outcome, "waiting");
    if (!as_told)
        tap_note("%s gives '%s', not '%s'", line, got, outcome);
    free(got);
    return as_told;
}

int main(void)
{
    struct allocation *job = model_job((struct shape){1, 2, 1, 2, 2, 1}, 2);
    for (const struct story *story = stories; story < stories + LENGTH_OF(stories); story++) {
        struct model_steps running;
        model_steps_init(&running, job);
        bool holds = true;
        for (size_t i = 0; holds && story->steps[i].line; i++)
            holds = happens(job, &running, story->steps[i].line, story->steps[i].outcome);
        tap_ok(holds, "%s", story->claim);
        model_steps_free(&running);
    }
    allocation_destroy(job);
    return tap_done();
}
