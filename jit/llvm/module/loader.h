/* libxd's side of the LLVM module: finds it, and calls it only while enough memory is left for
 * LLVM.
 *
 * No two of these functions may run at once; registry/tier.h promises that to the tier. No argument
 * may be NULL. A function that fails returns false or NULL, and writes `reason`. */
#ifndef XD_JIT_LLVM_MODULE_LOADER_H
#define XD_JIT_LLVM_MODULE_LOADER_H

#include "jit/llvm/module/module.h"

/* The code of an xd_plans_t or an xd_flat_plan_t, ready to call. */
typedef struct {
    xd_llvm_object_t *object;
    xd_llvm_fn *functions[XD_MAX_PLANS]; /* NULL beyond the count of plans */
    size_t sizes[XD_MAX_PLANS];          /* their bytes; 0 unless XD_JIT_SYMBOLS is set */
} xd_loaded_t;

/* Loads the module, unless it is loaded, to generate code for a CPU with these features. It must
 * succeed before any other function here is called. */
bool xd_llvm_open(const char *features, xd_reason_t *reason);

/* Tests on a scratch page whether the system still lets this process make memory executable. */
bool xd_may_generate_code(xd_reason_t *reason);

/* Compiles the plans to one form, without the disk cache. The caller frees code->data. */
bool xd_llvm_emit(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                  xd_reason_t *reason);

/* Links code that xd_llvm_emit has given, in any process, for these plans. The functions are valid
 * until `object` is passed to xd_llvm_discard. */
bool xd_llvm_load(const xd_plans_t *plans, xd_bytes_t code, xd_loaded_t *loaded,
                  xd_reason_t *reason);

/* As xd_llvm_emit and xd_llvm_load, for a flat plan. */
bool xd_llvm_emit_flat(xd_flat_plan_t plan, xd_llvm_form_t form, xd_bytes_t *code,
                       xd_reason_t *reason);
bool xd_llvm_load_flat(xd_flat_plan_t plan, xd_bytes_t code, xd_loaded_t *loaded,
                       xd_reason_t *reason);

/* A digest of all that code and its speed depend on but the plans: the module's build, and the
 * CPU's features and model. */
xd_digest_t xd_llvm_generator(void);

/* The bytes of the module's file, which tell most builds apart without loading it; 0 if there is no
 * module. Unlike the rest, it may be called before xd_llvm_open, and at any time. */
int64_t xd_llvm_module_size(void);

/* Releases one object from xd_llvm_load. If memory is too short to run LLVM, the code stays loaded.
 */
void xd_llvm_discard(xd_llvm_object_t *object);

#endif
