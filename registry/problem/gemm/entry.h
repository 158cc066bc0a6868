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

/* Runs the items of a batch from `first` to just before `end`, which are at least one, in order and
 * on the calling thread. Unless `ahead` is 0, it prefetches item i + ahead while it runs item i, so
 * that item must exist. */
typedef void xd_batch_fn(const xd_batch_t *batch, int64_t first, int64_t end, int64_t ahead);

/* Runs a whole batch on a GPU. Returns false to leave it, with C untouched, to the slot's CPU
 * kernel; otherwise `status` is the call's. */
typedef bool xd_offload_fn(const xd_batch_t *batch, xd_status_t *status);

/* The indices of these entry points in xd_kernel_t's `entry`, after XD_ENTRY_CALL. Any may be
 * NULL, except that a kernel on the CPU has XD_ENTRY_SERIAL. */
enum {
    XD_ENTRY_SERIAL = 1, /* an xd_call_fn that stays on the calling thread */
    /* An xd_batch_fn for an `ahead` of 0, and one for any other. Without them, the caller loops
     * over XD_ENTRY_SERIAL. */
    XD_ENTRY_BATCH,
    XD_ENTRY_PREFETCHING,
    XD_ENTRY_OFFLOAD, /* only from a tier that offloads, and then instead of the three above */
    /* `first`, `later` and `whole` of xd_block_kernels_t, in lib/cpu/driver.h. */
    XD_ENTRY_FIRST_BLOCK,
    XD_ENTRY_LATER_BLOCK,
    XD_ENTRY_WHOLE,
    XD_ENTRY_UNMAPPED, /* a generated xd_call_fn that leaves out the epilogue's `map`, and
                        * reads neither sizes nor the slot from its config */
    XD_GEMM_ENTRY_POINTS
};

XD_INLINE xd_operands_t xd_batch_item(const xd_batch_t *batch, int64_t item) {
    return (xd_operands_t){xd_pointer(xd_batch_address(batch, XD_OPERAND_A, item)),
                           xd_pointer(xd_batch_address(batch, XD_OPERAND_B, item)),
                           xd_pointer(xd_batch_address(batch, XD_OPERAND_C, item))};
}

/* The batch whose items are these, which it borrows. */
static inline xd_batch_t xd_batch_of(const xd_gemm_config_t *config, const xd_operands_t items[],
                                     int64_t count) {
    return (xd_batch_t){config,
                        XD_BATCH_POINTERS,
                        {{.list = (const char *)&items->a, .step = sizeof *items},
                         {.list = (const char *)&items->b, .step = sizeof *items},
                         {.list = (const char *)&items->c, .step = sizeof *items}},
                        .count = count};
}

#endif
