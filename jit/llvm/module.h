/* What libxd and the module that links LLVM agree on. They are built together, and libxd takes no
 * module of another version. No two of its functions run at once. */
#ifndef XD_JIT_LLVM_MODULE_H
#define XD_JIT_LLVM_MODULE_H

#include "jit/llvm/plan.h"

#define XD_LLVM_MODULE_FILE "xd-llvm.so"
#define XD_LLVM_MODULE_SYMBOL "xd_llvm_module"

/* Raise the last part when this interface or the meaning of a plan changes. */
#define XD_LLVM_MODULE_VERSION XD_VERSION "-3"

enum { XD_MAX_PLANS = 2 };

/* Cast to the type that the plan's role names. */
typedef void xd_llvm_fn(void);

/* The code of one compile. */
typedef struct xd_llvm_object xd_llvm_object_t;

typedef struct {
    const char *version; /* first in every version */
    size_t plan_size;
    bool (*open)(const char *features, xd_reason_t *reason);
    /* One function for each plan. NULL on failure. */
    xd_llvm_object_t *(*compile)(const xd_plan_t plans[], int count, xd_llvm_fn *functions[],
                                 xd_reason_t *reason);
    void (*discard)(xd_llvm_object_t *object);
} xd_llvm_module_t;

#endif
