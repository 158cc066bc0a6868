/* The loop over k of a register tile, which loads words of A and B (load.h) and multiplies them
 * into its sums. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_SUMS_H
#define XD_JIT_LLVM_EMIT_SUMS_H

#include "jit/llvm/emit/ir.h"

typedef struct {
    const xd_strip_t *strip;
    int columns;
    xd_matrix_t panel; /* to which a packing tile copies A; for any other, its `base` is NULL */
    bool of_offsets;   /* multiplies A by XD_OFFSET_ZEROS instead of B */
    int elements;      /* of k that are left from word 0 on, or INT32_MAX if no word is partial */
    /* With `permutes_b`: the words before `pieces_end` lie in whole pieces of B, and each column
     * has its latest piece here. */
    int pieces_end;
    xd_value_t pieces[XD_MAX_COLUMNS];
    /* NULL, or a mask for those multiply-adds of a loop whose B is shuffled. It makes LLVM leave
     * each sum in its register. Moving it to that of B would take spare registers to undo.
     * Only AVX-512 has such masks. */
    xd_value_t all_lanes;
    /* By column and span. Columns that share a folded vector have it in the first of them. */
    xd_value_t sums[XD_MAX_COLUMNS][XD_MAX_SPANS];
} xd_tile_t;

/* Starts those of the tile's sums that are NULL, and adds the first `k` words. Returns x with A and
 * B advanced past them. */
xd_matrices_t xd_emit_sums(xd_ir_t *ir, xd_tile_t *tile, xd_matrices_t x, int k);

/* Adds word p to the sums, in a plan that does not transpose A in its tiles. */
void xd_emit_step(xd_ir_t *ir, xd_tile_t *tile, const xd_matrices_t *x, int p);

/* With dot.offset, each byte of B has 128 added. This sets ir->initial_sums to minus the product of
 * the strip's A and those offsets, which cancels them. */
void xd_emit_initial_sums(xd_ir_t *ir, const xd_strip_t *strip, xd_matrices_t x);

#endif
