/* libxd's side of the LLVM module: finds it, and calls it only when it is safe to. */
#ifndef XD_JIT_LLVM_LOADER_H
#define XD_JIT_LLVM_LOADER_H

#include "jit/llvm/module.h"

/* Loads the module, unless it is loaded, to generate code for a CPU with these features. The others
 * need it open. */
bool xd_llvm_open(const char *features, xd_reason_t *reason);

xd_llvm_object_t *xd_llvm_compile(const xd_plan_t plans[], int count, xd_llvm_fn *functions[],
                                  xd_reason_t *reason);
void xd_llvm_discard(xd_llvm_object_t *object);

#endif
