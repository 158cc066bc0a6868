/* What the parts of the sparse emitter share. The code of a strip is a straight line. The contract
 * of jit/llvm/emit/ir.h applies, and since no two compiles run at once, they use static buffers. */
#ifndef XD_JIT_LLVM_SPARSE_STRIP_H
#define XD_JIT_LLVM_SPARSE_STRIP_H

#include "jit/llvm/emit/ir.h"
#include "jit/llvm/sparse/plan.h"

typedef struct {
    xd_ir_t ir;
    const xd_sparse_plan_t *plan;
    const xd_sparse_t *table;
    const xd_sparse_strips_t *strips; /* those that are being emitted */
    xd_value_t shape;
    xd_matrix_t x, y;                      /* from the strip's first column on */
    xd_value_t values, held[XD_MOST_HELD]; /* from xd_emit_held_values */
} xd_sparse_ir_t;

/* Returns the address of a constant copy of these bytes. Values are read from such copies by
 * volatile loads. LLVM would otherwise drop a multiplication by 1, and with it the flushing of a
 * subnormal number. */
xd_value_t xd_emit_constant(xd_ir_t *ir, const void *bytes, int64_t size);

/* alpha * sum + beta * old, as registry/problem/gemm/order.h prescribes. `old` is NULL if `beta` is
 * zero. */
xd_value_t xd_emit_sparse_merge(xd_sparse_ir_t *e, xd_value_t sum, xd_value_t old, xd_scalar_t beta,
                                int lanes);

/* In rows.c. The first comes before the loop over the strips, and the second is its body. */
void xd_emit_held_values(xd_sparse_ir_t *e);
void xd_emit_strip_by_rows(xd_sparse_ir_t *e);

/* In masked.c, for a masked plan. The first comes before all strips, and the second is the body of
 * that loop. */
void xd_begin_prefetches(xd_sparse_ir_t *e, xd_value_t next_x, xd_value_t next_y);
void xd_emit_masked_strip(xd_sparse_ir_t *e);

#endif
