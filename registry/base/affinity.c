#include "registry/base/affinity.h"

#include "registry/base/openmp.h"

#include <unistd.h>

static xd_cpu_set_t start;
static int start_count = 1;

/* Early, since with libxd.a a constructor of the program may multiply. */
__attribute__((constructor(101))) static void read_start_mask(void) {
    if (sched_getaffinity(getpid(), sizeof start, start.mask) == 0)
        start_count = CPU_COUNT_S(sizeof start, start.mask);
}

int xd_cpus_at_start(void) {
    return start_count;
}

void xd_move_to_job_cpus(pthread_t thread) {
    xd_cpu_set_t places, inherited;
    const xd_cpu_set_t *job = xd_openmp_places(&places) ? &places : &start;
    /* A sandbox may forbid the second call, so it is made only where it changes something. */
    if (sched_getaffinity(0, sizeof inherited, inherited.mask) == 0 &&
        !CPU_EQUAL_S(sizeof inherited, inherited.mask, job->mask))
        pthread_setaffinity_np(thread, sizeof *job, job->mask);
}
