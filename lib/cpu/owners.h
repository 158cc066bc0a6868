/* Which task owns a block of C. Every task of a batch looks at every item to find its own, so that
 * scan is vectorised: otherwise it would take longer than the products of a task's share. There is
 * no state here, and any thread may call these functions. */
#ifndef XD_LIB_CPU_OWNERS_H
#define XD_LIB_CPU_OWNERS_H

#include "registry/problem/gemm/batch.h"

/* A task owns the blocks whose xd_block_hash is one of the `count` values from `first` on. */
typedef struct {
    uint32_t first, count;
} xd_owner_t;

/* For a `tid` from 0 to ntasks - 1, and at least two tasks. */
static inline xd_owner_t xd_owner(int tid, int ntasks) {
    const uint64_t first = ((uint64_t)tid << 32) / (uint64_t)ntasks;
    const uint64_t end = (((uint64_t)tid + 1) << 32) / (uint64_t)ntasks;
    return (xd_owner_t){(uint32_t)first, (uint32_t)(end - first)};
}

/* Blocks that start in the same aligned 512 bytes have one hash, so that tasks seldom share a cache
 * line. It takes only the low half of an address, of which a vector holds twice as many. */
XD_INLINE uint32_t xd_block_hash(uint32_t address) {
    return (address >> 9) * 0x9e3779b9;
}

XD_INLINE bool xd_owns(xd_owner_t owner, uintptr_t c) {
    return xd_block_hash((uint32_t)c) - owner.first < owner.count;
}

enum { XD_SCAN_ITEMS = 512 };

/* Writes to `own`, in order, the items from `first` on that belong to the owner, and returns how
 * many they are. It looks at `count` items, at most XD_SCAN_ITEMS, and numbers them from 0. It may
 * write to all of `own`. */
typedef int xd_find_own_fn(const xd_batch_t *batch, int64_t first, int count, xd_owner_t owner,
                           uint16_t own[XD_SCAN_ITEMS + 8]);

#endif
