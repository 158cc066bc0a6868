#include "registry/host/thread.h"

#include "registry/base/signals.h"
#include "registry/host/affinity.h"

#include <errno.h>
#include <fenv.h>
#include <stdlib.h>
#include <time.h>

enum { STACK_BYTES = 4 << 20 };

typedef struct {
    const char *name;
    xd_thread_fn *body;
    void *context;
} start_t;

static _Thread_local bool own_thread;

bool xd_on_own_thread(void) {
    return own_thread;
}

static void *begin(void *argument) {
    const start_t start = *(start_t *)argument;
    pthread_setname_np(pthread_self(), start.name);
    free(argument);
    own_thread = true;
    fesetenv(FE_DFL_ENV);
    start.body(start.context);
    return NULL;
}

static bool create(pthread_t *thread, start_t what) {
    pthread_attr_t attributes;
    start_t *start = malloc(sizeof *start);
    if (!start || pthread_attr_init(&attributes) != 0) {
        free(start);
        return false;
    }
    *start = what;
    size_t stack = 0; /* the default allows for the host program's thread-local data */
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack > STACK_BYTES ? stack : STACK_BYTES);
    const int error = pthread_create(thread, &attributes, begin, start);
    pthread_attr_destroy(&attributes);
    if (error)
        free(start);
    return error == 0;
}

bool xd_start_thread(pthread_t *thread, const char *name, xd_thread_fn *body, void *context) {
    const int callers_errno = errno;
    sigset_t before;
    xd_block_signals(&before); /* the new thread inherits the mask */
    const bool started = create(thread, (start_t){name, body, context});
    if (started)
        xd_move_to_job_cpus(*thread);
    xd_restore_signals(&before);
    errno = callers_errno;
    return started;
}

bool xd_run_on_new_thread(xd_thread_fn *body, void *context) {
    pthread_t thread;
    if (!xd_start_thread(&thread, "xd-driver", body, context))
        return false;
    int cancel_state; /* the context may lie on this thread's stack */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}

bool xd_join_at_exit(pthread_t thread) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}
