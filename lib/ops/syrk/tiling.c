#include "lib/ops/syrk/tiling.h"

#include "lib/cpu/kernel.h"
#include "registry/base/settings.h"

/* An operand is packed only if one block of k of it exceeds PACKED_BYTES; a smaller one stays in
 * the cache as it is. By default, an n up to NARROW_SIZE is one block of columns. */
enum { PACKED_BYTES = 96 << 10, NARROW_SIZE = 96, DEFAULT_BN = 64, TINY_SIZE = 8, TILE_ROWS = 48 };

/* With so few steps of k, merging the sums is much of the work, and a tile's sums are to stay in L1
 * while C passes through. */
enum { SHALLOW_STEPS = 32, SHALLOW_BYTES = 10 << 10 };

/* With so few, the second term of a complex SYR2K takes longer to transpose than to compute. */
enum { FEWEST_STEPS = 4 };

/* From so many on, the arithmetic that shorter tiles save outweighs their calls. */
enum { LOW_TILE_STEPS = 16 };

static xd_tiling_t choose_tiling(const xd_gemm_shape_t *s, int terms) {
    const xd_settings_t *settings = xd_settings();
    const int size = xd_type_size(s->datatype), n = (int)xd_max(1, s->n);
    const int mr = xd_cpu_isa()->panel_vectors * xd_isa_lanes(xd_cpu_isa(), size);
    const bool two_products = terms == 2 && xd_is_complex(s->datatype) && s->k <= FEWEST_STEPS;
    const int64_t wanted_bn = settings->bn       ? settings->bn
                              : two_products     ? xd_min(n, DEFAULT_BN / 2)
                              : n <= NARROW_SIZE ? n
                                                 : DEFAULT_BN;
    const bool large = n * xd_min(s->k, xd_tile_depth(s)) * size > PACKED_BYTES;

    /* A packed tile is one panel of A high. Unpacked tiles are taller, as each costs a call, but
     * their sums are to stay in L1. */
    int64_t bm = large ? mr : mr * xd_min(4, xd_max(1, TILE_ROWS / mr));
    /* A panel of 512-bit vectors is so tall that its tiles would cover most of the other triangle.
     */
    const bool low = xd_cpu_isa()->vector_bytes == XD_CACHE_LINE && s->k >= LOW_TILE_STEPS;
    const int unit = low ? xd_isa_lanes(xd_cpu_isa(), size) : mr;
    const int least_split = xd_is_complex(s->datatype) && !low ? unit + unit / 2 : 2 * unit;
    if (n <= wanted_bn)
        bm = n < least_split ? n : xd_round_up(xd_ceil_div(n, XD_KEPT_TILES), unit);
    const bool shallow =
        n > wanted_bn && !large && !settings->bn && !settings->bm && s->k <= SHALLOW_STEPS;
    while (shallow && bm > mr && bm * bm * size > SHALLOW_BYTES)
        bm -= mr;
    bm = xd_min(n, settings->bm ? settings->bm : bm);
    const int64_t bn = xd_min(n, shallow ? bm * xd_max(1, SHALLOW_BYTES / (bm * bm * size))
                                         : xd_round_up(wanted_bn, bm));
    const int64_t bk =
        xd_min(xd_max(1, s->k), xd_round_up(xd_max(1, settings->bk), xd_tile_depth(s)));
    return (xd_tiling_t){(int16_t)bm,    (int16_t)bn,     (int16_t)bk,
                         (uint8_t)terms, large && n > bn, false};
}

/* A tiny call would get a single tile from choose_tiling too, but takes less time than that does.
 * For the same reason, the config is filled in member by member. */
void xd_syrk_config(xd_gemm_config_t *config, const xd_gemm_shape_t *shape, int terms,
                    xd_registry_t *registry, xd_chain_t *chain) {
    const xd_settings_t *settings = xd_settings();
    xd_config_state_t *state = xd_config_state(config);
    memset((char *)config + sizeof *shape, 0, sizeof *config - sizeof *shape);
    config->shape = *shape;
    config->reserved_word = XD_CONFIG_SYRK;
    state->registry = registry;
    state->chain = chain;
    if (!xd_is_thin(shape) &&
        (shape->n > TINY_SIZE || settings->bm || settings->bn || settings->bk)) {
        state->tiling = choose_tiling(shape, terms);
        return;
    }
    state->tiling.bm = state->tiling.bn = (int16_t)xd_max(1, shape->n);
    state->tiling.bk = XD_KC;
    state->tiling.terms = (uint8_t)terms;
}

xd_gemm_config_t xd_tile(const xd_gemm_config_t *config, xd_tiling_t t, int rows, int cols,
                         int depth, bool crossed) {
    const xd_gemm_shape_t *s = &config->shape;
    const int ldb = t.terms == 1 ? s->lda : s->ldb, ldc = xd_sums_ld(config, t);
    const xd_gemm_shape_t shape =
        t.packed ? xd_shape(s->datatype, 'N', 'N', rows, cols, depth, t.bm, t.bk, ldc, 1, 0)
                 : xd_shape(s->datatype, s->transa, s->transb, rows, cols, depth,
                            crossed ? ldb : s->lda, crossed ? s->lda : ldb, ldc, 1, 0);
    xd_registry_t *registry = xd_config_registry(config);
    return xd_tiling(config).one_shot
               ? xd_config_one_shot(registry, xd_config_chain(config), &shape, 1)
               : xd_config_copy(registry, xd_config_chain(config), &shape);
}

/* The tile that begins at `row`, in the first block of columns and the first block of k. */
static xd_gemm_config_t tile_at(const xd_gemm_config_t *config, int row) {
    const xd_tiling_t t = xd_tiling(config);
    const int rows = (int)xd_min(xd_tile_height(config, t), config->shape.n - row);
    return xd_tile(config, t, rows, row + rows,
                   (int)xd_min(config->shape.k, xd_tile_depth(&config->shape)), false);
}

xd_gemm_config_t xd_first_tile(const xd_gemm_config_t *config) {
    return tile_at(config, 0);
}

/* Only tiles that have a slot are kept, so that the registry's cap on slots also bounds the configs
 * interned here. */
void xd_keep_tiles(xd_gemm_config_t *config) {
    const xd_tiling_t t = xd_tiling(config);
    const int height = xd_tile_height(config, t);
    for (int i = 0; xd_is_narrow(config, t) && i < XD_KEPT_TILES && i * height < config->shape.n;
         i++) {
        const xd_gemm_config_t tile = tile_at(config, i * height);
        if (xd_config_slot(&tile))
            xd_config_state(config)->tiles[i] =
                xd_config_intern(xd_config_registry(config), xd_config_chain(config), &tile.shape);
    }
}

/* Calls `visit` on the rows x cols tile for a full block of k and for the remainder of k, and on
 * their crossed forms if those have other leading dimensions. */
static xd_status_t for_each_depth(const xd_gemm_config_t *config, int rows, int cols,
                                  xd_status_t (*visit)(const xd_gemm_config_t *)) {
    const xd_tiling_t t = xd_tiling(config);
    const xd_gemm_shape_t *s = &config->shape;
    const int kc = xd_tile_depth(s), depths[] = {s->k >= kc ? kc : 0, s->k % kc};
    const int ways = t.packed || xd_is_narrow(config, t) || s->lda == s->ldb ? 1 : 2;
    xd_status_t status = XD_OK;
    for (int i = 0; i < 2 * ways && status == XD_OK; i++) {
        if (depths[i % 2] == 0)
            continue;
        const xd_gemm_config_t tile = xd_tile(config, t, rows, cols, depths[i % 2], i >= 2);
        status = visit(&tile);
    }
    return status;
}

xd_status_t xd_for_each_tile(const xd_gemm_config_t *config,
                             xd_status_t (*visit)(const xd_gemm_config_t *)) {
    const xd_tiling_t t = xd_tiling(config);
    const int n = config->shape.n, height = xd_tile_height(config, t), rest = n % height;
    xd_status_t status = XD_OK;
    for (int cols = height; cols <= t.bn && status == XD_OK; cols += height)
        status = for_each_depth(config, height, cols, visit);
    if (rest && n > t.bn && status == XD_OK)
        status = for_each_depth(config, rest, t.bn, visit);
    if (rest && status == XD_OK)
        status = for_each_depth(config, rest, (n - 1) % t.bn + 1, visit);
    return status;
}
