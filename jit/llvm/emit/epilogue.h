/* The epilogue (bias, activation and conversion to C's type), and the values that a kernel reads
 * from its config. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_EPILOGUE_H
#define XD_JIT_LLVM_EMIT_EPILOGUE_H

#include "jit/llvm/emit/ir.h"

/* Broadcasts the double that is `offset` bytes into the config, converted to the kernel's type. */
xd_value_t xd_emit_scalar(xd_ir_t *ir, int64_t offset, int lanes);

/* Broadcasts value 0 or 1 of the config's pair: the bounds, the slope, or the imaginary parts of
 * alpha and beta. */
xd_value_t xd_emit_pair(xd_ir_t *ir, int which, int lanes);

/* Points ir->bias and ir->scale at a tile's values. Call it before the tile's xd_emit_epilogue. */
void xd_emit_epilogue_addresses(xd_ir_t *ir, xd_matrix_t tile);

/* Applies the epilogue to x, a span of the tile's column `col`. Returns what is to be stored in C.
 */
xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col);

#endif
