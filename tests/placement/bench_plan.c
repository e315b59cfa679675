/* What the hub pays to plan one small step, on nodes of 128 cores and 8 GPUs. */
#include "tests/placement/model.h"

#include "common/memory.h"

#include <stdio.h>
#include <time.h>

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void measure(size_t node_count, const char *line, size_t running)
{
    enum { REPEATS = 2000 };
    struct allocation *job = model_job((struct shape){2, 4, 4, 4, 2, 1}, node_count);
    struct model_steps steps;
    model_steps_init(&steps, job);
    struct error error;
    struct request *request = must(model_request(line, &error));
    const struct placement_input input = {1, &request, job, model_steps_leave(&steps),
                                          .explain = false};
    struct plan *plan;
    for (size_t i = 0; i < running && plan_create(&input, &plan, &error) == PLAN_PLACED; i++)
        model_steps_start(&steps, plan);
    const double start = seconds();
    enum plan_status status;
    for (size_t i = 0; i < REPEATS; i++)
        if ((status = plan_create(&input, &plan, &error)) == PLAN_PLACED)
            plan_destroy(plan);
    printf("%6zu %8zu %7s %8.1f  %s\n", node_count, running,
           status == PLAN_PLACED ? "placed" : "waits", (seconds() - start) * 1e6 / REPEATS, line);
    request_destroy(request);
    model_steps_free(&steps);
    allocation_destroy(job);
}

int main(void)
{
    static const char small[] = "--ntasks=1 --cpus-per-task=1";
    static const char with_gpu[] = "--ntasks=1 --cpus-per-task=1 --gpus-per-task=1";
    printf("%6s %8s %7s %8s  %s\n", "NODES", "RUNNING", "VERDICT", "MICROSEC", "STEP");
    measure(4, small, 0);
    measure(4, small, 200);
    measure(4, with_gpu, 12);
    measure(4, with_gpu, 32);
    measure(10000, small, 200);
    return 0;
}
