#include "launcher/hub/job_clock.h"

#include "common/process.h"

double job_clock_now(const struct job_clock *clock)
{
    const double now = clock->is_suspended ? clock->suspended_at : monotonic_seconds();
    return now - clock->seconds_suspended;
}

bool job_clock_set_suspended(struct job_clock *clock, bool suspended)
{
    if (clock->is_suspended == suspended)
        return false;
    clock->is_suspended = suspended;
    if (suspended)
        clock->suspended_at = monotonic_seconds();
    else
        clock->seconds_suspended += monotonic_seconds() - clock->suspended_at;
    return true;
}
