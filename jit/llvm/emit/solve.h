/* The emitter of solves. Its plan is an xd_solve_plan_t, and its function an xd_solve_fn. */
#ifndef XD_JIT_LLVM_EMIT_SOLVE_H
#define XD_JIT_LLVM_EMIT_SOLVE_H

#include "jit/llvm/emit/ir.h"

void xd_emit_solve(LLVMModuleRef module, const char *name, const void *bytes);

#endif
