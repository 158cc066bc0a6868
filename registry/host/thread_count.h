/* How many threads, the caller's included, a call may use. docs/threads.md has the rules. Any
 * thread may call these functions, and they cannot fail. */
#ifndef XD_REGISTRY_HOST_THREAD_COUNT_H
#define XD_REGISTRY_HOST_THREAD_COUNT_H

#include <stdbool.h>

typedef struct {
    int count;          /* from 1 to XD_MAX_THREADS */
    const char *source; /* the limit that gave it, for a person to read; a literal */
} xd_thread_count_t;

/* For a call that this thread makes now. It calls xd_ask_openmp, so hold no lock of xd's. */
xd_thread_count_t xd_thread_count(void);

/* A quick test, without a lock, of whether xd_thread_count would give 1. True is certain, and false
 * is not. */
bool xd_thread_count_is_one(void);

/* The CPUs that the cgroup's quota is worth; 0 if there is none. The first call reads files. */
int xd_quota_cpus(void);

/* Replaces XD_NUM_THREADS and every other limit, for all threads. 0 brings them back. */
void xd_override_thread_count(int count);

/* Sets whether this thread is in a call of the drop-in BLAS, which also obeys the variables of
 * other BLAS libraries. Returns the previous value. */
bool xd_set_in_drop_in(bool inside);

#endif
