/* The one set of helper threads that all calls of the process share.
 *
 * A helper starts when it is first needed. After a task it polls for XD_POLL_NS, and then sleeps.
 * It ends half a second after the last host thread that has used the pool, so that it keeps no
 * process alive. A forked child starts helpers of its own.
 *
 * The pool takes no lock: any number of threads may call at once, and so may a signal handler. */
#ifndef XD_LIB_THREADS_POOL_H
#define XD_LIB_THREADS_POOL_H

#include <stdbool.h>

/* About twice what it takes to wake a sleeping thread on a virtual machine. */
enum { XD_POLL_NS = 100000 };

/* Does part `tid` of `ntasks` of a job. The result must not depend on `ntasks`. */
typedef void xd_task_fn(const void *job, int tid, int ntasks);

typedef struct {
    int helpers;   /* the most that the job wants */
    int pool_size; /* only so many helpers may be used, or started */
    int wakes;     /* once the job has this many, it takes only helpers that are polling */
} xd_pool_request_t;

/* Cuts `job` into task 0 for the caller and one task for each helper that is free, and returns when
 * all are done. The caller also runs any task that its helper has not yet begun. Helpers use the
 * caller's floating-point environment, and the exceptions that they raise end up in the caller's
 * flags. It cannot fail: without helpers, the caller runs the job as one task. */
void xd_pool_run(xd_task_fn *task, const void *job, xd_pool_request_t request);

/* The number of helpers that calls are using at this moment. */
int xd_pool_busy_helpers(void);

#endif
