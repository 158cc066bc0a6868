/* The worker is the one thread on which tiers are opened and kernels are built. It runs jobs from a
 * queue, of which a slot's build is the usual kind. It starts when a job is queued, and ends when
 * it has been idle for half a second. Parked jobs do not keep it, and jobs that tune keep it only
 * while the program computes. A forked child keeps the queue and starts a worker of its own.
 *
 * One lock guards the queue, every change of a slot's state and every addition to a registry. It is
 * not held while a job runs. */
#ifndef XD_REGISTRY_WORKER_H
#define XD_REGISTRY_WORKER_H

#include "registry/queue.h"

/* While a thread holds the lock, its signals are blocked and it cannot be cancelled. */
void xd_lock(void);
void xd_unlock(void);

/* The kernels that the process has now, of which there may be XD_MAX_KERNELS. */
extern __attribute__((visibility("hidden"))) atomic_int xd_kernel_count;

/* The next five are called without the lock. */

/* Counts uses that miss the kernel of a job, and has the worker look at the job once they may be
 * enough. It does nothing unless the job has a `payback`. */
void xd_worker_count(xd_job_t *job, uint64_t uses);

/* Whether the worker's thread exists now. */
bool xd_worker_running(void);

/* Runs `body` on the worker, ahead of all builds that nobody waits for, and waits until it is done.
 * Declines if no thread can be started. */
bool xd_worker_call(void (*body)(void *context), void *context, xd_reason_t *reason);

/* Registers the worker's fork handlers. xd does so when it is loaded; call it again after loading a
 * driver. A fork runs the newest handlers first, and a driver's may take locks that the build in
 * progress needs before it can end. */
void xd_watch_forks(void);

/* For a tier's `open`, just before it loads a library; from then on, a fork waits for the `open`.
 * This first waits until the dynamic loader is free. A constructor under dlopen can therefore fork
 * at once, though it keeps the library from loading. */
void xd_begin_loading(void);

/* The rest are called with the lock held. Those that wait release it meanwhile. */

/* Makes a job pending. It is queued or parked. */
void xd_worker_enqueue(xd_job_t *job);

/* Starts the worker if jobs are queued. If it cannot, they all end with XD_JOB_NO_THREAD. */
void xd_worker_start(void);

/* Makes a job urgent, and waits until it is no longer pending. */
void xd_worker_await(xd_job_t *job);

/* As xd_worker_await, for all the jobs that a registry has pending now. */
void xd_worker_await_registry(const xd_registry_t *registry);

/* Waits for the job in progress; no other starts until the lock is released. It does not wait for a
 * job that offloads, because its driver may need the dynamic loader, whose lock the caller may
 * hold. */
void xd_worker_pause(void);

/* With the worker paused: drops a job from the queue, if it is there, without calling `finish`. */
void xd_worker_drop(xd_job_t *job);

/* Pauses the worker, and drops a registry's jobs from the queue without calling their `finish`.
 * What they have missed goes to the history. If one is still running, it is returned, and will end
 * with XD_JOB_ABANDONED. */
xd_job_t *xd_worker_cancel(const xd_registry_t *registry);

#endif
