/* The parts of an epilogue that the driver applies itself, to a block of C that is still in the
 * cache. "Sums" are the accumulated results, and a C is "narrow" if its type is smaller than
 * theirs.
 *
 * Threads may work on disjoint regions at once. The functions keep no pointer and cannot fail. */
#ifndef XD_LIB_CPU_FINISH_H
#define XD_LIB_CPU_FINISH_H

#include "lib/cpu/convert.h"
#include "registry/problem/gemm/product.h"

/* A block of a product's C. `row` and `rows` count lanes, of which a complex element has two. */
typedef struct {
    const xd_product_t *product;
    const xd_gemm_config_t *config;
    int64_t row, col;
    int rows, cols;
    void *c; /* its first element */
} xd_region_t;

/* A copy of the config whose bias pointer is advanced to the region's first row or column. */
xd_gemm_config_t xd_config_at(const xd_region_t *region);

/* Converts the region of an f16 or bf16 C to f32 in `sums`, so that beta can scale it. */
void xd_widen_region(const xd_region_t *region, xd_columns_t sums);

/* Rounds or requantises `sums` to the type of C, and stores them in the region. */
void xd_narrow_region(const xd_region_t *region, xd_columns_t sums);

/* C = alpha sums + beta C, for complex scalars with an imaginary part. Beta applies only if
 * `first`, which marks the first block of k; otherwise it is taken as 1. */
void xd_merge_region(const xd_region_t *region, xd_columns_t sums, bool first);

/* Calls the epilogue's map function on each element of the region. */
void xd_map_region(const xd_region_t *region);

/* Whether the epilogue has work for a kernel's `finish`. */
static inline bool xd_has_arithmetic(xd_epilogue_kind_t epilogue) {
    return epilogue.bias != XD_BIAS_NONE || epilogue.activation != XD_ACTIVATION_NONE;
}

#endif
