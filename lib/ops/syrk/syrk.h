/* Runs a SYRK or SYR2K whose arguments have been checked; lib/ops/syrk/tiling.h explains "tile" and
 * "narrow". Each tile's GEMM writes plain sums to a buffer, and a separate merge applies alpha and
 * beta and keeps to the triangle. So one set of kernels serves both triangles and all scalars, and
 * the position of the tiles' edges changes no bit.
 *
 * Any thread may call these functions. They keep no pointer and return no error: short of memory,
 * xd_syrk_narrow declines and xd_syrk_wide uses smaller tiles. */
#ifndef XD_LIB_OPS_SYRK_SYRK_H
#define XD_LIB_OPS_SYRK_SYRK_H

#include "lib/cpu/shallow.h"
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

/* Runs one task's share of a job that is an xd_syrk_call_t. It uses xd_syrk_in_bands where that
 * suits. It accepts any size, but is slow for other narrow calls. */
xd_task_fn xd_syrk_wide;

/* Runs all of a narrow call on this thread; xd_syrk_multiplies must hold. Returns false, with C
 * untouched, if it gets no scratch buffer. */
bool xd_syrk_narrow(const xd_syrk_call_t *syrk);

/* Only one-shot calls may run without tiles: xd_gemm_tier reports the tier of a dispatched config's
 * tiles, so its calls must run on them. */
static inline bool xd_syrk_may_skip_tiles(const xd_syrk_call_t *call) {
    return call->tiling.one_shot && !xd_chain_is_eager(xd_config_chain(call->config));
}

/* Whether a call on one thread is best run by xd_syrk_shallow; xd_syrk_multiplies must hold. */
bool xd_syrk_is_shallow(const xd_syrk_call_t *syrk);

/* Runs all of such a call on this thread, with no tiles but to their bits. `narrow` is what
 * xd_is_narrow says of it. Both functions read only the shape of the config, and only `terms` of
 * the tiling. Returns false, with C untouched, if it needs a scratch buffer and gets none. */
bool xd_syrk_shallow(const xd_syrk_call_t *syrk, bool narrow);

/* Whether a call is best run by xd_syrk_in_bands; xd_syrk_multiplies must hold. */
bool xd_syrk_suits_bands(const xd_syrk_call_t *syrk);

/* Updates the rows of C from `first` to just before `end`, of which there is at least one, on this
 * thread and with no tiles. Returns false, with C untouched, if it gets no scratch buffer. */
bool xd_syrk_in_bands(const xd_syrk_call_t *syrk, int first, int end);

/* Runs a call of whose time choosing tiles would be a good part, with no tiles but to the bits of
 * xd_syrk_narrow. Returns false, having done nothing, for any other. xd_syrk_multiplies must hold.
 * It reads only the shape of the config, and only `terms` of the tiling. */
bool xd_syrk_if_tiny(const xd_syrk_call_t *syrk);

/* The sizes up to which, and beyond which, a complex SYR2K is summed as GEMVs. */
enum { XD_GEMV_ROWS = 2, XD_GEMV_STEPS = 16 };

/* Whether an update has no tiles, and each of its columns is summed as a GEMV. That suits a SYRK
 * more often, since it sums only the triangle. */
static inline bool xd_syrk_uses_gemv(const xd_gemm_shape_t *s, int terms) {
    if (!xd_is_complex(s->datatype))
        return false;
    return terms == 1 ? s->n <= (s->k > XD_GEMV_STEPS / 2 ? 2 : 1) * XD_GEMV_ROWS
                      : s->n <= XD_GEMV_ROWS && s->k > XD_GEMV_STEPS;
}

/* Runs all of such a call on this thread; xd_syrk_multiplies must hold. */
void xd_syrk_by_gemv(const xd_syrk_call_t *syrk);

/* Whether XD_SYRK_BLAS sends this config's calls to the BLAS that the process has linked. */
bool xd_syrk_uses_blas(const xd_gemm_config_t *config);

/* Runs the whole call through that BLAS; xd_syrk_uses_blas must have returned true. */
void xd_syrk_by_blas(const xd_syrk_call_t *syrk);

static inline bool xd_syrk_has_tiles(const xd_gemm_config_t *config) {
    return xd_config_needs(config, XD_OPERAND_A) && !xd_syrk_uses_blas(config) &&
           !xd_syrk_uses_gemv(&config->shape, xd_tiling(config).terms);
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

/* The operand that gives C its rows in this term: 0 for A, and 1 for B. The upper triangle takes
 * the terms in the other order, so that it has the sums of its mirror image. */
XD_INLINE int xd_syrk_row_operand(const xd_syrk_call_t *call, int term) {
    return call->upper ? call->tiling.terms - 1 - term : term;
}

/* The strides of A (`operand` 0) or B (1), seen as an n x k matrix. */
XD_INLINE xd_strides_t xd_syrk_strides(const xd_syrk_call_t *call, int operand) {
    const xd_gemm_shape_t *s = &call->config->shape;
    return xd_strides(s->transa, operand ? s->ldb : s->lda);
}

/* The address of element (row, step) of that matrix. */
XD_INLINE const char *xd_syrk_operand_at(const xd_syrk_call_t *call, int operand, int64_t row,
                                         int64_t step) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_strides_t strides = xd_syrk_strides(call, operand);
    return call->operand[operand] +
           (row * strides.row + step * strides.col) * xd_type_size(s->datatype);
}

XD_INLINE char *xd_syrk_c_at(const xd_syrk_call_t *call, int64_t row, int64_t col) {
    const xd_gemm_shape_t *s = &call->config->shape;
    return call->c + (row + col * s->ldc) * xd_type_size(s->datatype);
}

/* The call's triangle of a square of n x n sums on the diagonal. */
XD_INLINE xd_sums_t xd_syrk_triangle(const xd_syrk_call_t *call, const void *sums, const void *more,
                                     int ld, int n) {
    return (xd_sums_t){sums, more, ld, n, n, call->upper ? -n : 0, call->upper ? 0 : n};
}

/* Merges the triangle of a SYR2K's n x n `sums` of A B', and of their transpose, into C. It adds
 * the two in the lower triangle's order. `more` has as much room as `sums`. */
void xd_syr2k_merge_square(const xd_syrk_call_t *call, const xd_cpu_kernel_t *kernel,
                           const char *sums, char *more, int ld, xd_scalars_t scalars);

/* The same for either kind of update. */
XD_INLINE void xd_syrk_merge_square(const xd_syrk_call_t *call, const xd_cpu_kernel_t *kernel,
                                    const char *sums, char *more, int ld, xd_scalars_t scalars) {
    const xd_gemm_shape_t *s = &call->config->shape;
    if (call->tiling.terms == 2) {
        xd_syr2k_merge_square(call, kernel, sums, more, ld, scalars);
        return;
    }
    const xd_sums_t all = xd_syrk_triangle(call, sums, NULL, ld, s->n);
    kernel->merge(&all, &scalars, call->c, s->ldc);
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

/* The generic kernel for the columns of an update's triangle. */
XD_INLINE const xd_cpu_kernel_t *xd_syrk_kernel(const xd_gemm_shape_t *s) {
    return xd_column_kernel(s->datatype, s->n, XD_NARROW_TRIANGLE);
}

#endif
