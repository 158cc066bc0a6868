/* Runs a checked SYRK or SYR2K. A tile's GEMM leaves its sums in scratch, and only then do they
 * meet the scalars and the edge of the triangle. So one set of kernels serves both triangles and
 * all scalars, and where the tiles' edges fall changes no bit. */
#ifndef XD_LIB_OPS_SYRK_SYRK_H
#define XD_LIB_OPS_SYRK_SYRK_H

#include "lib/ops/syrk/tiling.h"
#include "lib/threads/threads.h"
#include "lib/tiers/generic.h"

/* The sums that either way of running keeps on the stack, twice over. */
enum { XD_STACK_SUMS = 1024 };

typedef struct {
    const xd_gemm_config_t *config;
    xd_tiling_t tiling; /* with the terms of this call */
    bool upper;
    xd_scalars_t scalars;
    const char *operand[2];
    char *c;
} xd_syrk_call_t;

/* One task's share of any xd_syrk_call_t; slow for a narrow one. */
xd_task_fn xd_syrk_wide;

/* All of a narrow update with something to multiply. False, with C untouched, if memory is short.
 */
bool xd_syrk_narrow(const xd_syrk_call_t *syrk);

/* Whether XD_SYRK_BLAS hands updates of this config to the process's BLAS. */
bool xd_syrk_uses_blas(const xd_gemm_config_t *config);
void xd_syrk_by_blas(const xd_syrk_call_t *syrk);

static inline bool xd_syrk_has_tiles(const xd_gemm_config_t *config) {
    return xd_config_needs(config, XD_OPERAND_A) && !xd_syrk_uses_blas(config);
}

static inline bool xd_syrk_multiplies(const xd_syrk_call_t *u) {
    return u->config->shape.n > 0 && u->config->shape.k > 0 &&
           (u->scalars.alpha != 0 || u->scalars.alpha_imaginary != 0);
}

/* Beta goes only with the first sums. */
XD_INLINE xd_scalars_t xd_syrk_scalars(const xd_syrk_call_t *u, bool first) {
    return first ? u->scalars : (xd_scalars_t){u->scalars.alpha, 1, u->scalars.alpha_imaginary, 0};
}

/* Where a row of A (0) or B (1), as n x k matrices, reaches a step along k. */
XD_INLINE const char *xd_syrk_operand_at(const xd_syrk_call_t *u, int operand, int64_t row,
                                         int64_t step) {
    const xd_gemm_shape_t *s = &u->config->shape;
    const xd_strides_t strides = xd_strides(s->transa, operand ? s->ldb : s->lda);
    return u->operand[operand] +
           (row * strides.row + step * strides.col) * xd_type_size(s->datatype);
}

/* Runs a tile on this thread, and returns its tier. A pinned one took every tile at the dispatch.
 */
XD_INLINE const xd_tier_t *xd_run_tile(const xd_gemm_config_t *tile, const void *a, const void *b,
                                       void *sums) {
    if (!xd_config_slot(tile) || xd_slot_is_counting(xd_config_slot(tile)))
        xd_note_config("call", tile, 1);
    const xd_kernel_t *kernel = xd_config_cpu_kernel(tile);
    if (xd_call_entry(kernel) == xd_generic_call)
        xd_batch_entry(kernel)(tile, &(xd_operands_t){a, b, sums}, &(xd_operands_t){a, b, sums}, 1);
    else
        xd_call_entry(kernel)(tile, a, b, sums);
    return kernel->tier;
}

#endif
