/* A narrow SYRK or SYR2K, which has a single block of columns. For each block of k, its tiles fill
 * one n x n array of sums, which is then merged into C at once. */
#include "lib/ops/syrk/syrk.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"

/* Runs tile number `index`, of `rows` rows from `first` and `cols` columns from `left`, on the
 * block of k at `step`. It uses the config from xd_keep_tiles if that fits. Returns the tier that
 * ran. */
XD_INLINE const xd_tier_t *run_tile(const xd_syrk_call_t *call, int index, int first, int rows,
                                    int left, int cols, int64_t step, char *sums) {
    const xd_gemm_config_t *config = call->config, *tile = NULL;
    const int kc = xd_tile_depth(&config->shape), depth = (int)xd_min(kc, config->shape.k - step);
    if (index < XD_KEPT_TILES && call->tiling.terms == xd_tiling(config).terms &&
        (step == 0 || depth == kc))
        tile = xd_config_state(config)->tiles[index];
    xd_gemm_config_t found;
    if (!tile) {
        found = xd_tile(config, call->tiling, rows, cols, depth, false);
        tile = &found;
    }
    const int64_t at = first + (int64_t)left * xd_sums_ld(config, call->tiling);
    return xd_run_tile(tile, xd_syrk_operand_at(call, 0, first, step),
                       xd_syrk_operand_at(call, call->tiling.terms - 1, left, step),
                       sums + at * xd_type_size(config->shape.datatype));
}

/* Runs all tiles on the block of k at `step`. The upper triangle has the lower one's tile shapes,
 * laid out from the opposite corner. */
XD_INLINE const xd_tier_t *run_tiles(const xd_syrk_call_t *call, int64_t step, char *sums) {
    const int n = call->config->shape.n, height = xd_tile_height(call->config, call->tiling);
    const xd_tier_t *tier = NULL;
    for (int row = 0, index = 0; row < n; row += height, index++) {
        const int rows = (int)xd_min(height, n - row), cols = row + rows;
        tier = run_tile(call, index, call->upper ? n - cols : row, rows, call->upper ? n - cols : 0,
                        cols, step, sums);
    }
    return tier;
}

/* A large square is transposed a few columns at a time, and only as far as the triangle reaches.
 * Those columns are then still in L1 for their merge. */
void xd_syr2k_merge_square(const xd_syrk_call_t *call, const xd_cpu_kernel_t *kernel,
                           const char *sums, char *more, int ld, xd_scalars_t scalars) {
    enum { BAND_BYTES = 2 * XD_CACHE_LINE };
    const xd_gemm_shape_t *s = &call->config->shape;
    const int64_t size = xd_type_size(s->datatype);
    const int band = s->n * size > 2 * (int64_t)BAND_BYTES ? BAND_BYTES / (int)size : s->n;
    for (int col = 0; col < s->n; col += band) {
        const int cols = (int)xd_min(band, s->n - col), row = call->upper ? 0 : col,
                  rows = call->upper ? col + cols : s->n - col;
        const char *own = sums + (row + (int64_t)col * ld) * size;
        kernel->pack(more, ld, sums + (col + (int64_t)row * ld) * size, (xd_strides_t){ld, 1}, rows,
                     cols);
        const xd_sums_t part = call->upper ? (xd_sums_t){more, own, ld, rows, cols, -s->n, col}
                                           : (xd_sums_t){own, more, ld, rows, cols, 0, s->n};
        kernel->merge(&part, &scalars, xd_syrk_c_at(call, row, col), s->ldc);
    }
}

/* `sums` has room for `square` bytes for each term. */
static void run(const xd_syrk_call_t *call, char *sums, size_t square) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_cpu_kernel_t *kernel = xd_syrk_kernel(s);
    const int ld = xd_sums_ld(call->config, call->tiling);
    for (int64_t step = 0; step < s->k; step += xd_tile_depth(s)) {
        xd_set_last_tier(run_tiles(call, step, sums)->name);
        xd_syrk_merge_square(call, kernel, sums, sums + square, ld,
                             xd_syrk_scalars(call, step == 0));
    }
}

__attribute__((noinline)) static bool run_with_more_room(const xd_syrk_call_t *call,
                                                         size_t square) {
    _Alignas(XD_CACHE_LINE) char stack[2 * XD_STACK_SUMS * sizeof(double)];
    const size_t bytes = call->tiling.terms * square;
    char *sums = bytes <= sizeof stack ? stack : xd_scratch_take(XD_SCRATCH_TILES, bytes);
    if (sums)
        run(call, sums, square);
    if (sums && sums != stack)
        xd_scratch_return(XD_SCRATCH_TILES, sums);
    return sums != NULL;
}

/* A frame of less than a page needs no probes of the stack, which would show in a tiny call. */
bool xd_syrk_narrow(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) char stack[2048];
    const xd_gemm_shape_t *s = &call->config->shape;
    const size_t square = (size_t)xd_sums_ld(call->config, call->tiling) * (size_t)s->n *
                          (size_t)xd_type_size(s->datatype);
    if (call->tiling.terms * square > sizeof stack)
        return run_with_more_room(call, square);
    run(call, stack, square);
    return true;
}
