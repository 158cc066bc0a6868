/* What libxd and the module that links LLVM agree on. They are built together, and libxd takes no
 * module of another version. No two of its functions run at once. */
#ifndef XD_JIT_LLVM_MODULE_MODULE_H
#define XD_JIT_LLVM_MODULE_MODULE_H

#include "jit/llvm/plan/plan.h"
#include "registry/cache/cache.h"

#define XD_LLVM_MODULE_FILE "xd-llvm.so"
#define XD_LLVM_MODULE_SYMBOL "xd_llvm_module"

/* Raise the last part when this interface or the meaning of a plan changes. */
#define XD_LLVM_MODULE_VERSION XD_VERSION "-4"

enum { XD_MAX_PLANS = 2 };

/* Cast to the type that the plan's role names. */
typedef void xd_llvm_fn(void);

/* The code of one compile. */
typedef struct xd_llvm_object xd_llvm_object_t;

typedef enum { XD_LLVM_OBJECT, XD_LLVM_IR, XD_LLVM_ASSEMBLY } xd_llvm_form_t;

typedef struct {
    const char *version; /* first in every version */
    size_t plan_size;
    /* Its ELF header. The build id there tells this generator and its LLVM from every other. */
    const void *image;
    bool (*open)(const char *features, xd_reason_t *reason);
    /* One function for each plan, followed by a zero byte that `size` does not count. */
    bool (*emit)(const xd_plan_t plans[], int count, xd_llvm_form_t form, xd_bytes_t *code,
                 xd_reason_t *reason);
    /* Takes an object that any process has emitted, and overwrites it. NULL on failure. */
    xd_llvm_object_t *(*load)(xd_bytes_t code, int count, xd_llvm_fn *functions[],
                              xd_reason_t *reason);
    void (*discard)(xd_llvm_object_t *object);
} xd_llvm_module_t;

#endif
