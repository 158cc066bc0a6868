/* Decides how many threads a piece of work gets, and runs it on them. A cost is an estimate of the
 * nanoseconds that the work takes on one core, as xd_product_cost gives it. Any thread may call
 * these functions, and they cannot fail: without helpers, the caller does all the work. */
#ifndef XD_LIB_THREADS_THREADS_H
#define XD_LIB_THREADS_THREADS_H

#include "lib/threads/pool.h"

#include <stdint.h>

/* The least cost for each thread, if its helper is polling: several times what it takes to hand
 * over a task and to move its operands between caches. */
enum { XD_LEAST_SHARE = 6000 };

/* Whether work can ever get a second thread. */
static inline bool xd_may_share(double cost) {
    return XD_THREADS && cost >= 2 * XD_LEAST_SHARE;
}

/* The most threads that xd_run_tasks would give to this work, if this thread called it now. */
int xd_threads_for(double cost);

/* Cuts `job` into at most `most_tasks` tasks, and runs each once, as xd_pool_run does. If the job
 * got several threads, a nested call from one of its tasks stays on that task's thread. */
void xd_run_tasks(xd_task_fn *task, const void *job, double cost, int64_t most_tasks);

#endif
