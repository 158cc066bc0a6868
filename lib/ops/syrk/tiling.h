/* How a SYRK or SYR2K is cut into tiles. A tile is a GEMM with alpha 1 and beta 0 over one block of
 * k, which is xd_tile_depth steps. `terms` is 1 for SYRK and 2 for SYR2K.
 *
 * The lower triangle is cut into blocks of bn columns, and each block into tiles of bm rows. A
 * tile's columns stop where its last row meets the diagonal. The upper triangle has tiles of the
 * same shapes. A call is "narrow" if one block covers all n columns. A narrow SYR2K is a single
 * square tile, since B A' is the transpose of A B'.
 *
 * Configs are plain values that point into their registry. Any thread may call these functions;
 * only xd_keep_tiles writes to its config. */
#ifndef XD_LIB_OPS_SYRK_TILING_H
#define XD_LIB_OPS_SYRK_TILING_H

#include "lib/tiers/configs.h"

/* A thin call has a small C and a long k. It is a single square tile over all of k, whatever the
 * settings, and so gets the GEMM's own kernels and order of summation. */
static inline bool xd_is_thin(const xd_gemm_shape_t *shape) {
    enum { MOST_ROWS = 16 };
    return xd_is_plain(shape->datatype) && shape->n <= MOST_ROWS && shape->k > XD_KC;
}

/* The steps in a block of k. */
static inline int xd_tile_depth(const xd_gemm_shape_t *shape) {
    if (xd_is_thin(shape))
        return shape->k;
    return xd_is_complex(shape->datatype) ? XD_KC / 2 : XD_KC;
}

/* Makes the config of a valid SYRK or SYR2K shape, and chooses its tiling. */
void xd_syrk_config(xd_gemm_config_t *config, const xd_gemm_shape_t *shape, int terms,
                    xd_registry_t *registry, xd_chain_t *chain);

/* Stores up to XD_KEPT_TILES of a narrow config's tiles in it, so that calls need not look them
 * up. The registry owns them. A tile that cannot be kept stays NULL. */
void xd_keep_tiles(xd_gemm_config_t *config);

XD_INLINE xd_tiling_t xd_tiling(const xd_gemm_config_t *config) {
    return xd_config_state(config)->tiling;
}

static inline bool xd_is_narrow(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return config->shape.n <= tiling.bn;
}

static inline int xd_tile_height(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return tiling.terms == 2 && xd_is_narrow(config, tiling) ? config->shape.n : tiling.bm;
}

/* The leading dimension of a tile's sums. The tiles of a narrow call share one n x n array. */
static inline int xd_sums_ld(const xd_gemm_config_t *config, xd_tiling_t tiling) {
    return xd_is_narrow(config, tiling) ? (config->shape.n + 7) & ~7 : tiling.bm;
}

/* Returns a tile's GEMM config, with a slot from the registry if it can get one. The tile's rows
 * come from A and its columns from B or, if `crossed`, the other way round. */
xd_gemm_config_t xd_tile(const xd_gemm_config_t *config, xd_tiling_t tiling, int rows, int cols,
                         int depth, bool crossed);

/* The tile at the top left of C, which represents the config where a single GEMM is needed. */
xd_gemm_config_t xd_first_tile(const xd_gemm_config_t *config);

/* Calls `visit` on each distinct tile shape, and stops at the first status other than XD_OK, which
 * it returns. The config's n and k must not be 0. */
xd_status_t xd_for_each_tile(const xd_gemm_config_t *config,
                             xd_status_t (*visit)(const xd_gemm_config_t *));

#endif
