/* How an update is cut into GEMM tiles, each of which makes the plain sums of one block of k.
 *
 * The lower triangle is cut into blocks of bn columns, and those into tiles of bm rows. A tile ends
 * with the column of its last row. The upper triangle has tiles of the same shapes. A narrow SYR2K,
 * of a single block, is a single square tile, since B A' is the transpose of A B'. */
#ifndef XD_LIB_OPS_SYRK_TILING_H
#define XD_LIB_OPS_SYRK_TILING_H

#include "lib/tiers/configs.h"

/* The steps in a block of k. */
static inline int xd_tile_depth(const xd_gemm_shape_t *shape) {
    return xd_is_complex(shape->datatype) ? XD_KC / 2 : XD_KC;
}

xd_gemm_config_t xd_syrk_config(const xd_gemm_shape_t *shape, int terms, xd_registry_t *registry,
                                xd_chain_t *chain);
void xd_keep_tiles(xd_gemm_config_t *config);

static inline xd_tiling_t xd_tiling(const xd_gemm_config_t *config) {
    return xd_config_state(config)->tiling;
}

static inline bool xd_is_narrow(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return config->shape.n <= tiling.bn;
}

static inline int xd_tile_height(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return tiling.terms == 2 && xd_is_narrow(config, tiling) ? config->shape.n : tiling.bm;
}

/* From one column of a tile's sums to the next. A narrow update's tiles share one square. */
static inline int xd_sums_ld(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return xd_is_narrow(config, tiling) ? (config->shape.n + 7) & ~7 : tiling.bm;
}

/* Finds or makes the slot of a tile. Its rows come from the update's A and its columns from B, or,
 * if `crossed`, the other way round. */
xd_gemm_config_t xd_tile(const xd_gemm_config_t *config, xd_tiling_t tiling, int rows, int cols,
                         int depth, bool crossed);

/* The tile in the corner, which speaks for all. */
xd_gemm_config_t xd_first_tile(const xd_gemm_config_t *config);

/* Visits each distinct tile of an update with something to multiply, until one visit fails. */
xd_status_t xd_for_each_tile(const xd_gemm_config_t *config,
                             xd_status_t (*visit)(const xd_gemm_config_t *));

#endif
