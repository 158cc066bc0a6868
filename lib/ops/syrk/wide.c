/* A SYRK or SYR2K of any size, tile by tile. Like a large GEMM, it keeps a block of columns in L2
 * while it runs through the panels of rows. Rows and columns are those of the lower triangle; the
 * upper one has the same tiles, laid out from the opposite corner. */
#include "lib/ops/syrk/syrk.h"

#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"

enum { PANEL_BYTES = 4 << 20 };

typedef struct {
    const xd_syrk_call_t *syrk;
    const xd_cpu_kernel_t *kernel;
    xd_tiling_t tiling;
    int64_t size;
    int mc;                      /* rows that are packed at a time */
    char *sums[2];               /* a tile's, for each term */
    char *panels[2], *blocks[2]; /* A and B packed as a tile's rows, and as its columns */
    xd_gemm_config_t tiles[2];   /* the latest tile of each term, to save look-ups */
    const xd_tier_t *tier;       /* the tier that ran the latest tile */
} walk_t;

/* The current range of rows, block of columns and range of steps along k. */
typedef struct {
    int first_row, end_row, col, step, depth;
} place_t;

/* Where `count` rows or columns of the lower triangle, from `first` on, begin in the call's own. */
static int own_first(const walk_t *w, int first, int count) {
    return w->syrk->upper ? w->syrk->config->shape.n - first - count : first;
}

static const xd_gemm_config_t *tile_of(walk_t *w, int term, int rows, int cols, int depth) {
    xd_gemm_config_t *tile = &w->tiles[term];
    if (rows != tile->shape.m || cols != tile->shape.n || depth != tile->shape.k ||
        !xd_config_slot(tile))
        *tile = xd_tile(w->syrk->config, w->tiling, rows, cols, depth,
                        xd_syrk_row_operand(w->syrk, term));
    return tile;
}

/* Prefetches a tile's part of C, so that it arrives while the tile's GEMM runs. */
static void prefetch_c(const walk_t *w, int top, int left, int rows, int cols) {
    const int64_t bytes = rows * w->size;
    for (int j = 0; j < cols; j++)
        for (int64_t at = 0; at < bytes + XD_CACHE_LINE - 1; at += XD_CACHE_LINE)
            __builtin_prefetch(xd_syrk_c_at(w->syrk, top, left + j) + xd_min(at, bytes - 1), 1, 2);
}

static void run_tile(walk_t *w, const place_t *at, int row) {
    const xd_syrk_call_t *call = w->syrk;
    const xd_tiling_t *t = &w->tiling;
    const int terms = t->terms, rows = (int)xd_min(t->bm, at->end_row - row);
    const int cols = (int)xd_min(t->bn, row + rows - at->col),
              kc = xd_tile_depth(&call->config->shape);
    const int top = own_first(w, row, rows), left = own_first(w, at->col, cols);
    const int64_t skipped = call->upper ? xd_min(t->bn, at->end_row - at->col) - cols : 0;
    const xd_sums_t sums = {
        w->sums[0], terms == 2 ? w->sums[1] : NULL,   xd_sums_ld(call->config, *t),   rows,
        cols,       call->upper ? -cols : left - top, call->upper ? left - top : rows};
    if (t->packed)
        prefetch_c(w, top, left, rows, cols);
    for (int p = 0; p < at->depth; p += kc) {
        const int step = at->step + p;
        const int64_t panel = (int64_t)(row - at->first_row) * at->depth + (int64_t)p * t->bm;
        for (int term = 0; term < terms; term++) {
            const int own = xd_syrk_row_operand(w->syrk, term), other = terms - 1 - own;
            w->tier = xd_run_tile(tile_of(w, term, rows, cols, (int)xd_min(kc, at->depth - p)),
                                  t->packed ? w->panels[own] + panel * w->size
                                            : xd_syrk_operand_at(call, own, top, step),
                                  t->packed ? w->blocks[other] + (p + skipped * t->bk) * w->size
                                            : xd_syrk_operand_at(call, other, left, step),
                                  w->sums[term]);
        }
        const xd_scalars_t scalars = xd_syrk_scalars(call, step == 0);
        w->kernel->merge(&sums, &scalars, xd_syrk_c_at(w->syrk, top, left),
                         call->config->shape.ldc);
    }
}

/* The panels lie in the order of the lower triangle's rows, so the upper one packs each alone. */
static void pack_panels(const walk_t *w, const place_t *at, int operand, xd_strides_t strides) {
    const int together = w->syrk->upper ? w->tiling.bm : at->end_row - at->first_row;
    for (int row = at->first_row; row < at->end_row; row += together) {
        const int rows = (int)xd_min(together, at->end_row - row);
        w->kernel->pack(w->panels[operand] + (int64_t)(row - at->first_row) * at->depth * w->size,
                        w->tiling.bm,
                        xd_syrk_operand_at(w->syrk, operand, own_first(w, row, rows), at->step),
                        strides, rows, at->depth);
    }
}

static void run_k_block(walk_t *w, place_t at) {
    const xd_tiling_t *t = &w->tiling;
    const xd_strides_t strides[2] = {xd_syrk_strides(w->syrk, 0), xd_syrk_strides(w->syrk, 1)};
    const int packed_operands = t->packed ? w->tiling.terms : 0;
    for (int x = 0; x < packed_operands; x++)
        pack_panels(w, &at, x, strides[x]);
    for (at.col = 0; at.col < at.end_row; at.col += t->bn) {
        const int cols = (int)xd_min(t->bn, at.end_row - at.col);
        for (int x = 0; x < packed_operands; x++)
            w->kernel->pack(w->blocks[x], t->bk,
                            xd_syrk_operand_at(w->syrk, x, own_first(w, at.col, cols), at.step),
                            xd_transposed(strides[x]), at.depth, cols);
        for (int row = (int)xd_max(at.first_row, at.col); row < at.end_row; row += t->bm)
            run_tile(w, &at, row);
    }
}

static char *carve(char **space, int64_t bytes) {
    char *piece = *space;
    *space += bytes;
    return piece;
}

/* Sets mc and lays out the buffers: in `stack` if nothing is packed and the sums fit, and else in
 * the thread's scratch buffer. Returns false if that is not available. */
static bool take_scratch(walk_t *w, char *stack) {
    const xd_tiling_t *t = &w->tiling;
    const int operands = t->packed ? w->tiling.terms : 0;
    const int64_t depth = t->bk * w->size, tile = (int64_t)t->bm * t->bn;
    w->mc = t->packed ? (int)xd_round_up(
                            xd_min(w->syrk->config->shape.n, xd_max(1, PANEL_BYTES / depth)), t->bm)
                      : w->syrk->config->shape.n;
    const int64_t sums = xd_round_up(tile * w->size, XD_CACHE_LINE);
    const int64_t panels = xd_round_up(w->mc * depth, XD_CACHE_LINE);
    const int64_t block = xd_round_up(t->bn * depth, XD_CACHE_LINE);
    char *space =
        !t->packed && sums <= XD_STACK_SUMS * (int64_t)sizeof(double)
            ? stack
            : xd_scratch_take(XD_SCRATCH_TILES, (size_t)(2 * sums + operands * (panels + block)));
    if (!space)
        return false;
    w->sums[0] = carve(&space, sums);
    w->sums[1] = carve(&space, sums);
    for (int x = 0; x < operands; x++) {
        w->panels[x] = carve(&space, panels);
        w->blocks[x] = carve(&space, block);
    }
    return true;
}

/* C = beta C on one task's share of the triangle, for a call with nothing to multiply. */
static void scale(const walk_t *w, int first_row, int end_row) {
    const xd_syrk_call_t *call = w->syrk;
    if (call->scalars.beta == 1 && call->scalars.beta_imaginary == 0)
        return;
    for (int j = call->upper ? first_row : 0; j < end_row; j++) {
        const int first = call->upper ? 0 : (int)xd_max(j, first_row),
                  rows = (call->upper ? j + 1 : end_row) - first;
        if (w->kernel->multiply)
            w->kernel->multiply(&(xd_product_t){.m = rows, .n = 1, .c = {1, 1}}, 0,
                                call->scalars.beta, NULL, NULL, xd_syrk_c_at(w->syrk, first, j));
        else
            w->kernel->merge(&(xd_sums_t){.rows = rows, .cols = 1, .last = rows}, &call->scalars,
                             xd_syrk_c_at(w->syrk, first, j), 1);
    }
}

/* The first row of task `tid`. Tasks get whole tiles, and about equal areas of the triangle. The
 * square root is found in integers, so that it raises no floating-point flag. */
static int first_row_of(const xd_syrk_call_t *call, int tid, int ntasks) {
    const int64_t n = call->config->shape.n, area = xd_part_start(n * n, tid, ntasks);
    int64_t root = 0;
    for (int64_t bit = 1 << 30; bit > 0; bit /= 2)
        root += (root + bit) * (root + bit) <= area ? bit : 0;
    return (int)(tid == ntasks
                     ? n
                     : xd_min(n, (root + call->tiling.bm / 2) / call->tiling.bm * call->tiling.bm));
}

/* A tiling that needs no scratch buffer: the sums fit the stack, and the operands are read in
 * place. */
static xd_tiling_t stack_tiling(const xd_syrk_call_t *call) {
    enum { SIZE = 32 };
    _Static_assert(SIZE * SIZE <= XD_STACK_SUMS, "the tile fits the stack");
    const xd_gemm_shape_t *s = &call->config->shape;
    const int16_t size = xd_is_complex(s->datatype) ? SIZE / 2 : SIZE;
    return (xd_tiling_t){size, size, (int16_t)xd_tile_depth(s), call->tiling.terms, false, false};
}

void xd_syrk_wide(const void *job, int tid, int ntasks) {
    _Alignas(XD_CACHE_LINE) char stack[2 * XD_STACK_SUMS * sizeof(double)];
    const xd_syrk_call_t *call = job;
    const xd_gemm_shape_t *s = &call->config->shape;
    walk_t w = {call, xd_cpu_kernel(s->datatype), call->tiling, .size = xd_type_size(s->datatype)};
    const int first = first_row_of(call, tid, ntasks), end = first_row_of(call, tid + 1, ntasks);
    if (!xd_syrk_multiplies(call) || first == end) {
        scale(&w, first, end);
        return;
    }
    const int own = own_first(&w, first, end - first);
    if (xd_syrk_suits_bands(call) && xd_syrk_in_bands(call, own, own + end - first))
        return;
    if (xd_is_narrow(call->config, w.tiling) || !take_scratch(&w, stack)) {
        w.tiling = stack_tiling(call);
        take_scratch(&w, stack);
    }
    for (int64_t row = first; row < end; row += w.mc)
        for (int64_t step = 0; step < s->k; step += w.tiling.bk)
            run_k_block(&w, (place_t){(int)row, (int)xd_min(end, row + w.mc), 0, (int)step,
                                      (int)xd_min(w.tiling.bk, s->k - step)});
    xd_scratch_return(XD_SCRATCH_TILES, w.sums[0]);
    if (w.tier)
        xd_set_last_tier(w.tier->name);
}
