/* Vectors that hold a span of few rows for two or four adjacent columns. Two columns take a half
 * each. Four take the quarters in the order 0, 2, 1, 3, so that they are one blend of two pairs.
 * Lanes to spare repeat others, and so raise no exception of their own. The contract of ir.h
 * applies. */
#ifndef XD_JIT_LLVM_EMIT_FOLD_H
#define XD_JIT_LLVM_EMIT_FOLD_H

#include "jit/llvm/emit/ir.h"

/* Sets ir->blend_masks at the start of a function that folds 512-bit vectors. LLVM would turn a
 * blend whose mask it knew into a shuffle across the vector. On Zen 5 those compete with the
 * multiply-adds for a pipe, whereas blends do not. */
void xd_prepare_folding(xd_ir_t *ir);

/* Folds the columns of a tile as they come. It starts with only `columns` set. */
typedef struct {
    int columns;
    xd_value_t even;     /* the latest column with an even number */
    xd_value_t pairs[2]; /* the latest four columns, folded by twos */
} xd_folding_t;

/* Takes column `column` as x, a whole vector that repeats its value. Returns the folded vector of
 * `fold` columns if this is the last of them, and otherwise NULL. With a `fold` of 1, that is x.
 * Columns must come in order, each with one or more values of `fold`. */
xd_value_t xd_fold_column(xd_ir_t *ir, xd_folding_t *folding, xd_value_t x, int column, int fold);

/* Replaces the folded vectors of a tile by a vector for each span and column. */
void xd_unfold(xd_ir_t *ir, xd_value_t vectors[][XD_MAX_SPANS], const xd_strip_t *strip,
               int columns);

/* The lanes of the vectors that hold the sums of span number `span`. */
static inline int xd_sum_lanes(const xd_strip_t *strip, int span) {
    return strip->spans[xd_fold(strip, span) > 1 ? 0 : span].lanes;
}

#endif
