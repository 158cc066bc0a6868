/* The steps of an epilogue that a kernel has not fused, on a block of C still in the cache. */
#ifndef XD_LIB_CPU_FINISH_H
#define XD_LIB_CPU_FINISH_H

#include "registry/product.h"

/* The caller's function alone. `block` begins at `c`, which is this row and column of a product;
 * `swapped` is that product's. */
void xd_map_block(const xd_product_t *block, const xd_gemm_config_t *config, void *c, int64_t row,
                  int64_t col, bool swapped);

/* A copy of a config whose bias begins at this row and column of its product. */
xd_gemm_config_t xd_config_at(const xd_gemm_config_t *config, const xd_product_t *product,
                              int64_t row, int64_t col);

static inline bool xd_has_arithmetic(xd_steps_t steps) {
    return steps.bias != XD_BIAS_NONE || steps.activation != XD_ACTIVATION_NONE;
}

#endif
