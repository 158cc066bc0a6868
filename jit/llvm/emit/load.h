/* Loads from A and B, converting their elements to words as xd_lowering_t describes. A word is what
 * one lane multiplies in one instruction. `lines` is A, or B transposed: each row of it runs along
 * k. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_LOAD_H
#define XD_JIT_LLVM_EMIT_LOAD_H

#include "jit/llvm/emit/ir.h"

/* Loads word `word` of each line in a span. `steps` elements of k are left from word 0 on; the
 * fields of a word beyond them are filled as if the elements were zeros. */
xd_value_t xd_load_across(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, xd_row_span_t span,
                          int word, int steps);

/* Loads `count` whole words of one line, from `word` on. The line must be contiguous along k. */
xd_value_t xd_load_along(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, int line, int word,
                         int count);

/* Loads `count` whole words of column j from word p on, from a B that needs no conversion. With
 * more than one, B must be contiguous along k. */
xd_value_t xd_load_words_of_b(xd_ir_t *ir, xd_matrix_t b, int p, int j, int count);

/* Loads word p of such a B as a scalar. It may be partial: `steps` is as for xd_load_across. */
xd_value_t xd_load_b(xd_ir_t *ir, xd_matrix_t b, int p, int j, int steps);

/* Converts the bits of f16 or bf16 values to f32. */
xd_value_t xd_emit_widened(xd_ir_t *ir, xd_value_t x, xd_data_t type, int lanes);

/* Takes each group of `depth` lanes of `depth` vectors as a square, and transposes it. */
void xd_transpose_squares(xd_ir_t *ir, xd_value_t v[], int depth, int lanes);

/* Sets v[p] to column p of a span of consecutive rows, each of which has `words` columns and is
 * directly followed by the next. `words` is at most XD_MAX_SIDE. */
void xd_load_run(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int words, xd_value_t v[]);

/* Loads words of one span of an A with contiguous rows, from word `first` on and not beyond `end`:
 * as many as it can transpose at once, and at least one. Sets v to them, and returns their number.
 * Every one of them must be whole. */
int xd_load_rows(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int first, int end,
                 xd_value_t v[]);

#endif
