/* The running sums of a plan with slices, which wait on the stack from one slice to the next. They
 * lie there in the order of the tiles, a whole vector each. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_SLICES_H
#define XD_JIT_LLVM_EMIT_SLICES_H

#include "jit/llvm/emit/sums.h"

/* Sets all running sums to +0, and returns the address of the first. */
xd_value_t xd_clear_running_sums(xd_ir_t *ir);

/* Sets the tile's sums to those at ir->running_sums. */
void xd_resume_sums(xd_ir_t *ir, xd_tile_t *tile);

/* Stores the tile's sums there if ir->suspends, and advances ir->running_sums to the next tile. */
void xd_leave_sums(xd_ir_t *ir, const xd_tile_t *tile);

#endif
