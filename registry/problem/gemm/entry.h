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

/* Each runs a whole batch of at least one item, in order, on the calling thread, and without
 * prefetching. Their arguments are those of xd_gemm_batch, xd_gemm_index and xd_gemm_strided, so
 * that these can jump to them. `index_stride` is not 0. They return XD_OK. */
typedef xd_status_t xd_pointers_fn(const void *a[], const void *b[], void *c[], int batchsize,
                                   const xd_gemm_config_t *config);
typedef xd_status_t xd_indexed_fn(const void *a, const int stride_a[], const void *b,
                                  const int stride_b[], void *c, const int stride_c[],
                                  int index_stride, int index_base, int batchsize,
                                  const xd_gemm_config_t *config);
typedef xd_status_t xd_strided_fn(const void *a, int64_t stride_a, const void *b, int64_t stride_b,
                                  void *c, int64_t stride_c, int64_t batchsize,
                                  const xd_gemm_config_t *config);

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
    /* An xd_batch_fn that prefetches to L1, for items in L2. It is only wanted on a core that
     * `fetches_to_l2`, where XD_ENTRY_PREFETCHING would do nothing for them. */
    XD_ENTRY_FROM_L2,
    /* The loops for short batches, in the order of xd_batch_form_t: an xd_pointers_fn, an
     * xd_indexed_fn and an xd_strided_fn. */
    XD_ENTRY_POINTERS,
    XD_ENTRY_INDEXED,
    XD_ENTRY_STRIDED,
    XD_ENTRY_OFFLOAD, /* only from a tier that offloads, and then instead of all those above */
    /* `first`, `later` and `whole` of xd_block_kernels_t, in lib/cpu/driver.h. */
    XD_ENTRY_FIRST_BLOCK,
    XD_ENTRY_LATER_BLOCK,
    XD_ENTRY_WHOLE,
    XD_ENTRY_UNMAPPED, /* a generated xd_call_fn that leaves out the epilogue's `map`, and
                        * reads neither sizes nor the slot from its config */
    XD_GEMM_ENTRY_POINTS
};

/* `form` is the batch's. If it is a constant, the branches compile away. */
XD_INLINE xd_operands_t xd_item_as(const xd_batch_t *batch, int64_t item,
                                   const xd_batch_form_t form) {
    const xd_source_t *source = batch->source;
    return (xd_operands_t){xd_pointer(xd_source_address(&source[XD_OPERAND_A], item, form)),
                           xd_pointer(xd_source_address(&source[XD_OPERAND_B], item, form)),
                           xd_pointer(xd_source_address(&source[XD_OPERAND_C], item, form))};
}

XD_INLINE xd_operands_t xd_batch_item(const xd_batch_t *batch, int64_t item) {
    return xd_item_as(batch, item, batch->form);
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
