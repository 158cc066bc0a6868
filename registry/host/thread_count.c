#include "registry/host/thread_count.h"

#include "registry/base/settings.h"
#include "registry/base/signals.h"
#include "registry/host/affinity.h"
#include "registry/host/cgroup.h"
#include "registry/host/openmp.h"

#include <errno.h>

static atomic_int override;
static _Thread_local bool in_drop_in;
static int quota;

void xd_override_thread_count(int count) {
    override = count;
}

bool xd_set_in_drop_in(bool inside) {
    const bool before = in_drop_in;
    in_drop_in = inside;
    return before;
}

static void read_quota(void) {
    const int callers_errno = errno;
    quota = xd_cgroup_cpus("/proc/self");
    errno = callers_errno;
}

int xd_quota_cpus(void) {
    static xd_once_t once;
    xd_once(&once, read_quota);
    return quota;
}

/* The count that the user has chosen outright; 0 if there is none. */
static xd_thread_count_t chosen_count(void) {
    const int set = override;
    if (!XD_THREADS)
        return (xd_thread_count_t){1, "the build option -Dopenmp=disabled"};
    return set ? (xd_thread_count_t){set, "xd_set_num_threads"}
               : (xd_thread_count_t){xd_settings()->threads, "XD_NUM_THREADS"};
}

/* A limit of 0 is none. Of equal limits, the first is named. */
static void lower(xd_thread_count_t *least, int limit, const char *source) {
    if (limit > 0 && limit < least->count)
        *least = (xd_thread_count_t){limit, source};
}

static xd_thread_count_t least_limit(xd_openmp_t openmp) {
    const xd_settings_t *settings = xd_settings();
    xd_thread_count_t least = {XD_MAX_THREADS, "the most that xd allows"};
    lower(&least, xd_job_cpu_count(),
          xd_job_has_places() ? "OpenMP's places" : "the affinity mask");
    lower(&least, xd_quota_cpus(), "the cgroup's quota");
    /* A runtime has read the variable, and the host may have raised the number since. */
    if (openmp.max_threads && openmp.max_threads != settings->omp_threads)
        lower(&least, openmp.max_threads, "omp_set_num_threads");
    else
        lower(&least, settings->omp_threads, "OMP_NUM_THREADS");
    lower(&least, settings->omp_thread_limit, "OMP_THREAD_LIMIT");
    if (in_drop_in)
        lower(&least, settings->blas_threads, "the variable of another BLAS");
    return least;
}

xd_thread_count_t xd_thread_count(void) {
    const xd_thread_count_t chosen = chosen_count();
    if (chosen.count == 1)
        return chosen;
    const xd_openmp_t openmp = xd_ask_openmp();
    if (openmp.in_parallel)
        return (xd_thread_count_t){1, "an OpenMP parallel region"};
    return chosen.count ? chosen : least_limit(openmp);
}

bool xd_thread_count_is_one(void) {
    return chosen_count().count == 1 || xd_in_linked_openmp_region();
}
