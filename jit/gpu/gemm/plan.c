/* Chooses the constants of shaders/common/constants.h. Each constant of B follows that of A, so
 * with c = plan->constant + side, the names of A's constants (TX, RM, PITCH_A) index those of
 * either side. */
#include "jit/gpu/gemm/plan.h"

#include "jit/gpu/gemm/sizes.h"

enum {
    SMALL = 32,       /* items with m and n up to this share a block */
    SMALL_SHARE = 12, /* elements of a small C for each thread; measured on an H200 */
    LARGE_TILE = 128, /* gives 64 multiply-adds for each element loaded */
    BUSY_BLOCK = 128, /* threads that a block should have */
    MOST_HELD = 16,   /* numbers of a panel that a thread fetches at once */
    VECTOR_BYTES = 16,
};

int xd_tile_lines(const xd_gpu_plan_t *plan, xd_operand_t side) {
    const int *c = plan->constant + side;
    return c[XD_GPU_TX] * c[XD_GPU_RM] * c[XD_GPU_MM];
}

static int slot_threads(const int c[]) {
    return c[XD_GPU_TX] * c[XD_GPU_TY] * c[XD_GPU_TEAM];
}

/* Sets TX and RM for side A, or TY and RN for side B: at most `teams` teams with at most `each`
 * fragments each. The tile covers the piece's whole side if those bounds allow. */
static void cover(xd_gpu_plan_t *plan, xd_operand_t side, int teams, int each) {
    int *c = plan->constant + side;
    const int64_t fragments =
        xd_ceil_div(side == XD_OPERAND_A ? plan->piece.m : plan->piece.n, c[XD_GPU_MM]);
    c[XD_GPU_RM] = (int)xd_min(each, xd_ceil_div(fragments, teams));
    c[XD_GPU_TX] = (int)xd_min(teams, xd_ceil_div(fragments, c[XD_GPU_RM]));
}

static bool fills_device(const xd_gemm_shape_t *s, const xd_limits_t *limits) {
    return s->m >= LARGE_TILE && s->n >= LARGE_TILE &&
           xd_ceil_div(s->m, LARGE_TILE) * xd_ceil_div(s->n, LARGE_TILE) >= limits->units;
}

/* Lays out panels that have their operands' layout, with each row padded to an odd multiple of
 * `unit` elements, which spreads the rows over the banks. Returns the elements in A's panel and B's
 * together. */
static int mirror_panels(xd_gpu_plan_t *plan, int unit) {
    const int bk = plan->constant[XD_GPU_BK];
    for (xd_operand_t side = XD_OPERAND_A; side <= XD_OPERAND_B; side++) {
        int *c = plan->constant + side;
        const int lines = xd_tile_lines(plan, side);
        c[XD_GPU_PITCH_A] = ((int)xd_ceil_div(c[XD_GPU_A_ALONG_K] ? bk : lines, unit) | 1) * unit;
        c[XD_GPU_PANEL_A] = (c[XD_GPU_A_ALONG_K] ? lines : bk) * c[XD_GPU_PITCH_A];
    }
    return plan->constant[XD_GPU_PANEL_A] + plan->constant[XD_GPU_PANEL_B];
}

static int exponent_bytes(const xd_gpu_plan_t *plan) {
    const int lines = xd_tile_lines(plan, XD_OPERAND_A) + xd_tile_lines(plan, XD_OPERAND_B);
    return (int)sizeof(int) * (plan->variant->scan ? plan->constant[XD_GPU_SLOTS] * lines : 1);
}

/* Lays out the panels of shaders/common/tile.h, and returns the block's bytes of shared memory. A
 * row of a panel is one step of k. Where k is contiguous in memory, consecutive threads write down
 * a column, and a vector of padding spreads them over the banks. */
static int lay_out_tile(xd_gpu_plan_t *plan) {
    const int size = xd_type_size(plan->piece.datatype), vector = VECTOR_BYTES / size;
    const int *all = plan->constant;
    for (xd_operand_t side = XD_OPERAND_A; side <= XD_OPERAND_B; side++) {
        int *c = plan->constant + side;
        c[XD_GPU_VM] = c[XD_GPU_RM] % vector == 0 ? vector : 2 - c[XD_GPU_RM] % 2;
        c[XD_GPU_PITCH_A] = xd_tile_lines(plan, side) + (c[XD_GPU_A_ALONG_K] ? vector : 0);
        c[XD_GPU_PANEL_A] = (int)xd_round_up(c[XD_GPU_PITCH_A] * all[XD_GPU_BK], vector);
    }
    return all[XD_GPU_SLOTS] * all[XD_GPU_STAGES] * (all[XD_GPU_PANEL_A] + all[XD_GPU_PANEL_B]) *
               size +
           exponent_bytes(plan);
}

/* BK is all of k where the registers allow, so that a small item waits for memory only once. */
static int choose_bk(const xd_gpu_plan_t *plan) {
    const int *c = plan->constant, k = plan->piece.k;
    const int64_t lines =
        xd_max(xd_tile_lines(plan, XD_OPERAND_A), xd_tile_lines(plan, XD_OPERAND_B));
    const int held = MOST_HELD / xd_type(plan->piece.datatype)->parts;
    const int64_t most = held * slot_threads(c) / lines;
    if (c[XD_GPU_LANES] > 1)
        return c[XD_GPU_LANES];
    if (k <= xd_min(xd_min(SMALL, most), c[XD_GPU_KC]) && c[XD_GPU_RM] * c[XD_GPU_RN] <= held)
        return (int)xd_max(1, k);
    return most >= 8 ? 8 : 4;
}

/* Covers a small item with the fewest threads that have about `share` elements of C each, because a
 * stream of small items is bound by the instructions around its loads. Four or more threads to a
 * column keep those loads coalesced. It takes no more than `most_threads`. */
static void cover_small(xd_gpu_plan_t *plan, int share, int most_threads) {
    const int m = plan->piece.m, n = plan->piece.n;
    int down = m <= 8 ? m : 4, across = 1;
    while ((m * n > share * down * across || xd_max(m, n) > 2 * down * across) &&
           2 * down * across <= most_threads)
        if (m * across >= n * down)
            down *= 2;
        else
            across *= 2;
    cover(plan, XD_OPERAND_A, (int)xd_max(1, down), SMALL);
    cover(plan, XD_OPERAND_B, across, SMALL);
}

static void plan_tile(xd_gpu_plan_t *plan, const xd_limits_t *limits) {
    const xd_gemm_shape_t *s = &plan->piece;
    int *c = plan->constant;
    if (c[XD_GPU_LANES] > 1) {
        cover(plan, XD_OPERAND_A, 16, 1);
        cover(plan, XD_OPERAND_B, 16, 1);
    } else if (s->m <= SMALL && s->n <= SMALL) {
        cover_small(plan, (limits->slow_compiler ? 4 : SMALL_SHARE) / xd_type(s->datatype)->parts,
                    limits->threads);
    } else {
        /* df64 and complex types need no large tile: their arithmetic hides the loads anyway. */
        const bool large = plan->variant->engine != XD_ENGINE_DF64 && !xd_is_complex(s->datatype) &&
                           fills_device(s, limits);
        const int each = (large ? 8 : 4) / (limits->slow_compiler ? 2 : 1);
        cover(plan, XD_OPERAND_A, 16, each);
        cover(plan, XD_OPERAND_B, limits->threads >= 256 ? 16 : 8, each);
    }
    c[XD_GPU_BK] = limits->slow_compiler ? (int)xd_max(1, xd_min(s->k, 2)) : choose_bk(plan);
    c[XD_GPU_STAGES] = s->k > c[XD_GPU_BK] ? 2 : 1;
    c[XD_GPU_SLOTS] = (int)xd_max(1, BUSY_BLOCK / slot_threads(c));
    while ((plan->shared = lay_out_tile(plan)) > limits->shared) {
        if (c[XD_GPU_SLOTS] > 1)
            c[XD_GPU_SLOTS] /= 2;
        else if (c[XD_GPU_STAGES] > 1)
            c[XD_GPU_STAGES] = 1;
        else
            c[XD_GPU_BK] = c[XD_GPU_BK] > 8 ? 8 : c[XD_GPU_BK] / 2;
    }
}

/* Rows that are an odd multiple of 16 bytes apart are loaded without bank conflicts. The PTX ISA
 * asks for a multiple of 32, and then a load takes two passes. */
static void plan_f16(xd_gpu_plan_t *plan, const xd_limits_t *limits) {
    const bool split = plan->variant->refined, large = fills_device(&plan->piece, limits);
    int *c = plan->constant;
    c[XD_GPU_TEAM] = limits->team;
    c[XD_GPU_MM] = limits->mm;
    c[XD_GPU_MN] = limits->mn;
    c[XD_GPU_MK] = limits->mk;
    c[XD_GPU_BK] = (int)xd_round_up(limits->slow_compiler ? 8 : 16, limits->mk);
    /* A split product has two sums for each fragment, and so half as many fragments. */
    int teams = (int)xd_max(1, xd_min(large ? 8 : 4, xd_min(limits->threads, 256) / limits->team));
    do {
        const int down = (int)xd_min(teams, split && teams > 4 ? 4 : 2);
        cover(plan, XD_OPERAND_A, down, limits->slow_compiler ? 1 : large && !split ? 4 : 2);
        cover(plan, XD_OPERAND_B, teams / down, limits->slow_compiler ? 1 : 2);
        plan->shared =
            (1 + split) * mirror_panels(plan, limits->wide_rows ? 16 : 8) * (int)sizeof(uint16_t) +
            exponent_bytes(plan) +
            c[XD_GPU_TX] * c[XD_GPU_TY] * limits->mm * limits->mn * (int)sizeof(float);
    } while (plan->shared > limits->shared && (teams /= 2) > 0);
}

/* Lays out the panels, and returns the bytes of one stage. */
static int dmma_stage(xd_gpu_plan_t *plan) {
    return mirror_panels(plan, 4) * (int)sizeof(double);
}

/* Each warp computes 64 x 32 elements of a large tile, whose sums take half of its registers. */
static void plan_dmma(xd_gpu_plan_t *plan, const xd_limits_t *limits) {
    const bool large = fills_device(&plan->piece, limits);
    int *c = plan->constant;
    c[XD_GPU_TEAM] = 32;
    c[XD_GPU_MM] = 16;
    c[XD_GPU_MN] = 8;
    c[XD_GPU_MK] = c[XD_GPU_RN] = 4;
    c[XD_GPU_TX] = 2;
    c[XD_GPU_TY] = c[XD_GPU_RM] = large ? 4 : 2;
    /* Deeper panels halve the barriers, where three stages of them fit. */
    c[XD_GPU_BK] = large ? 32 : 16;
    if (3 * dmma_stage(plan) > limits->most_shared)
        c[XD_GPU_BK] = 16;
    const int stage = dmma_stage(plan);
    c[XD_GPU_STAGES] = (int)xd_min(large ? 4 : 3, limits->most_shared / stage);
    plan->shared = c[XD_GPU_STAGES] * stage;
}

/* Fixes at compile time each size that is the same in every launch and in the probe. */
static void fix_sizes(xd_gpu_plan_t *plan, const xd_gemm_shape_t *s) {
    const xd_gemm_shape_t probed = xd_probed_shape(*s), *piece = &plan->piece;
    int *c = plan->constant;
    c[XD_GPU_FIXED_M] = s->m == piece->m && s->m == probed.m ? s->m : 0;
    c[XD_GPU_FIXED_N] = s->n == piece->n && s->n == probed.n ? s->n : 0;
    c[XD_GPU_FIXED_K] = s->k == piece->k && s->k == probed.k ? s->k : 0;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const xd_storage_t whole = xd_shape_storage(s, x), part = xd_shape_storage(&probed, x);
        c[XD_GPU_FIXED_LDA + x] = whole.ld == part.ld && whole.rows == part.rows ? whole.ld : 0;
    }
    c[XD_GPU_A_ALONG_K] = s->transa != 'N';
    c[XD_GPU_B_ALONG_K] = s->transb == 'N';
    c[XD_GPU_CONJUGATE_A] = s->transa == 'C';
    c[XD_GPU_CONJUGATE_B] = s->transb == 'C';
}

xd_order_t xd_gpu_order(const xd_gemm_shape_t *shape, xd_engine_t engine,
                        const xd_limits_t *limits) {
    return limits->exact && engine == XD_ENGINE_FMA ? xd_order(shape)
                                                    : xd_usual_order(shape->datatype);
}

xd_gpu_plan_t xd_gpu_plan(const xd_gemm_shape_t *shape, const xd_variant_t *variant,
                          const xd_limits_t *limits) {
    xd_gpu_plan_t plan = {.variant = variant,
                          .shader = variant->shader,
                          .piece = xd_piece_shape(*shape, variant, limits)};
    int *c = plan.constant;
    for (int i = 0; i < XD_GPU_CONSTANTS; i++)
        c[i] = 1;
    fix_sizes(&plan, shape);
    const xd_order_t order = xd_gpu_order(shape, variant->engine, limits);
    c[XD_GPU_KC] = variant->engine == XD_ENGINE_DF64 ? limits->depth : order.kc;
    c[XD_GPU_LANES] = order.lanes;
    c[XD_GPU_REFINED] = variant->refined;
    c[XD_GPU_HALVES] = variant->type == XD_DATATYPE_BF16 ? 2 : variant->type == XD_DATATYPE_F16;
    c[XD_GPU_NARROW_C] = variant->output != XD_OUTPUT_SUMS;
    c[XD_GPU_BIAS] = c[XD_GPU_ACTIVATION] = 0;
    c[XD_GPU_SPREAD] = xd_variant_spread(variant);
    if (variant->engine == XD_ENGINE_F16)
        plan_f16(&plan, limits);
    else if (variant->engine == XD_ENGINE_DMMA)
        plan_dmma(&plan, limits);
    else
        plan_tile(&plan, limits);
    plan.threads = c[XD_GPU_SLOTS] * slot_threads(c);
    return plan;
}

void xd_plan_epilogue(xd_gpu_plan_t *plan, xd_epilogue_kind_t epilogue) {
    plan->constant[XD_GPU_BIAS] = (int)epilogue.bias;
    plan->constant[XD_GPU_ACTIVATION] = (int)epilogue.activation;
}

xd_gpu_plan_t xd_scan_plan(const xd_gpu_plan_t *plan) {
    xd_gpu_plan_t scan = *plan;
    scan.shader = plan->variant->scan;
    xd_plan_epilogue(&scan, (xd_epilogue_kind_t){.bias = XD_BIAS_NONE});
    scan.threads = XD_SCAN_THREADS;
    return scan;
}
