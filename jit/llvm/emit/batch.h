/* The loop over the items of a batch. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_BATCH_H
#define XD_JIT_LLVM_EMIT_BATCH_H

#include "jit/llvm/emit/ir.h"

/* Emits the body of an xd_batch_fn. */
void xd_emit_batch(xd_ir_t *ir);

#endif
