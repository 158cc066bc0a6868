/* The loop over the items of a batch. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_BATCH_H
#define XD_JIT_LLVM_EMIT_BATCH_H

#include "jit/llvm/emit/ir.h"

/* Emits the body of a function of XD_ROLE_BATCH or XD_ROLE_SHORT_BATCH. */
void xd_emit_batch(xd_ir_t *ir);

/* The type of that function. */
LLVMTypeRef xd_batch_function_type(const xd_ir_t *ir);

#endif
