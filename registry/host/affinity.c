#include "registry/host/affinity.h"

#include <stdatomic.h>
#include <unistd.h>

static xd_cpu_set_t start;
static _Atomic(const xd_cpu_set_t *) job = &start;
static atomic_int job_count = 1;

/* Early, since with libxd.a a constructor of the program may multiply. */
__attribute__((constructor(101))) static void read_start_mask(void) {
    if (sched_getaffinity(getpid(), sizeof start, start.mask) == 0)
        job_count = CPU_COUNT_S(sizeof start, start.mask);
}

int xd_job_cpu_count(void) {
    return job_count;
}

bool xd_job_has_places(void) {
    return job != &start;
}

void xd_set_job_places(const xd_cpu_set_t *places) {
    job_count = CPU_COUNT_S(sizeof *places, places->mask);
    job = places;
}

void xd_move_to_job_cpus(pthread_t thread) {
    const xd_cpu_set_t *cpus = job;
    xd_cpu_set_t inherited;
    /* A sandbox may forbid pthread_setaffinity_np, so it is called only where it changes
     * something. */
    if (sched_getaffinity(0, sizeof inherited, inherited.mask) == 0 &&
        !CPU_EQUAL_S(sizeof inherited, inherited.mask, cpus->mask))
        pthread_setaffinity_np(thread, sizeof *cpus, cpus->mask);
}
