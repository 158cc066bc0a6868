#include "registry/worker.h"

#include "registry/base/clock.h"
#include "registry/base/signals.h"
#include "registry/host/openmp.h"
#include "registry/host/thread.h"
#include "registry/policy.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

/* An idle worker ends, so that it never keeps a process alive whose own threads have ended. */
enum { NAP_NS = 50000000, IDLE_NAPS = 10 };

/* How long a fork waits for a GPU driver or for a library to load. */
enum { FORK_NAPS = 40 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;     /* for the worker */
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER; /* from the worker */
static atomic_bool running;
static pthread_t worker;          /* while `running` */
static xd_job_t *queue, *current; /* `current` is the job that is running, or NULL */
static bool opening;              /* the worker is in a tier's `open` */
static bool loading;              /* that `open` has called xd_begin_loading */
static bool offloading;           /* `current` uses a tier that offloads */
static bool used_driver;          /* this worker has built a kernel that offloads */
static bool stopping;             /* the process is exiting, and joins the worker */
static int pausing;               /* threads that wait for a moment with no build */
atomic_int xd_kernel_count;
static double budget = XD_FULL_BUDGET, refilled_at, tuning_budget;

/* The caller's cancellation state and signal mask, while it holds the lock. Cancelled in a wait or
 * a trace line, it would take the lock with it; and a signal handler may need the lock itself. */
static _Thread_local int cancel_state;
static _Thread_local sigset_t signal_mask;

void xd_lock(void) {
    xd_block_signals(&signal_mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
}

void xd_unlock(void) {
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    xd_restore_signals(&signal_mask);
}

bool xd_worker_running(void) {
    return running;
}

static double heat(const xd_job_t *job) {
    return (double)atomic_load_explicit(&job->uses, memory_order_relaxed) * job->cost;
}

static bool offloads_next(const xd_job_t *job) {
    return job->chain && job->link < job->chain->tiers.count &&
           job->chain->tiers.links[job->link].tier->offloads;
}

typedef enum { NOT_DUE, DUE_TO_TUNE, DUE_TO_OFFLOAD, DUE, URGENT } rank_t;

/* No kernel of the CPU waits behind the slow builds of a GPU. */
static rank_t rank(const xd_job_t *job) {
    const bool offloads = offloads_next(job);
    if (job->urgent)
        return URGENT;
    if (job->tunes)
        return tuning_budget >= XD_TUNING_COST ? DUE_TO_TUNE : NOT_DUE;
    if (!xd_policy_builds(heat(job) / (offloads ? XD_OFFLOAD_COST : 1), budget, xd_kernel_count))
        return NOT_DUE;
    return offloads ? DUE_TO_OFFLOAD : DUE;
}

/* Takes from the queue a job that someone waits for, or else the hottest, if policy allows. */
static xd_job_t *take_next(void) {
    const double now = xd_now();
    budget = xd_policy_refill(budget, now - refilled_at);
    refilled_at = now;
    xd_job_t **best = NULL;
    rank_t highest = NOT_DUE;
    for (xd_job_t **at = &queue; *at && !pausing && highest != URGENT; at = &(*at)->next) {
        const rank_t own = rank(*at);
        if (own > highest || (best && own == highest && heat(*at) >= heat(*best))) {
            best = at;
            highest = own;
        }
    }
    if (!best)
        return NULL;
    xd_job_t *job = *best;
    *best = job->next;
    return job;
}

/* Opening may wait for the dynamic loader, whose lock a thread holds while a plugin's destructor
 * releases a registry. So the job goes back to the queue, and only a fork waits for this. */
static bool open_first(xd_job_t *job) {
    xd_chain_t *chain = job->chain;
    const int link = job->link;
    if (!chain || link >= chain->tiers.count || chain->tiers.links[link].tried)
        return false;
    job->next = queue;
    queue = job;
    opening = true;
    pthread_mutex_unlock(&lock);
    xd_chain_open(chain, link);
    pthread_mutex_lock(&lock);
    opening = loading = false;
    pthread_cond_broadcast(&progress);
    return true;
}

void xd_begin_loading(void) {
    Dl_info unused;
    dladdr(&lock, &unused); /* which takes the dynamic loader's lock */
    xd_lock();
    loading = opening;
    xd_unlock();
}

static void finish(xd_job_t *job, xd_job_end_t end) {
    job->pending = false;
    if (job->finish)
        job->finish(job, end);
}

static void run(xd_job_t *job) {
    const bool on_budget = !job->urgent && (job->tunes || budget > 0);
    const double start = xd_now();
    current = job;
    offloading = offloads_next(job);
    used_driver |= offloading || !job->chain; /* xd_worker_call may use any tier */
    pthread_mutex_unlock(&lock);
    const bool unfinished = job->run(job);
    pthread_mutex_lock(&lock);
    current = NULL;
    if (on_budget)
        *(job->tunes ? &tuning_budget : &budget) -= xd_now() - start;
    if (unfinished && !job->abandoned)
        xd_worker_enqueue(job);
    else
        finish(job, job->abandoned ? XD_JOB_ABANDONED : XD_JOB_DONE);
    pthread_cond_broadcast(&progress);
}

static void nap(pthread_cond_t *until_woken) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += NAP_NS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(until_woken, &lock, &until);
}

/* Naps, and adds to the budget for tuning. Returns whether the program has computed meanwhile. */
static bool nap_and_watch(void) {
    const double start = xd_now(), used = xd_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    nap(&work);
    const double busy = xd_read_clock(CLOCK_PROCESS_CPUTIME_ID) - used, elapsed = xd_now() - start;
    tuning_budget = xd_policy_refill_tuning(tuning_budget, busy < elapsed ? busy : elapsed);
    return busy > elapsed / 8;
}

/* Whether a queued job will be due if the worker waits. Lukewarm shapes that no budget would admit
 * will not, and nor will tuning unless the program is `computing`. */
static bool has_work_ahead(bool computing) {
    const bool admits = xd_policy_builds(0, XD_FULL_BUDGET, xd_kernel_count);
    for (const xd_job_t *job = queue; job; job = job->next)
        if (pausing || (job->tunes ? computing : admits))
            return true;
    return false;
}

static void serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    for (int naps = 0; !stopping;) {
        xd_job_t *job = take_next();
        if (!job && naps >= IDLE_NAPS)
            break;
        if (!job) {
            naps = has_work_ahead(nap_and_watch()) ? 0 : naps + 1;
            continue;
        }
        naps = 0;
        if (!open_first(job))
            run(job);
    }
    if (!stopping)
        pthread_detach(pthread_self());
    running = stopping = used_driver = false;
    pthread_mutex_unlock(&lock);
}

void xd_worker_start(void) {
    if (queue && !running)
        running = xd_start_thread(&worker, "xd-compile", serve, NULL);
    for (xd_job_t *job; !running && (job = queue);) {
        queue = job->next;
        finish(job, XD_JOB_NO_THREAD);
    }
}

void xd_worker_enqueue(xd_job_t *job) {
    assert(job != current && !job->abandoned);
    job->pending = true;
    job->next = queue;
    queue = job;
    /* Over budget, the worker would wake for each of endless shapes only to leave it queued. */
    if (!job->tunes && xd_policy_builds(heat(job), budget, xd_kernel_count))
        pthread_cond_signal(&work);
}

/* The wait may be long, so the lock is given up between naps to let signals through. */
static void wait_for_progress(void) {
    xd_worker_start();
    pthread_cond_signal(&work);
    if (running)
        nap(&progress);
    xd_unlock();
    xd_lock();
}

void xd_worker_await(xd_job_t *job) {
    job->urgent = true;
    while (job->pending)
        wait_for_progress();
}

typedef struct {
    xd_job_t job;
    void (*body)(void *context);
    void *context;
    bool ran;
} call_t;

static bool run_call(xd_job_t *job) {
    call_t *call = (call_t *)job;
    call->body(call->context);
    call->ran = true;
    return false;
}

bool xd_worker_call(void (*body)(void *context), void *context, xd_reason_t *reason) {
    call_t call = {{.run = run_call}, body, context, false};
    xd_find_openmp_places();
    xd_lock();
    xd_worker_enqueue(&call.job);
    xd_worker_await(&call.job);
    xd_unlock();
    return call.ran || xd_decline(reason, "no thread could be started for the compiler");
}

static bool has_urgent(const xd_registry_t *registry) {
    for (const xd_job_t *job = queue; job; job = job->next)
        if (job->registry == registry && job->urgent)
            return true;
    return current && current->registry == registry && current->urgent;
}

static bool is_awaited(const xd_job_t *job, const xd_registry_t *registry) {
    return job->registry == registry && (!job->tunes || job->wanted);
}

void xd_worker_await_registry(const xd_registry_t *registry) {
    for (xd_job_t *job = queue; job; job = job->next)
        job->urgent |= is_awaited(job, registry);
    if (current)
        current->urgent |= is_awaited(current, registry);
    while (has_urgent(registry))
        wait_for_progress();
}

void xd_worker_pause(void) {
    pausing++;
    while (current && !offloading)
        pthread_cond_wait(&progress, &lock);
    pausing--;
    pthread_cond_signal(&work);
}

void xd_worker_drop(xd_job_t *job) {
    xd_job_t **at = &queue;
    while (*at && *at != job)
        at = &(*at)->next;
    if (*at)
        *at = job->next;
    job->pending = false;
}

xd_job_t *xd_worker_cancel(const xd_registry_t *registry) {
    xd_worker_pause();
    for (xd_job_t **at = &queue; *at;)
        if ((*at)->registry == registry)
            *at = (*at)->next;
        else
            at = &(*at)->next;
    if (!current || current->registry != registry)
        return NULL;
    current->registry = NULL;
    current->abandoned = true;
    return current;
}

/* The handlers may be registered several times, and only the outermost act. */
static _Thread_local int fork_depth;

/* A child forked during a build would inherit the compiler's locks, held by nobody, so a fork waits
 * for that. Two waits have a limit. A driver's own fork handler may have taken a lock that its
 * build needs; the child never uses a driver anyway. And the forking thread may have taken the
 * dynamic loader's lock just after xd_begin_loading. */
static bool fork_waits(int naps) {
    return naps < FORK_NAPS ? loading || current : current && !offloading;
}

static void before_fork(void) {
    if (fork_depth++ > 0)
        return;
    xd_lock();
    pausing++;
    for (int naps = 0; fork_waits(naps); naps++)
        nap(&progress);
    pausing--;
    pthread_cond_signal(&work);
}

static void in_parent(void) {
    if (--fork_depth == 0)
        xd_unlock();
}

static void in_child(void) {
    if (--fork_depth > 0)
        return;
    pthread_cond_init(&work, NULL);
    pthread_cond_init(&progress, NULL);
    xd_job_t *interrupted = current;
    current = NULL;
    if (interrupted && !interrupted->abandoned)
        xd_worker_enqueue(interrupted);
    for (xd_job_t **at = &queue; *at;) { /* drops the calls, whose threads are gone */
        (*at)->pending = (*at)->finish != NULL;
        if ((*at)->pending)
            at = &(*at)->next;
        else
            *at = (*at)->next;
    }
    opening = loading = false;
    running = stopping = used_driver = false;
    pausing = 0;
    xd_unlock();
}

void xd_watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

/* With this priority, a fork takes the lock after it has waited for the thread pool's threads,
 * which may need it. */
__attribute__((constructor(102))) static void watch_first_forks(void) {
    xd_watch_forks();
}

/* A leak checker reports the memory of any thread that outlives the exit. A busy worker is not
 * waited for. Nor is one ended that has used a driver, whose exit handlers have run by now, and
 * whose destructors of thread-local data would follow them. */
__attribute__((destructor)) static void stop_idle_worker(void) {
    if (!running)
        return;
    xd_lock();
    const bool idle = stopping = running && !current && !opening && !used_driver;
    const pthread_t thread = worker;
    pthread_cond_signal(&work);
    xd_unlock();
    if (idle)
        xd_join_at_exit(thread);
}
