#include "jit/gpu/process.h"

#include "jit/gpu/imports.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_HANDLERS = 64, PATIENCE_MS = 10000 };

/* It checks for errors because a driver may itself call exit during a build. */
static pthread_mutex_t builds = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool loaded, inherited, exiting;
static atomic_int holds;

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

/* Not for ever, since the exit may come from a signal handler within such a call. */
static void await_calls(void) {
    static atomic_int waited;
    while (holds > 0 && waited++ < PATIENCE_MS)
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

static void (*libc_exit)(int);

static void await_work_and_exit(int status) {
    await_work();
    libc_exit(status);
}

/* Exit handlers run newest first, a driver adds thousands while it loads and first compiles, and
 * glibc has no hook before them for an arbitrary thread. So calls of `exit` itself must wait,
 * unless a tool has put its own in libc's place. */
static void intercept_exit(void) {
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), *own = libc ? dlsym(libc, "exit") : NULL;
    if (!own || own != dlsym(RTLD_DEFAULT, "exit"))
        return;
    if (!libc_exit)
        memcpy((void *)&libc_exit, (const void *)&own, sizeof own);
    xd_redirect_import("exit", (void (*)(void))await_work_and_exit);
}

void xd_note_driver_loaded(void) {
    loaded = true;
    intercept_exit();
}

/* For an exit that is not intercepted. This one comes before all handlers that there are now. */
static void add_exit_handler(atomic_int *added) {
    if (*added < EXIT_HANDLERS && !exiting && atexit(await_work) == 0)
        ++*added;
}

void xd_watch_for_exit(void) {
    static atomic_int added;
    if (!loaded)
        add_exit_handler(&added);
}

void xd_builds_lock(void) {
    pthread_mutex_lock(&builds);
}

void xd_builds_unlock(void) {
    static atomic_int added;
    add_exit_handler(&added);
    pthread_mutex_unlock(&builds);
}

static void on_main_exit(void *unused) {
    (void)unused;
    await_work();
}

static void in_child(void) {
    const bool idle = pthread_mutex_trylock(&builds) == 0;
    if (idle)
        pthread_mutex_unlock(&builds);
    inherited = loaded || !idle;
}

/* glibc's hook for C++'s thread_local. That of the main thread runs before every exit handler. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *within_library);

__attribute__((constructor)) static void watch_process(void) {
    pthread_atfork(NULL, NULL, in_child);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(on_main_exit, NULL, &builds);
}
