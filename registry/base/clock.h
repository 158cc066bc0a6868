#ifndef XD_REGISTRY_BASE_CLOCK_H
#define XD_REGISTRY_BASE_CLOCK_H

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

#endif
