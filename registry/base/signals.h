/* Keeps signal handlers out of code that they must not enter a second time. A handler may call xd
 * while it has interrupted xd, so whatever holds a lock or allocates for a product does so with
 * signals blocked. Any thread may call these functions, and they cannot fail. */
#ifndef XD_REGISTRY_BASE_SIGNALS_H
#define XD_REGISTRY_BASE_SIGNALS_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Blocks every signal on this thread but those that an instruction raises, such as SIGSEGV and
 * SIGFPE: if one of them were blocked, it would end the process without the host's handler.
 * Leaves the previous mask in `before`, for xd_restore_signals. */
void xd_block_signals(sigset_t *before);
void xd_restore_signals(const sigset_t *before);

/* The state of xd_once. A static one needs no initialiser. */
typedef struct {
    atomic_bool done;
    pthread_once_t once;
} xd_once_t;

/* As pthread_once, but `initialise` runs with signals blocked, so that a handler cannot wait for
 * the very call that it has interrupted. */
void xd_once(xd_once_t *state, void (*initialise)(void));

#endif
