#include "registry/worker.h"

#include "registry/base/clock.h"
#include "registry/base/signals.h"
#include "registry/host/thread.h"
#include "registry/policy.h"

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
static pthread_t worker; /* while `running` */
static xd_slot_t *queue, *building;
static bool opening;     /* the worker is in a tier's `open` */
static bool loading;     /* and that has called xd_begin_loading */
static bool offloading;  /* the tier that builds does */
static bool used_driver; /* this worker has built a kernel that offloads */
static bool stopping;    /* the process is exiting, and joins the worker */
static int pausing;      /* threads that wait for a moment with no build */
static double budget = XD_FULL_BUDGET, refilled_at;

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

static double heat(const xd_slot_t *slot) {
    return (double)atomic_load_explicit(&slot->uses, memory_order_relaxed) * slot->cost;
}

static bool offloads_next(const xd_slot_t *slot) {
    const xd_chain_t *chain = slot->request.chain;
    return slot->link < chain->count && chain->links[slot->link].tier->offloads;
}

typedef enum { NOT_DUE, DUE_TO_OFFLOAD, DUE, URGENT } rank_t;

/* No kernel of the CPU waits behind the slow builds of a GPU. */
static rank_t rank(const xd_slot_t *slot) {
    const bool offloads = offloads_next(slot);
    if (slot->urgent)
        return URGENT;
    if (!xd_policy_builds(heat(slot) / (offloads ? XD_OFFLOAD_COST : 1), budget, xd_kernel_count()))
        return NOT_DUE;
    return offloads ? DUE_TO_OFFLOAD : DUE;
}

/* Takes from the queue a slot that someone waits for, or else the hottest, if policy allows. */
static xd_slot_t *take_next(void) {
    const double now = xd_now();
    budget = xd_policy_refill(budget, now - refilled_at);
    refilled_at = now;
    xd_slot_t **best = NULL;
    rank_t highest = NOT_DUE;
    for (xd_slot_t **at = &queue; *at && !pausing && highest != URGENT; at = &(*at)->next) {
        const rank_t own = rank(*at);
        if (own > highest || (best && own == highest && heat(*at) >= heat(*best))) {
            best = at;
            highest = own;
        }
    }
    if (!best)
        return NULL;
    xd_slot_t *slot = *best;
    *best = slot->next;
    return slot;
}

/* Opening may wait for the dynamic loader, whose lock a thread holds while a plugin's destructor
 * releases a registry. So the slot goes back to the queue, and only a fork waits for this. */
static bool open_first(xd_slot_t *slot) {
    xd_chain_t *chain = slot->request.chain;
    const int link = slot->link;
    if (link >= chain->count || chain->links[link].tried)
        return false;
    slot->next = queue;
    queue = slot;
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

static void build(xd_slot_t *slot) {
    const bool on_budget = !slot->urgent && budget > 0;
    const double start = xd_now();
    building = slot;
    offloading = offloads_next(slot);
    used_driver |= offloading;
    pthread_mutex_unlock(&lock);
    const bool unfinished = xd_slot_build(slot);
    pthread_mutex_lock(&lock);
    building = NULL;
    if (on_budget)
        budget -= xd_now() - start;
    if (!slot->registry)
        xd_slot_destroy(slot);
    else if (unfinished)
        xd_worker_enqueue(slot);
    else
        xd_slot_settle(slot);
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

static void serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    for (int naps = 0; !stopping;) {
        xd_slot_t *slot = take_next();
        /* Lukewarm shapes that no budget would admit are no reason to stay. */
        naps = slot || (queue && (pausing || xd_policy_may_build(0, xd_kernel_count()))) ? 0
                                                                                         : naps + 1;
        if (naps > IDLE_NAPS)
            break;
        if (!slot)
            nap(&work);
        else if (!open_first(slot))
            build(slot);
    }
    if (!stopping)
        pthread_detach(pthread_self());
    running = stopping = used_driver = false;
    pthread_mutex_unlock(&lock);
}

void xd_worker_start(void) {
    if (queue && !running)
        running = xd_start_thread(&worker, "xd-compile", serve, NULL);
    for (; queue && !running; queue = queue->next) {
        xd_slot_refuse(queue, queue->request.chain->links[0].tier,
                       "no thread could be started for the compiler");
        xd_slot_settle(queue);
    }
}

void xd_worker_enqueue(xd_slot_t *slot) {
    slot->state = XD_SLOT_QUEUED;
    slot->next = queue;
    queue = slot;
    /* Over budget, the worker would wake for each of endless shapes only to leave it queued. */
    if (xd_policy_builds(heat(slot), budget, xd_kernel_count()))
        pthread_cond_signal(&work);
}

/* The wait may be long, so the lock is given up between naps to let signals through. */
static void wait_for_progress(void) {
    xd_worker_start();
    pthread_cond_signal(&work);
    nap(&progress);
    xd_unlock();
    xd_lock();
}

void xd_worker_await(xd_slot_t *slot) {
    slot->urgent = true;
    while (slot->state == XD_SLOT_QUEUED)
        wait_for_progress();
}

static bool has_urgent(const xd_registry_t *registry) {
    for (const xd_slot_t *slot = queue; slot; slot = slot->next)
        if (slot->registry == registry && slot->urgent)
            return true;
    return building && building->registry == registry && building->urgent;
}

void xd_worker_await_registry(const xd_registry_t *registry) {
    for (xd_slot_t *slot = queue; slot; slot = slot->next)
        slot->urgent |= slot->registry == registry;
    if (building)
        building->urgent |= building->registry == registry;
    while (has_urgent(registry))
        wait_for_progress();
}

void xd_worker_pause(void) {
    pausing++;
    while (building && !offloading)
        pthread_cond_wait(&progress, &lock);
    pausing--;
    pthread_cond_signal(&work);
}

xd_slot_t *xd_worker_cancel(const xd_registry_t *registry) {
    xd_worker_pause();
    for (xd_slot_t **at = &queue; *at;)
        if ((*at)->registry == registry)
            *at = (*at)->next;
        else
            at = &(*at)->next;
    if (!building || building->registry != registry)
        return NULL;
    building->registry = NULL;
    return building;
}

/* The handlers may be registered several times, and only the outermost act. */
static _Thread_local int fork_depth;

/* A child forked during a build would inherit the compiler's locks, held by nobody, so a fork waits
 * for that. Two waits have a limit. A driver's own fork handler may have taken a lock that its
 * build needs; the child never uses a driver anyway. And the forking thread may have taken the
 * dynamic loader's lock just after xd_begin_loading. */
static bool fork_waits(int naps) {
    return naps < FORK_NAPS ? loading || building : building && !offloading;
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
    if (building && building->registry)
        xd_worker_enqueue(building);
    building = NULL;
    opening = loading = false;
    running = stopping = used_driver = false;
    pausing = 0;
    xd_unlock();
}

void xd_watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

/* With this priority, a fork takes the lock after it has waited for helpers, which may need it. */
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
    const bool idle = stopping = running && !building && !opening && !used_driver;
    const pthread_t thread = worker;
    pthread_cond_signal(&work);
    xd_unlock();
    if (idle)
        xd_join_at_exit(thread);
}
