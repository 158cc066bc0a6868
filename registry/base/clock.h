/* Clocks, in nanoseconds. Any thread may call these functions, and they report no errors. */
#ifndef XD_REGISTRY_BASE_CLOCK_H
#define XD_REGISTRY_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline double xd_read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Nanoseconds since some fixed moment. */
static inline double xd_now(void) {
    return xd_read_clock(CLOCK_MONOTONIC);
}

/* xd_now as an integer, which raises no floating-point exception. */
static inline int64_t xd_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
