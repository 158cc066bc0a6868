#include "jit/gpu/select/race.h"

#include "registry/base/clock.h"

/* The CPU is timed by this thread's CPU time. The program's threads may occupy every core, and
 * waiting for one must not count against the CPU. */
double xd_race_clock(bool on_cpu) {
    return on_cpu ? xd_read_clock(CLOCK_THREAD_CPUTIME_ID) : xd_now();
}

bool xd_is_long_run(double nanoseconds) {
    return nanoseconds >= 2e7;
}
