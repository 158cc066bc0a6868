#include "jit/gpu/device/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_WAIT_MS = 10000 };

/* The build lock. It is an error-checking mutex because a driver may call exit during a build, and
 * await_work then locks it on the thread that holds it. */
static pthread_mutex_t builds = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool loaded, inherited, exiting;
static atomic_int holds;
static bool handler_due; /* under `builds`: a driver may have added exit handlers newer than xd's */

static atomic_bool main_is_hooked;
static _Thread_local enum { UNKNOWN, HOOKED, NOT_MAIN } this_thread;

bool xd_may_use_drivers(xd_reason_t *reason) {
    return !inherited ||
           xd_decline(reason, "this process was forked from one that had opened a GPU driver");
}

bool xd_exiting(void) {
    return exiting;
}

bool xd_hold_exit(void) {
    holds++;
    if (!exiting)
        return true;
    holds--;
    return false;
}

void xd_release_exit(void) {
    holds--;
}

/* Waits for every xd_hold_exit to be released. The wait is bounded, because the exit may come from
 * a signal handler that has interrupted the thread that must release it. */
static void await_calls(void) {
    static atomic_int waited;
    while (holds > 0 && waited++ < EXIT_WAIT_MS)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static void await_work(void) {
    exiting = true;
    if (inherited)
        return;
    if (pthread_mutex_lock(&builds) == 0)
        pthread_mutex_unlock(&builds);
    await_calls();
}

void xd_note_driver_loaded(void) {
    loaded = handler_due = true;
}

void xd_note_compile(bool *compiled) {
    handler_due |= !*compiled;
    *compiled = true;
}

static void add_exit_handler(void) {
    if (!exiting)
        atexit(await_work);
}

void xd_watch_for_exit(void) {
    static atomic_flag watching = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&watching))
        add_exit_handler();
}

void xd_builds_lock(void) {
    pthread_mutex_lock(&builds);
}

void xd_builds_unlock(void) {
    if (handler_due)
        add_exit_handler();
    handler_due = false;
    pthread_mutex_unlock(&builds);
}

static void on_main_exit(void *unused) {
    (void)unused;
    await_work();
}

/* glibc's hook for the destructors of C++'s thread_local. When the main thread exits, its
 * destructors run before every exit handler. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *within_library);

void xd_watch_main_thread(void) {
    if (main_is_hooked || this_thread != UNKNOWN)
        return;
    this_thread = gettid() == getpid() ? HOOKED : NOT_MAIN;
    if (this_thread == HOOKED)
        main_is_hooked = __cxa_thread_atexit_impl(on_main_exit, NULL, &builds) == 0;
}

bool xd_main_thread_is_watched(void) {
    return main_is_hooked;
}

bool xd_main_exit_waits(xd_reason_t *reason) {
    return main_is_hooked ||
           xd_decline(reason, "the main thread has neither loaded nor called xd, so its exit could "
                              "crash a driver; naming a GPU tier in XD_GEMM_BACKEND accepts that");
}

/* Runs in the child of a fork, where the forking thread has become the main one. */
static void in_child(void) {
    const bool idle = pthread_mutex_trylock(&builds) == 0;
    if (idle)
        pthread_mutex_unlock(&builds);
    inherited = loaded || !idle;
    main_is_hooked = this_thread == HOOKED;
    if (!main_is_hooked)
        this_thread = UNKNOWN;
}

__attribute__((constructor)) static void watch_process(void) {
    pthread_atfork(NULL, NULL, in_child);
    xd_watch_main_thread();
}
