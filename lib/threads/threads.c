#include "lib/threads/threads.h"

#include "registry/base/arith.h"
#include "registry/base/clock.h"
#include "registry/host/thread.h"
#include "registry/host/thread_count.h"

#include <stdatomic.h>

enum {
    WAKING_SHARE = 32000, /* the least cost for each thread, if its helper has to be woken */
    CROWDED_NS = 2000000, /* how long short calls get no helpers after two calls overlap */
};

/* The application threads that are in run_counted. Each occupies a core, with or without
 * helpers. */
static atomic_int callers;
static _Atomic int64_t crowded_until;

static _Thread_local bool in_counted_call;
static _Thread_local int64_t latest_end; /* of this thread's calls of run_counted */

/* The most threads, from 1 to `most`, that each get at least `share` of `cost`. It only compares,
 * since a division or a conversion would raise FE_INEXACT in the caller's flags. */
static int threads_that_pay(double cost, int share, int64_t most) {
    int threads = 1;
    while (threads < most && cost >= (threads + 1) * share)
        threads++;
    return threads;
}

int xd_threads_for(double cost) {
    return xd_may_share(cost) && !in_counted_call
               ? threads_that_pay(cost, XD_LEAST_SHARE, xd_thread_count().count)
               : 1;
}

/* Runs the job on the cores that other calls leave free, and counts this thread among `callers`
 * meanwhile. Waking a helper does not pay for one short call. It does if the calls follow each
 * other so closely that the helper will still be polling at the next. */
static void run_counted(xd_task_fn *task, const void *job, double cost, int64_t most_tasks,
                        int64_t now) {
    const int others = callers++;
    if (others > 0 && now >= crowded_until)
        crowded_until = now + CROWDED_NS;
    in_counted_call = true;
    const int count = xd_thread_count().count;
    const int threads = threads_that_pay(
        cost, XD_LEAST_SHARE, xd_min(most_tasks, count - others - xd_pool_busy_helpers()));
    const int woken =
        now - latest_end < XD_POLL_NS ? threads : threads_that_pay(cost, WAKING_SHARE, threads);
    xd_pool_run(task, job, (xd_pool_request_t){threads - 1, count - 1, woken - 1});
    in_counted_call = false;
    latest_end = xd_now_ns();
    callers--;
}

void xd_run_tasks(xd_task_fn *task, const void *job, double cost, int64_t most_tasks) {
    if (most_tasks < 2 || !xd_may_share(cost) || xd_thread_count_is_one() || in_counted_call ||
        xd_on_own_thread()) {
        task(job, 0, 1);
        return;
    }
    /* Where many threads make short calls, counting each would cost more than helpers gain. */
    const int64_t now = xd_now_ns();
    if (cost < 2 * WAKING_SHARE && now < crowded_until)
        task(job, 0, 1);
    else
        run_counted(task, job, cost, most_tasks, now);
}

static void in_child(void) {
    callers = in_counted_call;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, in_child);
}
