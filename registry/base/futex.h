/* Sleeping until a word changes. Unlike a condition variable, this needs no lock, and so is safe in
 * a signal handler and after a fork. Neither call is a cancellation point or changes errno. */
#ifndef XD_REGISTRY_BASE_FUTEX_H
#define XD_REGISTRY_BASE_FUTEX_H

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps if `word` holds `value`, until xd_futex_wake or for no reason. False only if `timeout`,
 * which may be NULL, has passed. */
static inline bool xd_futex_wait(atomic_int *word, int value, const struct timespec *timeout) {
    const int callers_errno = errno;
    const bool woken =
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout) == 0 || errno != ETIMEDOUT;
    errno = callers_errno;
    return woken;
}

/* Wakes one thread that sleeps on `word`. */
static inline void xd_futex_wake(atomic_int *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

#endif
