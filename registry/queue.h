/* The worker's jobs, and which of them runs next. A job whose kernel is far from covering its price
 * is parked: it stays pending, but nothing looks at it until its uses have grown or someone waits
 * for it. So thousands of shapes that are seldom used cost no time and keep no thread.
 *
 * Call these functions with the lock of worker.h held. None can fail. */
#ifndef XD_REGISTRY_QUEUE_H
#define XD_REGISTRY_QUEUE_H

#include "registry/chain.h"

typedef enum {
    XD_JOB_DONE,
    XD_JOB_NO_THREAD, /* it has not run, since no thread could be started */
    XD_JOB_ABANDONED, /* it has run, but xd_worker_cancel came meanwhile */
} xd_job_end_t;

/* Its owner keeps it alive while it is `pending`. What is not atomic is guarded by the lock, or is
 * the worker's while the job runs. */
typedef struct xd_job {
    /* Runs on the worker without the lock. Returns true to be queued again. */
    bool (*run)(struct xd_job *job);
    /* Runs under the lock when the job is over, and may free it. If this is NULL the job lies on a
     * waiting thread's stack, and a forked child drops it. */
    void (*finish)(struct xd_job *job, xd_job_end_t end);
    /* For xd_worker_await_registry and xd_worker_cancel; may be NULL. */
    const xd_registry_t *registry;
    /* The tier that `run` will use next, which the worker opens first. `chain` may be NULL. */
    xd_chain_t *chain;
    int link;
    bool pending; /* queued, parked or running */
    bool urgent;  /* someone waits for it, so it runs first and whatever it costs */
    /* It only tunes a kernel that is in use. It runs after all others, on a small share of the time
     * for which the program computes, and xd_worker_await_registry waits for it only if `wanted`.
     */
    bool tunes, wanted;
    bool abandoned; /* see XD_JOB_ABANDONED */
    atomic_bool parked;
    /* The account of the kernel that `run` will build next; NULL if it builds none. */
    _Atomic(xd_payback_t *) payback;
    /* The account of a kernel that it can share with other jobs, or NULL. That takes the place of
     * `payback`, unless the disk cache has the job's own kernel. */
    xd_payback_t *shared;
    /* `uses` times `cost` is the heat of its problem. Any thread may add to `uses` at any time. */
    _Atomic uint64_t uses;
    double cost;
    struct xd_job *next, **place; /* `place` points to the job from its list; NULL if in none */
} xd_job_t;

/* Queues or parks a job. Returns whether the worker should look at it now. */
bool xd_queue_add(xd_job_t *job);

/* Takes a job out, if it is queued or parked. */
void xd_queue_remove(xd_job_t *job);

/* Queues a job if it is parked, and puts an urgent one first. Returns whether the worker should
 * look at it now. */
bool xd_queue_unpark(xd_job_t *job);

/* The job after this one, or with NULL the first; NULL at the end. The parked ones come last. */
xd_job_t *xd_queue_next(const xd_job_t *job);

/* Whether a job waits for xd_history_load. */
bool xd_queue_needs_history(void);

/* The job to run now: the first that someone waits for or whose kernel is ready, or else the most
 * valuable of those that the policy allows. It stays in the queue. NULL if there is none. */
xd_job_t *xd_queue_choose(bool spare_core);

/* The builds that were queued and not parked at the latest xd_queue_choose, or 0 if that chose a
 * job that someone waits for or whose kernel is ready. The worker may call it without the lock. */
int xd_queue_builds(void);

/* Whether a queued job may become due if the worker waits. Tuning will not, unless the program is
 * `computing`. */
bool xd_queue_has_work_ahead(bool computing);

/* Adds to the budget for tuning, after the program has computed for `busy` nanoseconds. */
void xd_queue_refill_tuning(double busy, bool spare_core);

/* Takes so many nanoseconds from the budget for tuning. */
void xd_queue_charge_tuning(double time);

static inline bool xd_job_offloads_next(const xd_job_t *job) {
    return job->chain && job->link < job->chain->tiers.count &&
           job->chain->tiers.links[job->link].tier->offloads;
}

#endif
