#include "lib/tiers/cpu/generic.h"

#include "lib/cpu/blocking.h"
#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/shallow.h"
#include "lib/threads/threads.h"

const xd_tier_t xd_generic_tier = {.name = "generic"};

XD_INLINE xd_operands_t operands_of(const xd_product_t *product, const void *a, const void *b,
                                    void *c) {
    return product->swapped ? (xd_operands_t){b, a, c} : (xd_operands_t){a, b, c};
}

xd_drive_t xd_generic_drive(const xd_gemm_config_t *config, const xd_product_t *product,
                            const void *a, const void *b, void *c) {
    const xd_kernel_t *kernel = xd_config_cpu_kernel(config);
    return (xd_drive_t){
        config, product,
        .block_kernels = {(xd_call_fn *)xd_entry_point(kernel, XD_ENTRY_FIRST_BLOCK),
                          (xd_call_fn *)xd_entry_point(kernel, XD_ENTRY_LATER_BLOCK),
                          (xd_call_fn *)xd_entry_point(kernel, XD_ENTRY_WHOLE)},
        .operands = operands_of(product, a, b, c)};
}

/* Runs a product for which xd_is_shallow_complex or xd_skips_lowering holds, without its bias,
 * activation and map. */
static void multiply_complex(const xd_gemm_config_t *config, const xd_product_t *product,
                             bool shallow, xd_operands_t x) {
    const bool imaginary = xd_is_imaginary(product->epilogue);
    const xd_gemm_shape_t *s = &config->shape;
    const xd_complex_gemm_t gemm = {s->m,
                                    s->n,
                                    s->k,
                                    x.a,
                                    x.b,
                                    x.c,
                                    xd_strides(s->transa, s->lda),
                                    xd_strides(s->transb, s->ldb),
                                    s->ldc,
                                    s->transa == 'C',
                                    s->transb == 'C',
                                    {s->alpha, s->beta, imaginary ? xd_pair_value(config, 0) : 0,
                                     imaginary ? xd_pair_value(config, 1) : 0},
                                    product->order.kc == XD_KC_FEW};
    if (shallow)
        xd_multiply_shallow(s->datatype, &gemm);
    else
        xd_column_kernel(s->datatype, s->m, XD_NARROW_COMPLEX)->gemm(&gemm);
}

/* Runs a product that is not lowered, one block of k after another. */
static void multiply_blocks(const xd_cpu_kernel_t *kernel, const xd_product_t *product,
                            const xd_gemm_shape_t *shape, xd_operands_t x) {
    enum { STREAMED_ROWS = 12 }; /* whole tiles of dot products */
    const int64_t size = xd_type_size(product->type),
                  rows = xd_streams_rows(product) ? STREAMED_ROWS : product->m;
    xd_product_t block = *product;
    for (int64_t i = 0; i < product->m; i += rows) {
        const char *a = (const char *)x.a + i * product->a.row * size;
        block.m = (int)xd_min(rows, product->m - i);
        for (int64_t p = 0; p < product->k; p += block.k) {
            block.k = (int)xd_min(product->order.kc, product->k - p);
            kernel->multiply(&block, shape->alpha, p ? 1 : shape->beta,
                             a + p * product->a.col * size,
                             (const char *)x.b + p * product->b.row * size,
                             (char *)x.c + i * product->c.row * size);
        }
    }
}

XD_INLINE void run(const xd_batch_t *batch, int64_t first, int64_t end, bool serial) {
    const xd_gemm_config_t *config = batch->config;
    xd_slot_t *slot = xd_config_slot(config);
    xd_product_t own;
    if (!slot)
        own = xd_gemm_product(&config->shape, &xd_config_chain(config)->options);
    const xd_product_t *product = slot ? &slot->request.problem.gemm.product : &own;
    const xd_cpu_kernel_t *kernel = xd_word_kernel(product);
    const bool plain = !xd_is_lowered(product);
    const double cost = slot ? slot->job.cost : xd_product_cost(product);
    const bool small = plain && xd_is_small(product) && (serial || !xd_may_share(cost));
    const bool shallow = !plain && xd_is_shallow_complex(product);
    /* A generated kernel comes here for the sake of the driver, which then runs its code. */
    const bool whole =
        small || ((plain ? xd_skips_packing(product) : shallow || xd_skips_lowering(product)) &&
                  xd_config_cpu_kernel(config)->tier == &xd_generic_tier &&
                  (serial || xd_threads_for(cost) == 1));
    if (slot && small && !slot->fallback_state && !xd_may_share(cost) &&
        !xd_epilogue_code(product->epilogue))
        slot->fallback_state = kernel;
    for (int64_t i = first; i < end; i++) {
        const xd_operands_t item = xd_batch_item(batch, i);
        if (whole) {
            const xd_operands_t x = operands_of(product, item.a, item.b, item.c);
            if (small)
                kernel->multiply(product, config->shape.alpha, config->shape.beta, x.a, x.b, x.c);
            else if (plain)
                multiply_blocks(kernel, product, &config->shape, x);
            else
                multiply_complex(config, product, shallow, x);
            if (xd_has_arithmetic(product->epilogue))
                kernel->finish(product, config, x.c);
            if (product->epilogue.mapped)
                xd_map_region(&(xd_region_t){product, config, 0, 0, product->m, product->n, x.c});
        } else {
            xd_drive_t job = xd_generic_drive(config, product, item.a, item.b, item.c);
            job.serial = serial;
            xd_drive(&job);
        }
    }
}

__attribute__((noinline)) static xd_status_t run_one(const xd_gemm_config_t *config, const void *a,
                                                     const void *b, void *c, bool serial) {
    const xd_batch_t batch = xd_batch_of_one(config, a, b, c);
    run(&batch, 0, 1, serial);
    return XD_OK;
}

/* Once `run` has found that a slot's product needs nothing but its kernel's `multiply`, it leaves
 * that kernel in the slot. Finding it out takes a fifth of the time of a tiny product. */
XD_INLINE xd_status_t call(const xd_gemm_config_t *config, const void *a, const void *b, void *c,
                           bool serial) {
    const xd_slot_t *slot = xd_config_slot(config);
    const xd_cpu_kernel_t *kernel =
        slot ? atomic_load_explicit(&slot->fallback_state, memory_order_relaxed) : NULL;
    if (!kernel)
        return run_one(config, a, b, c, serial);
    const xd_product_t *product = &slot->request.problem.gemm.product;
    const xd_operands_t x = operands_of(product, a, b, c);
    kernel->multiply(product, config->shape.alpha, config->shape.beta, x.a, x.b, x.c);
    return XD_OK;
}

xd_status_t xd_generic_call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    return call(config, a, b, c, false);
}

xd_status_t xd_generic_serial(const xd_gemm_config_t *config, const void *a, const void *b,
                              void *c) {
    return call(config, a, b, c, true);
}

__attribute__((noinline)) static xd_status_t run_sample(const xd_gemm_config_t *config,
                                                        const void *a, const void *b, void *c) {
    xd_slot_sample(xd_config_slot(config), 1);
    return xd_generic_call(config, a, b, c);
}

xd_status_t xd_generic_sampling(const xd_gemm_config_t *config, const void *a, const void *b,
                                void *c) {
    if (__builtin_expect(!xd_meter_count_down(&xd_config_slot(config)->meter, 1, false), 0))
        return run_sample(config, a, b, c);
    return call(config, a, b, c, false);
}

void xd_generic_batch(const xd_batch_t *batch, int64_t first, int64_t end, int64_t ahead) {
    (void)ahead;
    run(batch, first, end, true);
}
