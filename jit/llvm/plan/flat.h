/* The plan of one generated function for a problem other than a GEMM. The module, the loader and
 * the disk cache treat it as bytes; only its emitter knows the struct behind them. */
#ifndef XD_JIT_LLVM_PLAN_FLAT_H
#define XD_JIT_LLVM_PLAN_FLAT_H

#include <stddef.h>

typedef enum { XD_EMITTER_SPARSE, XD_EMITTER_SOLVE, XD_EMITTER_COUNT } xd_emitter_t;

/* `bytes` begins with an xd_emitter_t. It holds no pointer, and any padding in it is zero, so equal
 * plans have equal bytes. It stays the caller's. */
typedef struct {
    const void *bytes;
    size_t size;
} xd_flat_plan_t;

#endif
