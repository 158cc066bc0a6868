/* libxd's side of the LLVM module: finds it, and calls it only when it is safe to. */
#ifndef XD_JIT_LLVM_MODULE_LOADER_H
#define XD_JIT_LLVM_MODULE_LOADER_H

#include "jit/llvm/module/module.h"

/* Loads the module, unless it is loaded, to generate code for a CPU with these features. The others
 * need it open. */
bool xd_llvm_open(const char *features, xd_reason_t *reason);

/* The functions of one kernel. */
typedef struct {
    xd_plan_t plan[XD_MAX_PLANS];
    int count;
} xd_plans_t;

/* As the module's own. */
bool xd_llvm_emit(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                  xd_reason_t *reason);

/* From the disk cache, or else compiled. NULL on failure. */
xd_llvm_object_t *xd_llvm_build(const xd_plans_t *plans, xd_llvm_fn *functions[],
                                xd_reason_t *reason);
void xd_llvm_discard(xd_llvm_object_t *object);

#endif
