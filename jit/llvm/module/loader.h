/* libxd's side of the LLVM module: finds it, and calls it only while enough memory is left for
 * LLVM.
 *
 * No two of these functions may run at once; registry/tier.h promises that to the tier. No argument
 * may be NULL. A function that fails returns false or NULL, and writes `reason`. */
#ifndef XD_JIT_LLVM_MODULE_LOADER_H
#define XD_JIT_LLVM_MODULE_LOADER_H

#include "jit/llvm/module/module.h"

/* Loads the module, unless it is loaded, to generate code for a CPU with these features. It must
 * succeed before any other function here is called. */
bool xd_llvm_open(const char *features, xd_reason_t *reason);

/* Compiles the plans to one form, without the disk cache. The caller frees code->data. */
bool xd_llvm_emit(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                  xd_reason_t *reason);

/* Loads the plans' code from the disk cache, or else compiles it, and sets functions[i] for each
 * plan. The functions are valid until the result is passed to xd_llvm_discard. */
xd_llvm_object_t *xd_llvm_build(const xd_plans_t *plans, xd_llvm_fn *functions[],
                                xd_reason_t *reason);

/* Releases one result of xd_llvm_build. If memory is too short to run LLVM, the code stays loaded.
 */
void xd_llvm_discard(xd_llvm_object_t *object);

#endif
