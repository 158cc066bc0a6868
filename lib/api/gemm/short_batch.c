/* xd_gemm_strided, xd_gemm_index and xd_gemm_batch. The checks in batch.c take longer than the
 * items of a short batch, so each of these begins with a quick test for the usual one. Once that
 * has its generated loop, which takes the same arguments, the call is a jump.
 *
 * This file is compiled without vector registers; lib/meson.build says why. */
#include <xd/batch.h>

#include "jit/config.h"
#include "lib/api/gemm/batch.h"
#include "lib/threads/threads.h"

/* The config's slot, if the batch is too short for threads or prefetching, and the config is warm,
 * runs on the CPU and touches all three operands. Otherwise NULL. It takes any arguments. */
XD_INLINE xd_slot_t *slot_if_short(const xd_gemm_config_t *config, int64_t count) {
    enum { MOST_ITEMS = 1 << 16 };
    xd_slot_t *slot = config ? xd_config_slot(config) : NULL;
    if (!slot || count < 1 || count > MOST_ITEMS || xd_slot_is_counting(slot) ||
        atomic_load_explicit(&slot->offload, memory_order_relaxed) ||
        slot->meter.weight * count >= 2 * (int64_t)XD_LEAST_SHARE)
        return NULL;
    const xd_product_t *product = &slot->request.problem.gemm.product;
    return product->m > 0 && product->k > 0 ? slot : NULL;
}

/* The loop at `place`, if the slot has it and no longer follows its uses; otherwise NULL. */
XD_INLINE xd_entry_fn *settled_loop(const xd_slot_t *slot, int place) {
    const xd_kernel_t *kernel = xd_slot_cpu_kernel(slot);
    xd_entry_fn *loop = xd_entry_point(kernel, place);
    if (!loop || atomic_load_explicit(&slot->meter.on, memory_order_relaxed))
        return NULL;
    xd_set_last_tier(kernel->tier->name);
    return loop;
}

/* A short batch for which settled_loop has returned NULL. End it with xd_end_uses. */
typedef struct {
    xd_slot_t *slot;
    const xd_kernel_t *kernel;
    xd_entry_fn *loop; /* may be NULL */
    xd_running_t running;
} followed_t;

XD_INLINE followed_t begin_followed(const xd_gemm_config_t *config, int place, int64_t count) {
    xd_slot_t *slot = xd_config_slot(config);
    xd_slot_want_entry(slot, place);
    const xd_kernel_t *kernel = xd_config_cpu_kernel(config);
    xd_set_last_tier(kernel->tier->name);
    return (followed_t){slot, kernel, xd_entry_point(kernel, place),
                        xd_begin_uses(slot, (uint64_t)count)};
}

XD_INLINE void run_items(const xd_kernel_t *kernel, const xd_gemm_config_t *config,
                         const xd_batch_form_t form, int64_t count, xd_source_t a, xd_source_t b,
                         xd_source_t c) {
    xd_run_items(kernel, &(xd_batch_t){config, form, {a, b, c}, count, false}, 0, count, 0);
}

/* Items that all update one C take the general loop, which can keep it in registers. */
__attribute__((noinline)) static xd_status_t
follow_strided(const void *a, int64_t stride_a, const void *b, int64_t stride_b, void *c,
               int64_t stride_c, int64_t batchsize, const xd_gemm_config_t *config) {
    const followed_t f =
        begin_followed(config, stride_c ? XD_ENTRY_STRIDED : XD_ENTRY_BATCH, batchsize);
    const int size = xd_element_size(config, XD_OPERAND_A);
    if (f.loop && stride_c)
        ((xd_strided_fn *)f.loop)(a, stride_a, b, stride_b, c, stride_c, batchsize, config);
    else
        run_items(f.kernel, config, XD_BATCH_STRIDES, batchsize,
                  xd_stride_source(a, stride_a, size), xd_stride_source(b, stride_b, size),
                  xd_stride_source(c, stride_c, xd_element_size(config, XD_OPERAND_C)));
    xd_end_uses(f.slot, f.running);
    return XD_OK;
}

xd_status_t xd_gemm_strided(const void *a, int64_t stride_a, const void *b, int64_t stride_b,
                            void *c, int64_t stride_c, int64_t batchsize,
                            const xd_gemm_config_t *config) {
    const xd_slot_t *slot = slot_if_short(config, batchsize);
    if (!slot || !a || !b || !c || (uint64_t)(stride_a | stride_b | stride_c) > INT32_MAX ||
        (stride_c != 0 && stride_c < (int64_t)config->shape.ldc * config->shape.n))
        return xd_checked_strided(a, stride_a, b, stride_b, c, stride_c, batchsize, config);
    xd_strided_fn *loop = stride_c ? (xd_strided_fn *)settled_loop(slot, XD_ENTRY_STRIDED) : NULL;
    return (loop ? loop : follow_strided)(a, stride_a, b, stride_b, c, stride_c, batchsize, config);
}

__attribute__((noinline)) static xd_status_t
follow_index(const void *a, const int stride_a[], const void *b, const int stride_b[], void *c,
             const int stride_c[], int index_stride, int index_base, int batchsize,
             const xd_gemm_config_t *config) {
    const followed_t f = begin_followed(config, XD_ENTRY_INDEXED, batchsize);
    const int size = xd_element_size(config, XD_OPERAND_A);
    if (f.loop)
        ((xd_indexed_fn *)f.loop)(a, stride_a, b, stride_b, c, stride_c, index_stride, index_base,
                                  batchsize, config);
    else
        run_items(f.kernel, config, XD_BATCH_INDICES, batchsize,
                  xd_index_source(a, stride_a, index_stride, index_base, size),
                  xd_index_source(b, stride_b, index_stride, index_base, size),
                  xd_index_source(c, stride_c, index_stride, index_base,
                                  xd_element_size(config, XD_OPERAND_C)));
    xd_end_uses(f.slot, f.running);
    return XD_OK;
}

xd_status_t xd_gemm_index(const void *a, const int stride_a[], const void *b, const int stride_b[],
                          void *c, const int stride_c[], int index_stride, int index_base,
                          int batchsize, const xd_gemm_config_t *config) {
    const xd_slot_t *slot = slot_if_short(config, batchsize);
    if (!slot || !a || !b || !c || !stride_a || !stride_b || !stride_c ||
        index_stride < (int)sizeof(int))
        return xd_checked_index(a, stride_a, b, stride_b, c, stride_c, index_stride, index_base,
                                batchsize, config);
    xd_indexed_fn *loop = (xd_indexed_fn *)settled_loop(slot, XD_ENTRY_INDEXED);
    return (loop ? loop : follow_index)(a, stride_a, b, stride_b, c, stride_c, index_stride,
                                        index_base, batchsize, config);
}

__attribute__((noinline)) static xd_status_t follow_pointers(const void *a[], const void *b[],
                                                             void *c[], int batchsize,
                                                             const xd_gemm_config_t *config) {
    const followed_t f = begin_followed(config, XD_ENTRY_POINTERS, batchsize);
    if (f.loop)
        ((xd_pointers_fn *)f.loop)(a, b, c, batchsize, config);
    else
        run_items(f.kernel, config, XD_BATCH_POINTERS, batchsize, xd_pointer_source(a),
                  xd_pointer_source(b), xd_pointer_source((const void *const *)c));
    xd_end_uses(f.slot, f.running);
    return XD_OK;
}

XD_INLINE bool has_all_pointers(const void *a[], const void *b[], void *c[], int count) {
    for (int i = 0; i < count; i++)
        if (!a[i] || !b[i] || !c[i])
            return false;
    return true;
}

xd_status_t xd_gemm_batch(const void *a[], const void *b[], void *c[], int batchsize,
                          const xd_gemm_config_t *config) {
    const xd_slot_t *slot = slot_if_short(config, batchsize);
    if (!slot || !a || !b || !c || !has_all_pointers(a, b, c, batchsize))
        return xd_checked_pointers(a, b, c, batchsize, config);
    xd_pointers_fn *loop = (xd_pointers_fn *)settled_loop(slot, XD_ENTRY_POINTERS);
    return (loop ? loop : follow_pointers)(a, b, c, batchsize, config);
}
