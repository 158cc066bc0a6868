/* Turns an xd_sparse_plan_t into an xd_compiled_panel_fn. The contract of jit/llvm/emit/ir.h
 * applies. */
#ifndef XD_JIT_LLVM_SPARSE_EMIT_H
#define XD_JIT_LLVM_SPARSE_EMIT_H

#include <llvm-c/Core.h>

void xd_emit_sparse(LLVMModuleRef module, const char *name, const void *plan);

#endif
