#include "lib/cpu/threads.h"

#ifdef _OPENMP

#include "registry/base/headroom.h"
#include "registry/base/settings.h"
#include "registry/worker.h"

#include <fenv.h>
#include <omp.h>
#include <pthread.h>

/* Several times what it takes to wake a thread and move its operands between caches. */
static const double cost_per_thread = 1 << 15;

/* OpenMP ends the process if it cannot start a thread, so a team grows only if its stacks fit. */
static bool has_room_for(int threads) {
    static _Thread_local int team = 1;
    pthread_attr_t attributes;
    size_t stack = 0;
    if (threads <= team)
        return true;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_destroy(&attributes);
    if (!xd_has_headroom(stack * (size_t)threads))
        return false;
    team = threads;
    return true;
}

int xd_threads_for(double cost) {
    /* The child of a fork has inherited a pool whose threads are gone. */
    if (cost < 2 * cost_per_thread || omp_in_parallel() || xd_forked())
        return 1;
    const int most = xd_settings()->threads ? xd_settings()->threads : omp_get_max_threads();
    int threads = 1; /* by comparisons, as a conversion would raise FE_INEXACT */
    while (threads < most && cost >= (threads + 1) * cost_per_thread)
        threads++;
    return has_room_for(threads) ? threads : 1;
}

void xd_run_tasks(xd_task_fn *task, const void *job, int ntasks) {
    if (ntasks == 1) {
        task(job, 0, 1);
        return;
    }
    fenv_t callers;
    fegetenv(&callers);
    int raised = 0;
#pragma omp parallel for num_threads(ntasks) schedule(static, 1) reduction(| : raised)
    for (int tid = 0; tid < ntasks; tid++) {
        fenv_t own;
        fegetenv(&own);
        fesetenv(&callers);
        task(job, tid, ntasks);
        raised |= fetestexcept(FE_ALL_EXCEPT);
        fesetenv(&own);
    }
    feraiseexcept(raised & ~fetestexcept(FE_ALL_EXCEPT));
}

#else

int xd_threads_for(double cost) {
    (void)cost;
    return 1;
}

void xd_run_tasks(xd_task_fn *task, const void *job, int ntasks) {
    for (int tid = 0; tid < ntasks; tid++)
        task(job, tid, ntasks);
}

#endif
