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

/* The same for the bytes of an xd_flat_plan_t, which xd_emit_flat passes on to their emitter. */
typedef void xd_flat_emitter_fn(LLVMModuleRef module, const char *name, const void *plan);
xd_flat_emitter_fn xd_emit_flat;

#endif
