/* The interface between libxd and xd-llvm.so, the module that links LLVM. They are built together,
 * and libxd takes no module of another version.
 *
 * Any thread may call the module's functions, but never two at once. No argument may be NULL. A
 * function that fails returns false or NULL, and writes `reason`. */
#ifndef XD_JIT_LLVM_MODULE_MODULE_H
#define XD_JIT_LLVM_MODULE_MODULE_H

#include "jit/llvm/plan/flat.h"
#include "jit/llvm/plan/plan.h"
#include "registry/cache/cache.h"

#define XD_LLVM_MODULE_FILE "xd-llvm.so"
#define XD_LLVM_MODULE_SYMBOL "xd_llvm_module"

/* Raise the last part when this interface or the meaning of a plan changes. */
#define XD_LLVM_MODULE_VERSION XD_VERSION "-10"

enum { XD_MAX_PLANS = 2 };

/* The functions of one kernel, which are compiled together: the chosen plan for each. */
typedef struct {
    xd_plan_t plan[XD_MAX_PLANS];
    int count;
} xd_plans_t;

/* Cast to the type that the plan's role names. */
typedef void xd_llvm_fn(void);

/* The loaded code of one xd_plans_t or xd_flat_plan_t. */
typedef struct xd_llvm_object xd_llvm_object_t;

typedef enum { XD_LLVM_OBJECT, XD_LLVM_IR, XD_LLVM_ASSEMBLY } xd_llvm_form_t;

typedef struct {
    const char *version; /* stays the first member in every version */
    size_t plan_size;
    /* The module's ELF header. The build id in its notes identifies this emitter and its LLVM. */
    const void *image;
    /* Must succeed before the other functions are called. `features` is in LLVM's syntax. */
    bool (*open)(const char *features, xd_reason_t *reason);
    /* Compiles a function for each plan, under names that depend only on the plans. The caller
     * frees code->data, which ends with a zero byte that code->size does not count. */
    bool (*emit)(const xd_plans_t *plans, xd_llvm_form_t form, xd_bytes_t *code,
                 xd_reason_t *reason);
    /* Sets functions[i] for each plan. `code` is the XD_LLVM_OBJECT that any process has emitted
     * for these plans, and stays the caller's. Loads of equal plans share one object. */
    xd_llvm_object_t *(*load)(const xd_plans_t *plans, xd_bytes_t code, xd_llvm_fn *functions[],
                              xd_reason_t *reason);
    /* Call it once for each successful load. The last call for an object frees its functions. */
    void (*discard)(xd_llvm_object_t *object);
    /* As `emit` and `load`, for the one function of a flat plan. */
    bool (*emit_flat)(xd_flat_plan_t plan, xd_llvm_form_t form, xd_bytes_t *code,
                      xd_reason_t *reason);
    xd_llvm_object_t *(*load_flat)(xd_flat_plan_t plan, xd_bytes_t code, xd_llvm_fn **function,
                                   xd_reason_t *reason);
} xd_llvm_module_t;

#endif
