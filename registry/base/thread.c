#include "registry/base/thread.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { STACK_BYTES = 4 << 20 };

typedef struct {
    xd_thread_fn *body;
    void *context;
} errand_t;

static void *begin(void *argument) {
    const errand_t errand = *(errand_t *)argument;
    free(argument);
    fesetenv(FE_DFL_ENV);
    errand.body(errand.context);
    return NULL;
}

static bool spawn(errand_t what, pthread_t *thread) {
    pthread_attr_t attributes;
    errand_t *errand = malloc(sizeof *errand);
    if (!errand || pthread_attr_init(&attributes) != 0) {
        free(errand);
        return false;
    }
    *errand = what;
    size_t stack = 0; /* the default allows for the host program's thread-local data */
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack > STACK_BYTES ? stack : STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, &attributes, begin, errand);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        free(errand);
    return error == 0;
}

bool xd_start_thread(xd_thread_fn *body) {
    pthread_t thread;
    if (!spawn((errand_t){body, NULL}, &thread))
        return false;
    pthread_detach(thread);
    return true;
}

bool xd_run_aside(xd_thread_fn *body, void *context) {
    pthread_t thread;
    if (!spawn((errand_t){body, context}, &thread))
        return false;
    int cancel_state; /* the context may lie on this thread's stack */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}
