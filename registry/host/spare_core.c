#include "registry/host/spare_core.h"

#include "registry/base/arith.h"
#include "registry/base/clock.h"
#include "registry/base/settings.h"
#include "registry/host/affinity.h"
#include "registry/host/openmp.h"
#include "registry/host/thread_count.h"

#include <stdatomic.h>

/* Several of the scheduler's ticks, at which the time of other running threads is brought up to
 * date. */
enum { WINDOW_NS = 20000000 };

static atomic_int own_cores = 1;

/* Ranks that are bound to CPUs of their own are taken to share them too. That only delays builds.
 */
void xd_count_own_cores(void) {
    const xd_settings_t *settings = xd_settings();
    xd_find_openmp_places();
    const int quota = xd_quota_cpus(), cpus = xd_job_cpu_count();
    const int ranks = settings->local_ranks ? settings->local_ranks : settings->rank < 0 ? 1 : cpus;
    own_cores = (int)xd_max(1, (quota ? xd_min(quota, cpus) : cpus) / ranks);
}

bool xd_may_have_spare_core(void) {
    return own_cores > 1;
}

bool xd_has_spare_core(bool first) {
    static double since, used_before;
    static bool spare = true;
    if (!xd_may_have_spare_core())
        return false;
    const double now = xd_now();
    if (!first && now - since < WINDOW_NS)
        return spare;
    const double used =
        xd_read_clock(CLOCK_PROCESS_CPUTIME_ID) - xd_read_clock(CLOCK_THREAD_CPUTIME_ID);
    /* A core is spare if the other threads have left more than three quarters of one unused. Half
     * would not do: on a full machine, they lose that much to the worker. */
    if (!first)
        spare = used - used_before < (own_cores - 0.75) * (now - since);
    since = now;
    used_before = used;
    return spare;
}
