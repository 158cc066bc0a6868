/* The only place that knows OpenMP. */
#ifndef XD_LIB_CPU_THREADS_H
#define XD_LIB_CPU_THREADS_H

typedef void xd_task_fn(const void *job, int tid, int ntasks);

/* How many threads work of this many nanoseconds should have, here and now. */
int xd_threads_for(double cost);

/* Runs each of `ntasks` tasks once, side by side if threads can be had. They all round as the
 * caller does, and the exceptions that they raise end up in the caller's flags. */
void xd_run_tasks(xd_task_fn *task, const void *job, int ntasks);

#endif
