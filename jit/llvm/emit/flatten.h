/* Sums for a plan that is `flattened`: all of a tiny C lies in a few vectors as it does in memory,
 * so a vector holds several columns. A and B are loaded whole, and shuffles bring each lane its
 * factors. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_FLATTEN_H
#define XD_JIT_LLVM_EMIT_FLATTEN_H

#include "jit/llvm/emit/ir.h"

/* Sets `sums` to the sums over all of k, with a vector for each span of plan->flattened. */
void xd_emit_flattened_sums(xd_ir_t *ir, xd_matrices_t x, xd_value_t sums[XD_MAX_SPANS]);

#endif
