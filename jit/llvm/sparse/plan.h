/* The plan of a kernel that has a sparse matrix's pattern and values compiled in. It needs no LLVM.
 * Only the worker may plan. */
#ifndef XD_JIT_LLVM_SPARSE_PLAN_H
#define XD_JIT_LLVM_SPARSE_PLAN_H

#include "jit/llvm/plan/flat.h"
#include "registry/problem/bound.h"
#include "registry/target/isa.h"

#include <stdio.h>

/* Y = alpha S X + beta Y on one whole panel of an xd_layout_t. It reads only the scalars of
 * `shape`. A masked plan prefetches the panel at `next_x` and `next_y`, which may be any addresses.
 */
typedef void xd_compiled_panel_fn(const xd_gemm_shape_t *shape, const void *x, void *y,
                                  const void *next_x, const void *next_y);

enum {
    XD_MOST_STRIP_VECTORS = 3,
    XD_MOST_MASKED_COLUMNS = 9,
    XD_MOST_MASKED_VECTORS = 3,
    XD_MOST_TILE_ROWS = 30,
    XD_MOST_HELD = 12,
    XD_MOST_SPARSE_CODE = 8192, /* multiply-adds; more would not stay in a core's caches */
};

/* `count` strips of a panel's columns, side by side. */
typedef struct {
    int count, width;
    /* The rest is unused in a masked plan. A vector may overlap the one before it. */
    int tile_rows; /* rows of S whose sums are in registers at once */
    int vectors;
    struct {
        int first, lanes;
    } vector[XD_MOST_STRIP_VECTORS];
} xd_sparse_strips_t;

/* The bytes of an xd_flat_plan_t are this header, and then the matrix's table.
 *
 * Vectors usually run along the rows of X and Y, and each entry of S is one multiply-add for each
 * of them. In a masked plan they run down the columns of S and Y, with the zeros masked off. That
 * wastes lanes, but needs no copy of a column-major X or Y, and fills its vectors however narrow
 * those are.
 */
typedef struct {
    xd_emitter_t emitter;
    xd_scalar_t alpha, beta;
    int fused;
    xd_strides_t x, y;            /* in a masked plan the caller's; otherwise those of any copies */
    xd_sparse_strips_t strips[2]; /* either may have a `count` of 0 */
    int masked;
    /* Entries whose values stay in registers, for all entries with the same xd_value_class. */
    int held_count, held[XD_MOST_HELD];
} xd_sparse_plan_t;

/* The bits of an entry's value. A fused multiply-add can negate it for free, so for that they are
 * those of its magnitude. */
static inline uint64_t xd_value_class(const xd_sparse_t *table, int64_t entry, bool fused) {
    const char *values = xd_sparse_values(table);
    uint64_t f64 = 0;
    uint32_t f32 = 0;
    if (table->type == XD_DATATYPE_F64)
        memcpy(&f64, values + entry * 8, sizeof f64);
    else
        memcpy(&f32, values + entry * 4, sizeof f32);
    return (f64 | (uint64_t)f32 << 32) << fused;
}

/* For a problem that has its `table`. */
xd_sparse_plan_t xd_plan_sparse(const xd_bound_problem_t *problem, const xd_isa_t *isa);

/* About how many multiply-adds of code the same problem takes. Any thread may call it. */
int64_t xd_sparse_code_size(const xd_bound_problem_t *problem, const xd_isa_t *isa);

/* Writes a plan for people to read, on one line with no newline. */
void xd_describe_sparse(const xd_sparse_plan_t *plan, FILE *out);

#endif
