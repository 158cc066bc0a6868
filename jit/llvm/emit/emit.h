/* Turns a plan into a function of LLVM IR. This is the folder's only header for outside use. Within
 * the folder, calls and includes run one way:
 *
 *     emit -> batch -> product -> tile, dot -> pack, finish -> load, epilogue -> ir
 *
 * The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_EMIT_H
#define XD_JIT_LLVM_EMIT_EMIT_H

#include "jit/llvm/emit/ir.h"

/* Adds a function called `name` to the module, which owns it. Its signature is that of the plan's
 * role. */
void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan);

#endif
