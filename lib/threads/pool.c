#include "lib/threads/pool.h"

#include "registry/base/arith.h"
#include "registry/base/clock.h"
#include "registry/base/futex.h"
#include "registry/base/settings.h"
#include "registry/base/signals.h"
#include "registry/host/thread.h"

#include <fenv.h>
#include <sched.h>

enum {
    YIELD_AFTER_NS = 10000, /* of polling; then other threads get the core if they want it */
    RETRY_NS = 1000000000,  /* after a thread could not be started */
    LINGER_NS = 500000000,  /* of sleep with no host thread left that has used the pool */
};

/* A helper's state. Its own thread moves it from POLLING to ASLEEP, from POSTED to RUNNING, and
 * from RUNNING or AWAITED to POLLING. */
enum {
    POLLING,
    ASLEEP,
    POSTED, /* it has a task, which the caller may still take back */
    RUNNING,
    AWAITED, /* it is running, and the caller sleeps until it is done */
    STOPPED, /* its thread must end, because the process is exiting */
};

/* One call of xd_pool_run, on the caller's stack. */
typedef struct {
    xd_task_fn *task;
    const void *job;
    int ntasks;
    fenv_t environment;
} call_t;

/* The thread that has set `reserved` owns the members after `state`. While the state is RUNNING or
 * AWAITED, it lends `call`, `tid` and `raised` to the helper's thread. */
typedef struct helper {
    _Alignas(2 * XD_CACHE_LINE) atomic_bool reserved; /* CPUs fetch lines in pairs */
    atomic_int state;
    bool started;
    pthread_t thread;
    struct helper *next; /* of the same call */
    const call_t *call;
    int tid, raised;
} helper_t;

static helper_t helpers[XD_MAX_THREADS - 1];
static atomic_int touched;         /* the helpers from this one on have never been reserved */
static atomic_int busy;            /* what xd_pool_busy_helpers returns */
static _Atomic int64_t next_start; /* no thread is started before this time */

/* The number of live application threads that have used the pool. The destructor of `user_key`
 * counts each one out when it ends. */
static atomic_int users;
static pthread_key_t user_key;
static atomic_bool have_key;

/* The helpers of the call that this thread is in, as a list and as a number. */
static _Thread_local helper_t *volatile own_team;
static _Thread_local volatile int own_team_size;

int xd_pool_busy_helpers(void) {
    return busy;
}

static bool change_state(helper_t *helper, int from, int to) {
    return atomic_compare_exchange_strong(&helper->state, &from, to);
}

/* Sets the state. If the old state was `sleeping`, it wakes the thread that waits for the
 * change. */
static void set_state_and_wake(helper_t *helper, int state, int sleeping) {
    if (atomic_exchange(&helper->state, state) == sleeping)
        xd_futex_wake(&helper->state);
}

static bool reserve(helper_t *helper) {
    return !helper->reserved && !atomic_exchange(&helper->reserved, true);
}

/* Polls for up to XD_POLL_NS, and returns whether the helper has left `state`. */
static bool poll_while(const helper_t *helper, int state) {
    for (const int64_t start = xd_now_ns(); helper->state == state;) {
        const int64_t waited = xd_now_ns() - start;
        if (waited > XD_POLL_NS)
            return false;
        if (waited > YIELD_AFTER_NS)
            sched_yield();
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
    return true;
}

/* Sleeps until the state changes. Returns false if the helper's thread must end instead, because it
 * has slept for LINGER_NS and the pool has no users. */
static bool sleep_until_needed(helper_t *helper) {
    while (helper->state == ASLEEP) {
        const struct timespec linger = {0, LINGER_NS};
        if (!xd_futex_wait(&helper->state, ASLEEP, users ? NULL : &linger) && !users &&
            reserve(helper)) {
            pthread_detach(pthread_self());
            helper->started = false;
            helper->reserved = false;
            return false;
        }
    }
    return true;
}

static void serve(void *context) {
    helper_t *helper = context;
    while (helper->state != STOPPED) {
        if (change_state(helper, POSTED, RUNNING)) {
            const call_t *call = helper->call;
            fesetenv(&call->environment);
            call->task(call->job, helper->tid, call->ntasks);
            helper->raised = fetestexcept(FE_ALL_EXCEPT);
            set_state_and_wake(helper, POLLING, AWAITED);
        }
        if (!poll_while(helper, POLLING) && change_state(helper, POLLING, ASLEEP) &&
            !sleep_until_needed(helper))
            return;
    }
}

/* Runs when a thread among `users` ends. After the last one, it wakes the helpers that sleep with
 * no time limit, so that they go back to sleep with the limit LINGER_NS. */
static void forget_user(void *unused) {
    (void)unused;
    if (--users > 0)
        return;
    for (int i = 0; i < touched; i++)
        if (change_state(&helpers[i], ASLEEP, POLLING))
            xd_futex_wake(&helpers[i].state);
}

static void set_up(void) {
    have_key = pthread_key_create(&user_key, forget_user) == 0;
}

/* False if this thread cannot be counted among `users`, and so must do without helpers. */
static bool become_user(void) {
    static xd_once_t once;
    xd_once(&once, set_up);
    if (!have_key || pthread_getspecific(user_key))
        return have_key;
    sigset_t before;
    xd_block_signals(&before);
    if (!pthread_getspecific(user_key) && pthread_setspecific(user_key, &users) == 0)
        users++;
    xd_restore_signals(&before);
    return pthread_getspecific(user_key) != NULL;
}

static bool start(helper_t *helper) {
    if (xd_now_ns() < next_start)
        return false;
    helper->state = POLLING;
    helper->started = xd_start_thread(&helper->thread, "xd-helper", serve, helper);
    if (!helper->started)
        next_start = xd_now_ns() + RETRY_NS;
    return helper->started;
}

/* Reserves helpers as tasks 1 and up, and returns them as a list. They are taken in a fixed order,
 * so that a repeated call finds each part of its operands in the same core's cache. */
static helper_t *reserve_helpers(xd_pool_request_t request, int *count) {
    helper_t *first = NULL, **last = &first;
    for (int i = 0; i < request.pool_size && *count < request.helpers; i++) {
        helper_t *helper = &helpers[i];
        for (int seen = touched; seen <= i; seen = touched)
            atomic_compare_exchange_weak(&touched, &seen, i + 1);
        if (!reserve(helper))
            continue;
        if (*count < request.wakes ? helper->started || start(helper)
                                   : helper->started && helper->state == POLLING) {
            helper->tid = ++*count;
            *last = helper;
            last = &helper->next;
        } else {
            helper->reserved = false;
        }
    }
    *last = NULL;
    return first;
}

static void await(helper_t *helper) {
    if (!poll_while(helper, RUNNING) && change_state(helper, RUNNING, AWAITED))
        while (helper->state == AWAITED)
            xd_futex_wait(&helper->state, AWAITED, NULL);
}

static void run_with(helper_t *team, call_t *call) {
    int cancel_state, raised = 0; /* no cancellation while helpers read this thread's stack */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fegetenv(&call->environment);
    own_team = team;
    for (helper_t *helper = team; helper; helper = helper->next) {
        helper->call = call;
        helper->raised = 0;
        set_state_and_wake(helper, POSTED, ASLEEP);
    }
    call->task(call->job, 0, call->ntasks);
    for (helper_t *helper = team; helper; helper = helper->next)
        if (change_state(helper, POSTED, POLLING))
            call->task(call->job, helper->tid, call->ntasks);
    for (helper_t *helper = team; helper; helper = helper->next) {
        await(helper);
        raised |= helper->raised;
    }
    own_team = NULL;
    for (helper_t *helper = team, *next; helper; helper = next) {
        next = helper->next;
        helper->reserved = false;
    }
    feraiseexcept(raised & ~fetestexcept(FE_ALL_EXCEPT));
    pthread_setcancelstate(cancel_state, NULL);
}

void xd_pool_run(xd_task_fn *task, const void *job, xd_pool_request_t request) {
    int count = 0;
    helper_t *team = request.helpers > 0 && become_user() ? reserve_helpers(request, &count) : NULL;
    if (!team) {
        task(job, 0, 1);
        return;
    }
    busy += own_team_size = count;
    run_with(team, &(call_t){task, job, .ntasks = count + 1});
    busy -= count;
    own_team_size = 0;
}

/* A signal handler or an epilogue's function may fork in the middle of a call. The child could not
 * finish what a helper has begun, so the fork waits for this thread's helpers. */
static void before_fork(void) {
    for (helper_t *helper = own_team; helper; helper = helper->next) {
        xd_futex_wake(
            &helper->state); /* in case the signal came in the middle of `set_state_and_wake` */
        while (helper->state >= POSTED && helper->state <= AWAITED)
            sched_yield();
    }
}

static void in_child(void) {
    for (helper_t *helper = helpers; helper < helpers + touched; helper++) {
        helper->started = helper->reserved = false;
        helper->state = POLLING;
    }
    busy = own_team_size;
    next_start = 0;
    users = have_key && pthread_getspecific(user_key);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, NULL, in_child);
}

/* Stops the idle helpers at exit. Helpers that another thread is using go on, and a later exit
 * handler may start new ones. */
__attribute__((destructor)) static void stop_idle_helpers(void) {
    for (helper_t *helper = helpers; helper < helpers + touched; helper++) {
        if (!reserve(helper))
            continue;
        if (helper->started) {
            set_state_and_wake(helper, STOPPED, ASLEEP);
            if (!xd_join_at_exit(helper->thread))
                return;
        }
        helper->started = false;
        helper->reserved = false;
    }
}
