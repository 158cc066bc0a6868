/* Whether a batch or a stack prefetches its later items, and how far ahead. Prefetching operands
 * that are already in the cache only takes load slots from the kernel.
 *
 * The functions keep no state, and bear on speed alone. */
#ifndef XD_LIB_BATCH_PREFETCH_H
#define XD_LIB_BATCH_PREFETCH_H

#include "registry/problem/gemm/entry.h"

enum { XD_MOST_AHEAD = 16, XD_FOOTPRINT_SAMPLES = 16 }; /* items */
enum { XD_MOST_PREFETCHED = 512 }; /* elements of a block that are prefetched at once */

/* What suits one order of walking through memory. */
typedef struct {
    int64_t cached;    /* bytes of operands up to which nothing is prefetched */
    int64_t in_flight; /* bytes of A and B that are prefetched ahead */
} xd_prefetch_rule_t;

/* At constant strides, the hardware fetches from L2 in time by itself. */
static const xd_prefetch_rule_t xd_strided_rule = {1 << 20, 2048};

/* Scattered items gain from L1's size on, and need a few times memory's latency times its
 * bandwidth. */
static const xd_prefetch_rule_t xd_scattered_rule = {48 << 10, 8192};

/* The same for scattered items whose A and B all fit L2. Measured on Zen 3 and Zen 4. */
static const xd_prefetch_rule_t xd_from_l2_rule = {48 << 10, 1024};

/* For stacks. Prefetching items of mixed shapes costs more than a wait for L2, so it begins only
 * beyond that cache. */
static const xd_prefetch_rule_t xd_stack_rule = {1 << 20, 8192};

/* The lowest and the highest of some addresses or offsets. Begin with XD_EMPTY_RANGE. */
typedef struct {
    uint64_t low, high;
} xd_range_t;

#define XD_EMPTY_RANGE ((xd_range_t){UINT64_MAX, 0})

static inline void xd_widen_range(xd_range_t *range, uint64_t value) {
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

/* How many items ahead to prefetch, if A and B of one item take this many bytes: from 1 to
 * XD_MOST_AHEAD. */
int xd_prefetch_distance(xd_prefetch_rule_t rule, int64_t bytes);

typedef struct {
    int ahead;  /* items; 0 if prefetching would gain nothing */
    int place;  /* of the entry point that is to run them */
    bool in_l2; /* if `ahead` is not 0: whether they are scattered, and all A and B fit L2 */
} xd_prefetch_t;

/* How to prefetch the items of a batch. It judges by the addresses of a few. */
xd_prefetch_t xd_batch_prefetch(const xd_batch_t *batch);

/* For a block that lies beyond L2. `to_l2` is the core's `fetches_to_l2`. */
XD_INLINE void xd_prefetch_block(const void *block, int64_t bytes, bool to_l2) {
    enum { INTO_L2 = 2 };
    const uintptr_t end = (uintptr_t)block + (uintptr_t)bytes + XD_CACHE_LINE - 1;
    if (to_l2)
        for (uintptr_t at = (uintptr_t)block; at < end; at += XD_CACHE_LINE)
            __builtin_prefetch(xd_pointer(at), 0, INTO_L2);
    else
        for (uintptr_t at = (uintptr_t)block; at < end; at += XD_CACHE_LINE)
            __builtin_prefetch(xd_pointer(at));
}

/* Prefetches a dense A and B at once, or the beginnings of large ones. An element has `size`
 * bytes. */
XD_INLINE void xd_prefetch_inputs(xd_operands_t x, int64_t m, int64_t n, int64_t k, int64_t size,
                                  bool to_l2) {
    xd_prefetch_block(x.a, xd_min(XD_MOST_PREFETCHED, m * k) * size, to_l2);
    xd_prefetch_block(x.b, xd_min(XD_MOST_PREFETCHED, k * n) * size, to_l2);
}

#endif
