#include "registry/worker.h"

#include "registry/base/clock.h"
#include "registry/base/signals.h"
#include "registry/cache/history.h"
#include "registry/host/spare_core.h"
#include "registry/host/thread.h"

#include <assert.h>
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>

/* An idle worker ends, so that it never keeps a process alive whose own threads have ended. */
enum { NAP_NS = 50000000, IDLE_NAPS = 10 };

/* How long a fork waits for a GPU driver or for a library to load. */
enum { FORK_NAPS = 40 };

/* How long the exit waits for an `overdue` job. */
enum { EXIT_NAPS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;     /* for the worker */
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER; /* from the worker */
static atomic_bool running, ever_queued;
static pthread_t worker;  /* while `running` */
static xd_job_t *current; /* the job that is running, or NULL */
static bool opening;      /* the worker is in a tier's `open`, or loads the history */
static bool overdue;    /* it opens a tier for, or builds, a kernel that earlier runs have missed */
static bool exiting;    /* it is to begin no further job that nobody waits for */
static bool spare_core; /* as the worker has last found */
static bool loading;    /* that `open` has called xd_begin_loading */
static bool offloading; /* `current` uses a tier that offloads */
static bool used_driver; /* this worker has built a kernel that offloads */
static bool stopping;    /* the process is exiting, and joins the worker */
static int pausing;      /* threads that wait for a moment with no build */
atomic_int xd_kernel_count;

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

static void begin_opening(void) {
    opening = true;
    pthread_mutex_unlock(&lock);
}

static void end_opening(void) {
    pthread_mutex_lock(&lock);
    opening = loading = false;
    pthread_cond_broadcast(&progress);
}

/* Opening may wait for the dynamic loader, whose lock a thread holds while a plugin's destructor
 * releases a registry. So the job stays in the queue, and only a fork waits for this. */
static bool open_first(const xd_job_t *job) {
    xd_chain_t *chain = job->chain;
    const int link = job->link;
    if (!chain || link >= chain->tiers.count || chain->tiers.links[link].tried)
        return false;
    begin_opening();
    xd_chain_open(chain, link);
    end_opening();
    return true;
}

static bool is_overdue(const xd_job_t *job) {
    if (!job || !job->payback)
        return false;
    const xd_prospect_t prospect = xd_payback_prospect(job->payback);
    return xd_policy_is_overdue(&prospect);
}

/* The job to run now, or NULL. */
static xd_job_t *choose(void) {
    xd_job_t *job = pausing ? NULL : xd_queue_choose(spare_core);
    if (xd_queue_needs_history() && !xd_history_is_loaded()) {
        begin_opening();
        xd_history_load();
        end_opening();
        job = pausing ? NULL : xd_queue_choose(spare_core);
    }
    if (job && exiting && !overdue && !job->urgent)
        job = NULL;
    overdue = is_overdue(job);
    return job;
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
    job->payback = NULL;
    if (job->finish)
        job->finish(job, end);
}

static void run(xd_job_t *job) {
    xd_payback_t *payback = job->payback;
    const bool loads = payback && payback->ready; /* a build may set `ready` */
    const double start = xd_read_clock(CLOCK_THREAD_CPUTIME_ID);
    xd_queue_remove(job);
    current = job;
    offloading = xd_job_offloads_next(job);
    used_driver |= offloading || !job->chain; /* xd_worker_call may use any tier */
    pthread_mutex_unlock(&lock);
    const bool unfinished = job->run(job);
    pthread_mutex_lock(&lock);
    current = NULL;
    overdue = false;
    const double time = xd_read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    if (!job->urgent && job->tunes)
        xd_queue_charge_tuning(time);
    else if (!job->urgent && payback)
        xd_payback_charge(payback, time, spare_core || loads);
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
    xd_queue_refill_tuning(busy < elapsed ? busy : elapsed, spare_core);
    return busy > elapsed / 8;
}

static void serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    xd_has_spare_core(true);
    for (int naps = 0; !stopping;) {
        spare_core = xd_has_spare_core(false);
        xd_job_t *job = choose();
        if (!job && naps >= IDLE_NAPS)
            break;
        if (!job) {
            const bool computing = nap_and_watch();
            naps = pausing || xd_queue_has_work_ahead(computing) ? 0 : naps + 1;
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

/* The first job that is queued and not parked, or NULL. */
static xd_job_t *first_queued(void) {
    xd_job_t *job = xd_queue_next(NULL);
    return job && !job->parked ? job : NULL;
}

void xd_worker_start(void) {
    if (!running && first_queued())
        running = xd_start_thread(&worker, "xd-compile", serve, NULL);
    for (xd_job_t *job; !running && (job = first_queued());) {
        xd_queue_remove(job);
        finish(job, XD_JOB_NO_THREAD);
    }
}

void xd_worker_enqueue(xd_job_t *job) {
    assert(job != current && !job->abandoned);
    job->pending = ever_queued = true;
    if (xd_queue_add(job))
        pthread_cond_signal(&work);
}

/* A job that is not parked needs nothing more, unless no worker is running, as in the child of a
 * fork. */
void xd_worker_count(xd_job_t *job, uint64_t uses) {
    xd_payback_t *payback = job->payback;
    if (!payback || !xd_payback_count(payback, uses) || (running && !job->parked))
        return;
    fenv_t callers;
    feholdexcept(&callers);
    xd_lock();
    if (xd_queue_unpark(job))
        pthread_cond_signal(&work);
    xd_worker_start();
    xd_unlock();
    fesetenv(&callers);
}

static void make_urgent(xd_job_t *job) {
    job->urgent = true;
    xd_queue_unpark(job);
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
    make_urgent(job);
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
    xd_count_own_cores();
    xd_lock();
    xd_worker_enqueue(&call.job);
    xd_worker_await(&call.job);
    xd_unlock();
    return call.ran || xd_decline(reason, "no thread could be started for the compiler");
}

static bool has_urgent(const xd_registry_t *registry) {
    for (const xd_job_t *job = first_queued(); job; job = job->next)
        if (job->registry == registry && job->urgent)
            return true;
    return current && current->registry == registry && current->urgent;
}

static bool is_awaited(const xd_job_t *job, const xd_registry_t *registry) {
    return job->registry == registry && (!job->tunes || job->wanted);
}

void xd_worker_await_registry(const xd_registry_t *registry) {
    for (xd_job_t *job = xd_queue_next(NULL), *next; job; job = next) {
        next = xd_queue_next(job);
        if (is_awaited(job, registry))
            make_urgent(job);
    }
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
    xd_queue_remove(job);
    job->pending = false;
    job->payback = NULL;
}

/* Moves what the jobs of one registry, or with NULL of all, have missed to the history. */
static void close_accounts(const xd_registry_t *registry) {
    fenv_t callers;
    feholdexcept(&callers);
    for (xd_job_t *job = xd_queue_next(NULL); job; job = xd_queue_next(job))
        if (job->payback && (!registry || job->registry == registry))
            xd_payback_close(job->payback);
    if (!registry && current && current->payback)
        xd_payback_close(current->payback);
    if (!registry)
        xd_history_write();
    fesetenv(&callers);
}

xd_job_t *xd_worker_cancel(const xd_registry_t *registry) {
    xd_worker_pause();
    close_accounts(registry);
    for (xd_job_t *job = xd_queue_next(NULL), *next; job; job = next) {
        next = xd_queue_next(job);
        if (job->registry == registry)
            xd_worker_drop(job);
    }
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
    for (xd_job_t *job = xd_queue_next(NULL), *next; job; job = next) {
        next = xd_queue_next(job);
        if (!job->finish) /* a call, whose thread is gone */
            xd_worker_drop(job);
        else if (job->payback) /* the parent will put its own uses into the history */
            job->payback->uses = 0;
    }
    opening = loading = overdue = false;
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

/* The exit waits briefly for a kernel that earlier runs have missed. Otherwise a program whose runs
 * are shorter than a build would begin that build in each, and never get it.
 *
 * A leak checker reports the memory of any thread that outlives the exit, so an idle worker is
 * ended. One that has used a driver is not, since the driver's exit handlers have run by now, and
 * its destructors of thread-local data would follow them. */
__attribute__((destructor)) static void stop_worker(void) {
    if (!ever_queued)
        return;
    xd_lock();
    exiting = true;
    const double start = xd_now();
    while (running && overdue && xd_now() - start < EXIT_NAPS * NAP_NS)
        nap(&progress);
    close_accounts(NULL);
    const bool idle = stopping = running && !current && !opening && !used_driver;
    const pthread_t thread = worker;
    pthread_cond_signal(&work);
    xd_unlock();
    if (idle)
        xd_join_at_exit(thread);
}
