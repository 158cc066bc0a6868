/* The entry points that a GEMM's kernel may have, and how each is called. All take a config and
 * operands that have been checked, and read from the config any scalar that is neither 0 nor 1. Any
 * number of threads may call one kernel at once. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_ENTRY_H
#define XD_REGISTRY_PROBLEM_GEMM_ENTRY_H

#include "registry/problem/gemm/batch.h"

typedef struct {
    const void *a, *b;
    void *c;
} xd_operands_t;

/* Runs one product. */
typedef xd_status_t xd_call_fn(const xd_gemm_config_t *config, const void *a, const void *b,
                               void *c);

/* Runs at least one item, in order and on the calling thread. It may prefetch later[i] while it
 * runs items[i]. */
typedef void xd_batch_fn(const xd_gemm_config_t *config, const xd_operands_t *items,
                         const xd_operands_t *later, int64_t count);

/* Runs a whole batch on a GPU. Returns false to leave it, with C untouched, to the slot's CPU
 * kernel; otherwise `status` is the call's. */
typedef bool xd_offload_fn(const xd_batch_t *batch, xd_status_t *status);

/* The indices of these entry points in xd_kernel_t's `entry`, after XD_ENTRY_CALL. Any may be
 * NULL. */
enum {
    XD_ENTRY_BATCH = 1, /* without it, the caller loops over the items */
    XD_ENTRY_OFFLOAD,   /* only from a tier that offloads, and then instead of XD_ENTRY_BATCH */
    /* `first`, `later` and `whole` of xd_block_kernels_t, in lib/cpu/driver.h. */
    XD_ENTRY_FIRST_BLOCK,
    XD_ENTRY_LATER_BLOCK,
    XD_ENTRY_WHOLE,
    XD_GEMM_ENTRY_POINTS
};

#endif
