/* The emitter of solves. Its plan is an xd_solve_plan_t, and its function an xd_solve_fn. */
#ifndef XD_JIT_LLVM_EMIT_SOLVE_H
#define XD_JIT_LLVM_EMIT_SOLVE_H

#include "jit/llvm/emit/emit.h"

xd_flat_emitter_fn xd_emit_solve;

#endif
