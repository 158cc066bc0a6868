/* Follows the uses of a problem after its warm-up, for a few instructions each. A shared counter
 * would take several times that, and far more where threads call the same problem.
 *
 * Each thread counts down the estimated time of its uses, of whichever problems. The use that
 * brings it to zero is a sample, and stands for all of that time. For the summary of
 * XD_GEMM_PRINT=0, samples are also timed, and uses are counted exactly, in an array for each
 * thread.
 *
 * Any thread may call these functions, also in a signal handler. They take no lock, cannot fail,
 * and raise no floating-point exception. */
#ifndef XD_REGISTRY_POLICY_METER_H
#define XD_REGISTRY_POLICY_METER_H

#include "registry/base/arith.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_bool on;               /* its owner may change this at any time */
    bool summarised;              /* its uses are counted exactly, and its samples are timed */
    uint32_t weight;              /* the estimated nanoseconds of a use */
    uint32_t number;              /* its place in each thread's `uses`; 0 if it has none */
    _Atomic uint64_t shared_uses; /* those that are in no thread's `uses` */
    _Atomic uint64_t timed_uses,
        timed_ns; /* the uses that timed samples stand for, and their time */
} xd_meter_t;

/* A thread's counters. They are found by a hash of the thread's address, since thread-local storage
 * costs a shared library a call. Threads that collide share `left`, which does no harm. */
typedef struct {
    _Alignas(XD_CACHE_LINE) _Atomic uint64_t left; /* nanoseconds until the next sample */
    _Atomic(void *) owner;                         /* the one thread that writes `uses` */
    _Atomic(_Atomic uint64_t *) uses;
} xd_counters_t;

enum { XD_COUNTERS_BITS = 9 };
extern __attribute__((visibility("hidden"))) xd_counters_t xd_counters[1 << XD_COUNTERS_BITS];

XD_INLINE xd_counters_t *xd_own_counters(void) {
    return &xd_counters[(uintptr_t)__builtin_thread_pointer() * 0x9e3779b97f4a7c15 >>
                        (64 - XD_COUNTERS_BITS)];
}

/* Adds to the exact count if this thread has a counter of its own for the meter. */
XD_INLINE bool xd_count_privately(xd_counters_t *counters, const xd_meter_t *meter, uint64_t uses) {
    if (atomic_load_explicit(&counters->owner, memory_order_relaxed) !=
            __builtin_thread_pointer() ||
        !meter->number)
        return false;
    _Atomic uint64_t *count =
        atomic_load_explicit(&counters->uses, memory_order_relaxed) + meter->number;
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + uses,
                          memory_order_relaxed);
    return true;
}

/* xd_meter_count for a meter that is on. `summarised` is the meter's. */
XD_INLINE bool xd_meter_count_down(const xd_meter_t *meter, uint64_t uses, const bool summarised) {
    xd_counters_t *counters = xd_own_counters();
    const uint64_t left = atomic_load_explicit(&counters->left, memory_order_relaxed),
                   time = uses * meter->weight;
    if (time >= left || (summarised && !xd_count_privately(counters, meter, uses)))
        return false;
    atomic_store_explicit(&counters->left, left - time, memory_order_relaxed);
    return true;
}

/* Counts uses that are about to run, and returns true. If it returns false instead, it has counted
 * nothing, and the caller must call xd_meter_sample. */
XD_INLINE bool xd_meter_count(const xd_meter_t *meter, uint64_t uses) {
    return !atomic_load_explicit(&meter->on, memory_order_relaxed) ||
           xd_meter_count_down(meter, uses, meter->summarised);
}

/* A quicker way for one thread to count single uses of a `summarised` meter: the first that has
 * counted any, which in most programs is the only one. Its store has an address that needs no load
 * from the meter, for which the kernel's own loads might have to wait. Keep a tally, which starts
 * zeroed, away from the cache lines that other threads read. */
typedef struct {
    _Atomic uint64_t uses;          /* xd_meter_uses leaves these out */
    _Atomic uint64_t sampled, next; /* the `uses` just after the latest sample, and at the next */
} xd_tally_t;

extern __attribute__((visibility("hidden"))) _Atomic(void *) xd_tally_owner;

XD_INLINE bool xd_owns_tallies(void) {
    return atomic_load_explicit(&xd_tally_owner, memory_order_relaxed) ==
           __builtin_thread_pointer();
}

/* On that thread: counts a use, and returns true. If it returns false instead, the use is a sample,
 * and the caller must call xd_tally_sample. */
XD_INLINE bool xd_tally_count(xd_tally_t *tally) {
    const uint64_t uses = atomic_load_explicit(&tally->uses, memory_order_relaxed);
    atomic_store_explicit(&tally->uses, uses + 1, memory_order_relaxed);
    return uses < atomic_load_explicit(&tally->next, memory_order_relaxed);
}

/* Sets the time of the next sample, and returns the uses since the one before. */
uint64_t xd_tally_sample(xd_tally_t *tally, const xd_meter_t *meter);

/* `cost` is the estimated nanoseconds of a use. The meter is off. */
void xd_meter_set_up(xd_meter_t *meter, double cost, bool summarised);

/* Counts uses for which xd_meter_count has returned false. If they are a sample, it returns how
 * many uses that sample stands for, and otherwise 0. */
uint64_t xd_meter_sample(xd_meter_t *meter, uint64_t uses);

/* Records the time of a sample of `uses` uses. `nanoseconds` includes the cost of reading the
 * clock, which this subtracts. */
void xd_meter_add_time(xd_meter_t *meter, uint64_t uses, int64_t nanoseconds);

/* All uses so far of a meter that is `summarised`. */
uint64_t xd_meter_uses(const xd_meter_t *meter);

#endif
