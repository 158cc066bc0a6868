/* The last stage of a tile or of a group of dot products: from sums to C. The contract of ir.h
 * applies. */
#ifndef XD_JIT_LLVM_EMIT_FINISH_H
#define XD_JIT_LLVM_EMIT_FINISH_H

#include "jit/llvm/emit/ir.h"

/* Returns alpha * sum + beta * old. `old` is NULL if beta is 0. */
xd_value_t xd_emit_merge(xd_ir_t *ir, xd_value_t sum, xd_value_t old, int lanes);

/* Stores alpha * sums + beta * C, after the epilogue, in column `col` of the tile that begins at c.
 * There are `count` sums, one for each span. Call it for a tile's columns in order, from 0. */
void xd_emit_finish(xd_ir_t *ir, const xd_value_t sums[], const xd_row_span_t spans[], int count,
                    xd_matrix_t c, int col);

/* xd_emit_finish for all columns of a tile, where sums[j] are those of column j. If C has
 * contiguous rows, as in a swapped product, it moves pieces of rows rather than single elements. */
void xd_emit_finish_tile(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], const xd_strip_t *strip,
                         int columns, xd_matrix_t c);

#endif
