#include "registry/base/signals.h"

#include "registry/base/arith.h"

_Static_assert(PTHREAD_ONCE_INIT == 0, "a zeroed xd_once_t is ready for use");

void xd_block_signals(sigset_t *before) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < XD_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

void xd_restore_signals(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

__attribute__((noinline)) static void run_once(xd_once_t *state, void (*initialise)(void)) {
    sigset_t before;
    xd_block_signals(&before);
    pthread_once(&state->once, initialise);
    state->done = true;
    xd_restore_signals(&before);
}

void xd_once(xd_once_t *state, void (*initialise)(void)) {
    if (!atomic_load_explicit(&state->done, memory_order_acquire))
        run_once(state, initialise);
}
