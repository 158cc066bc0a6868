#include "lib/cpu/threads.h"

#ifdef _OPENMP

#include "registry/settings.h"
#include "registry/worker.h"

#include <fenv.h>
#include <omp.h>

/* Several times what it takes to wake a thread and move its operands between caches. */
static const double cost_per_thread = 1 << 15;

int xd_threads_for(double cost) {
    /* The child of a fork has inherited a pool whose threads are gone. */
    if (cost < 2 * cost_per_thread || omp_in_parallel() || xd_forked())
        return 1;
    const int most = xd_settings()->threads ? xd_settings()->threads : omp_get_max_threads();
    return cost < most * cost_per_thread ? (int)(cost / cost_per_thread) : most;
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
