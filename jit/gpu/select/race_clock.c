#include "jit/gpu/select/race.h"

#include "registry/base/clock.h"

/* The program's own threads may have every core, which must not count against the CPU. */
double xd_race_clock(bool on_cpu) {
    return on_cpu ? xd_read_clock(CLOCK_THREAD_CPUTIME_ID) : xd_now();
}
