/* Runs a SYRK or SYR2K whose arguments have been checked; lib/ops/syrk/tiling.h explains "tile" and
 * "narrow". Each tile's GEMM writes plain sums to a buffer, and a separate merge applies alpha and
 * beta and keeps to the triangle. So one set of kernels serves both triangles and all scalars, and
 * the position of the tiles' edges changes no bit.
 *
 * Any thread may call these functions. They keep no pointer and return no error: short of memory,
 * xd_syrk_narrow declines and xd_syrk_wide uses smaller tiles. */
#ifndef XD_LIB_OPS_SYRK_SYRK_H
#define XD_LIB_OPS_SYRK_SYRK_H

#include "lib/ops/syrk/tiling.h"
#include "lib/threads/threads.h"
#include "lib/tiers/cpu/generic.h"

/* xd_syrk_narrow and xd_syrk_wide each have stack space for twice this many f64: for the sums of
 * each term. */
enum { XD_STACK_SUMS = 1024 };

typedef struct {
    const xd_gemm_config_t *config;
    xd_tiling_t tiling; /* the config's, but `terms` is this call's */
    bool upper;
    xd_scalars_t scalars;
    const char *operand[2]; /* A and B; both are A in a SYRK */
    char *c;
} xd_syrk_call_t;

/* Runs one task's share of a job that is an xd_syrk_call_t. It accepts any size, but is slow for a
 * narrow call. */
xd_task_fn xd_syrk_wide;

/* Runs all of a narrow call on this thread; xd_syrk_multiplies must hold. Returns false, with C
 * untouched, if it gets no scratch buffer. */
bool xd_syrk_narrow(const xd_syrk_call_t *syrk);

/* Whether a call is best run by xd_syrk_in_bands, if it gets only one thread. */
bool xd_syrk_suits_bands(const xd_syrk_call_t *syrk);

/* Runs all of such a call on this thread, with no tiles; xd_syrk_multiplies must hold. Returns
 * false, with C untouched, if it gets no scratch buffer. */
bool xd_syrk_in_bands(const xd_syrk_call_t *syrk);

/* Whether XD_SYRK_BLAS sends this config's calls to the BLAS that the process has linked. */
bool xd_syrk_uses_blas(const xd_gemm_config_t *config);

/* Runs the whole call through that BLAS; xd_syrk_uses_blas must have returned true. */
void xd_syrk_by_blas(const xd_syrk_call_t *syrk);

static inline bool xd_syrk_has_tiles(const xd_gemm_config_t *config) {
    return xd_config_needs(config, XD_OPERAND_A) && !xd_syrk_uses_blas(config);
}

static inline bool xd_syrk_multiplies(const xd_syrk_call_t *call) {
    return call->config->shape.n > 0 && call->config->shape.k > 0 &&
           (call->scalars.alpha != 0 || call->scalars.alpha_imaginary != 0);
}

/* The scalars for one merge. Beta applies only to the `first` merge into a part of C, and is 1 for
 * later ones. */
XD_INLINE xd_scalars_t xd_syrk_scalars(const xd_syrk_call_t *call, bool first) {
    return first ? call->scalars
                 : (xd_scalars_t){call->scalars.alpha, 1, call->scalars.alpha_imaginary, 0};
}

/* The address of element (row, step) of A (`operand` 0) or B (1), seen as an n x k matrix. */
XD_INLINE const char *xd_syrk_operand_at(const xd_syrk_call_t *call, int operand, int64_t row,
                                         int64_t step) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_strides_t strides = xd_strides(s->transa, operand ? s->ldb : s->lda);
    return call->operand[operand] +
           (row * strides.row + step * strides.col) * xd_type_size(s->datatype);
}

/* Runs a tile's GEMM on this thread, and returns the tier that ran it. No status is checked, since
 * a pinned tier that refuses a tile has already failed the dispatch. */
XD_INLINE const xd_tier_t *xd_run_tile(const xd_gemm_config_t *tile, const void *a, const void *b,
                                       void *sums) {
    if (!xd_config_slot(tile) || xd_slot_is_counting(xd_config_slot(tile)))
        xd_note_config("call", tile, 1);
    const xd_kernel_t *kernel = xd_config_cpu_kernel(tile);
    const xd_running_t running = xd_begin_uses(xd_config_slot(tile), 1);
    xd_serial_entry(kernel)(tile, a, b, sums);
    xd_end_uses(xd_config_slot(tile), running);
    return kernel->tier;
}

#endif
