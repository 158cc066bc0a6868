/* The steps that a kernel has not fused, on a block of C still in the cache. */
#ifndef XD_LIB_CPU_FINISH_H
#define XD_LIB_CPU_FINISH_H

#include "lib/cpu/convert.h"
#include "registry/problem/gemm/product.h"

/* A block of a product's C, in lanes. */
typedef struct {
    const xd_product_t *product;
    const xd_gemm_config_t *config;
    int64_t row, col;
    int rows, cols;
    void *c; /* its first element */
} xd_region_t;

/* A copy of the config whose bias begins with the region. */
xd_gemm_config_t xd_config_at(const xd_region_t *region);

/* From a narrow C to sums, and back. */
void xd_widen_region(const xd_region_t *region, xd_columns_t sums);
void xd_narrow_region(const xd_region_t *region, xd_columns_t sums);

/* With scalars that are imaginary; beta only if these are the sums of the first block of k. */
void xd_merge_region(const xd_region_t *region, xd_columns_t sums, bool first);

/* The caller's function alone. */
void xd_map_region(const xd_region_t *region);

static inline bool xd_has_arithmetic(xd_epilogue_kind_t steps) {
    return steps.bias != XD_BIAS_NONE || steps.activation != XD_ACTIVATION_NONE;
}

#endif
