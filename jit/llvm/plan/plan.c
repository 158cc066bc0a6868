#include "jit/llvm/plan/plan.h"

enum {
    /* The loop over k is unrolled fully if k <= TINY_DEPTH, or if k <= SHORT_DEPTH and that takes
     * at most STRAIGHT_FMAS multiply-adds or C is a single tile one vector high. */
    TINY_DEPTH = 5,
    SHORT_DEPTH = 16,
    STRAIGHT_FMAS = 144,
    THIN_COLUMNS =
        8, /* the widest tile that is one vector high, unless the core has `whole_vectors` */
    /* A product of at most this many flops waits for the C that the previous call stored, and
     * overlapping stores would lengthen that wait. */
    DISJOINT_FLOPS = 200,
    /* A masked store is not forwarded to the next call's load, which a shorter product waits for.
     */
    MASKING_FLOPS = 1000,
    /* Up to so many columns, the first candidate transposes A in its tiles. */
    TRANSPOSING_COLUMNS = 8,
    /* On a core that stalls on a burst of stores, the first candidate has wide tiles that stagger
     * from this k on. They need fewer loads, which counts most while another thread shares the
     * core. */
    STAGGERING_DEPTH = 12,
    TALL_SPANS = 3,       /* of a strip whose tiles keep the FMA pipes busy */
    PACKING_COLUMNS = 24, /* with fewer, an A with contiguous columns is read in place */
};

typedef struct {
    const xd_product_t *product;
    int size, lanes, registers;
    xd_core_t core;
    xd_variation_t variation;
    int store_burst;           /* the sums of a tile beyond which its stores count as a stall */
    bool masked, transposes_a; /* as in the plan */
} target_t;

/* It counts the spans beyond XD_MAX_SPANS too, so that `fits` rejects the strip. */
static void add_span(xd_strip_t *strip, xd_row_span_t span) {
    if (strip->span_count < XD_MAX_SPANS)
        strip->spans[strip->span_count] = span;
    strip->span_count++;
}

/* Covers a strip's rows with whole vectors, and the rest with the narrowest vector that holds it,
 * or with a whole one on a core where that costs no more.
 * That last vector overlaps the one before or, if there is none, its own halves overlap. Masked
 * stores would avoid the overlap, but cost 37% on AVX2. */
static xd_strip_t cover(const target_t *t, int rows, int count) {
    xd_strip_t strip = {.rows = rows, .count = count};
    for (int first = 0; first + t->lanes <= rows; first += t->lanes)
        add_span(&strip, xd_span(first, t->lanes));
    const int rest = rows % t->lanes, least = XD_MIN_VECTOR_BYTES / t->size;
    int lanes = rest > 1 ? least : rest;
    while (lanes < rest)
        lanes *= 2;
    if (t->core.whole_vectors && rows > t->lanes)
        lanes = t->lanes;
    if (rest > 0 && lanes <= rows)
        add_span(&strip, xd_span(rows - lanes, lanes));
    else if (rest > 1)
        add_span(&strip, (xd_row_span_t){lanes, 0, rows - lanes / 2}); /* never splits re and im */
    return strip;
}

bool xd_is_straight(const xd_product_t *p, int lanes) {
    return p->k <= TINY_DEPTH || (p->k <= SHORT_DEPTH && p->m <= lanes && p->n <= THIN_COLUMNS);
}

/* A tile needs registers for its sums, for the whole operand of its shorter side, and for one
 * vector of the other operand. Where a loaded vector serves only one multiply-add, LLVM moves the
 * sum into its register, and needs spare ones to put the sums back at the end of the loop. */
static bool fits(const target_t *t, int spans, int columns) {
    /* A tile that transposes has a square of A, and the halves of the next. */
    const int held =
        t->transposes_a ? 2 * XD_MIN_VECTOR_BYTES / t->size + 1 : (int)xd_min(spans, columns);
    /* Of a tile that is one vector high or one column wide. */
    const int64_t most_sums =
        xd_is_straight(t->product, t->lanes) ? INT32_MAX : (t->registers - 1) / 2;
    const int64_t thin = xd_min(
        t->core.whole_vectors || t->masked || t->transposes_a ? XD_MAX_COLUMNS : THIN_COLUMNS,
        most_sums);
    /* A multiply-add can load a real A itself, but a complex one is first expanded in a register.
     */
    if (columns == 1 && xd_parts(t->product) == 2 && spans > most_sums)
        return false;
    /* In a loop, LLVM sometimes loads further ahead for a tile of f64 that transposes. */
    const int spare = t->transposes_a && t->size == 8 && t->registers <= 16 &&
                      !xd_is_straight(t->product, t->lanes);
    return spans <= XD_MAX_SPANS && (spans > 1 || columns <= thin) &&
           spans * columns + held + spare + 1 <= t->registers;
}

/* fmax is a call, and the planner runs for every kernel that is loaded from the cache. */
static double larger(double x, double y) {
    return x > y ? x : y;
}

/* Estimates the cycles of one tile, on a core with two FMA pipes and two vector loads a cycle. */
static double tile_cost(const target_t *t, int spans, int columns) {
    const int pieces =
        t->lanes * t->size / XD_MIN_VECTOR_BYTES; /* of a vector that is transposed */
    const double k = xd_depth(t->product), sums = spans * columns;
    const double loads = t->transposes_a ? sums + spans * pieces : spans + columns;
    const double issue = larger(sums, loads) / 2;
    /* Short chains of sums overlap with those of the next tile. */
    const double wait = larger(0, t->core.fma_latency - issue) * k / (k + 8);
    const double stall =
        (double)xd_min(20, 6 * xd_max(0, (int64_t)spans * columns - t->store_burst));
    /* The small terms break ties in favour of fewer loads and fewer tiles. */
    return k * (issue + wait + loads / 32) + stall + 1;
}

static double strip_cost(const target_t *t, const xd_strip_t *strip) {
    double cost = 0;
    for (int i = 0; i < 2; i++)
        cost += strip->columns[i].count * tile_cost(t, strip->span_count, strip->columns[i].size);
    return cost * strip->count;
}

/* Sets strip->columns to the cheapest split into tiles whose widths differ by at most one. Returns
 * false if not even one column of `spans` vectors fits the registers. */
static bool split_columns(const target_t *t, int spans, xd_strip_t *strip) {
    const int n = t->product->n;
    const int widest = t->variation.widest ? t->variation.widest : XD_MAX_COLUMNS;
    xd_strip_t trial = *strip;
    double least = 0;
    for (int most = 1; most <= xd_min(n, widest) && fits(t, spans, most); most++) {
        const int tiles = (int)xd_ceil_div(n, most);
        trial.columns[0] = (xd_run_t){n / tiles + 1, n % tiles};
        trial.columns[1] = (xd_run_t){n / tiles, tiles - n % tiles};
        const double cost = strip_cost(t, &trial);
        if (least == 0 || cost < least) {
            least = cost;
            memcpy(strip->columns, trial.columns, sizeof trial.columns);
        }
    }
    return least > 0;
}

/* Sets plan->strips to `count` strips that are `vectors` high, and one more for the remaining rows.
 * Returns their cost, or 0 if they do not fit the registers or the stack. */
static double try_strips(const target_t *t, xd_plan_t *plan, int vectors, int count) {
    const int height = vectors * t->lanes, rest = t->product->m - count * height;
    xd_strip_t *strips = plan->strips;
    strips[0] = cover(t, height, count);
    strips[1] = cover(t, rest, rest > 0);
    double cost = 0;
    for (xd_strip_t *strip = strips; strip < strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        const int64_t panel =
            (xd_panel_height(strip) * xd_depth(t->product) + plan->b_words) * t->size;
        const int spans = plan->columns_outermost && count > 0
                              ? (int)xd_max(strips[0].span_count, strips[1].span_count)
                              : strip->span_count;
        if ((plan->pack_a && panel > XD_STACK_PANEL) || !split_columns(t, spans, strip))
            return 0;
        if (plan->columns_outermost && strip > strips && count > 0)
            memcpy(strip->columns, strips[0].columns, sizeof strip->columns);
        /* Each distinct tile is more code to compile and to keep in the cache. */
        cost += strip_cost(t, strip) + (strip->columns[0].count > 0) + 1;
    }
    return cost;
}

/* Returns false if no strips fit. */
static bool choose_strips(const target_t *t, xd_plan_t *plan) {
    xd_plan_t trial = *plan;
    double least = 0;
    for (int vectors = 1; vectors <= XD_MAX_SPANS; vectors++) {
        const int most = t->product->m / (vectors * t->lanes);
        for (int count = most; count >= 0 && count >= most - 1; count--) {
            const double cost = try_strips(t, &trial, vectors, count);
            if (t->variation.avoided_heights >> xd_first_strip(&trial)->span_count & 1)
                continue;
            if (cost > 0 && (least == 0 || cost < least)) {
                least = cost;
                *plan = trial;
            }
        }
        if (most == 0) /* taller strips would give the same plan */
            break;
    }
    return least > 0;
}

/* Whether `count` cache lines, `stride` bytes apart, overfill a set of L1. They do if a small
 * multiple of the stride is near a multiple of 4 KB. */
static bool crowds_a_set(int64_t stride, int count) {
    enum { SETS = 64, SPARE_WAYS = 6 };
    int lines[SETS] = {0};
    for (int64_t p = 0; p < count && stride > 4 * (int64_t)XD_CACHE_LINE; p++)
        for (int64_t line = p * stride / XD_CACHE_LINE;
             line * XD_CACHE_LINE < p * stride + XD_CACHE_LINE; line++)
            if (++lines[line % SETS] > SPARE_WAYS)
                return true;
    return false;
}

/* If enough tiles read it, a strip of A is worth packing where it would not stay in L1. So is a
 * complex one, which each tile would have to expand, if the stack has room for a tall strip. */
static bool is_worth_packing(const target_t *t) {
    const xd_product_t *p = t->product;
    const int64_t tall_strip = xd_min(p->m, TALL_SPANS * (int64_t)t->lanes) * xd_depth(p) * t->size;
    return p->n >= PACKING_COLUMNS && ((xd_parts(p) == 2 && tall_strip <= XD_STACK_PANEL) ||
                                       crowds_a_set(p->a.col * t->size, xd_depth(p)));
}

/* If the columns of C crowd L1, the cache lines that two strips share would be fetched twice. */
static bool walks_columns(const target_t *t) {
    const xd_product_t *p = t->product;
    return xd_walks_columns(p->m, p->n, xd_depth(p), t->size) ||
           (p->k <= SHORT_DEPTH && crowds_a_set(p->c.col * t->size, p->n));
}

/* Compile time grows with the steps of k that are written out, which are `unroll` in the loop and
 * k % unroll after it. */
static int choose_unroll(const xd_plan_t *plan) {
    const int k = xd_depth(&plan->product);
    int sums = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2; s++)
        for (int i = 0; i < 2; i++)
            sums += s->count && s->columns[i].count ? s->span_count * s->columns[i].size : 0;
    if (k <= SHORT_DEPTH && k * sums <= STRAIGHT_FMAS)
        return k;
    /* Steps that crowd L1 come from L2 every time. The hardware's prefetcher follows them only if
     * one instruction loads them all. */
    const xd_product_t *p = &plan->product;
    const int64_t size = xd_type_size(p->type);
    if (!xd_is_lowered(p) &&
        (crowds_a_set(plan->pack_a ? 0 : p->a.col * size, k) || crowds_a_set(p->b.row * size, k)))
        return 1;
    const bool may_be_odd = plan->role != XD_ROLE_BLOCK && xd_parts(p) == 1;
    return may_be_odd && 3 + k % 3 < 4 + k % 4 ? 3 : 4;
}

/* Whether A and B are converted to words on the stack. A complex B needs no conversion. */
static bool is_converted(const xd_product_t *p) {
    return p->lowering.parts == 1;
}

/* The lanes of stack for a lowered B, rounded up to cache lines because the panel of A follows. */
static int64_t b_words(const xd_product_t *p) {
    return is_converted(p) ? xd_round_up((int64_t)p->k * p->n, XD_CACHE_LINE / 4) : 0;
}

bool xd_can_plan(const xd_product_t *p, const xd_isa_t *isa) {
    if (!xd_is_lowered(p) || p->m == 0)
        return true;
    const int size = xd_type_size(p->type), lanes = xd_isa_lanes(isa, size);
    /* Strips of two vectors must fit, if m has that many: with one, tiles would wait for their
     * sums. */
    const int64_t height = xd_min(2, xd_ceil_div(p->m, lanes)) * lanes;
    const bool in_place = !is_converted(p) && p->a.row == 1 && p->n < PACKING_COLUMNS;
    return isa->vector_bytes &&
           (in_place || (height * xd_depth(p) + b_words(p)) * size <= XD_STACK_PANEL);
}

/* Sets the members that say how tiles run, but for pack_a, which must be set. */
static bool plan_tiles(const target_t *t, xd_plan_t *plan) {
    const xd_variation_t variation = t->variation;
    const xd_product_t *p = t->product;
    /* All panels of A must be packed at once if the loop over the rows is the inner one. */
    const bool fits_at_once =
        (xd_round_up(p->m, t->lanes) * xd_depth(p) + plan->b_words) * t->size <= XD_STACK_PANEL;
    plan->columns_outermost = (!plan->pack_a || fits_at_once) && !plan->dot.offset &&
                              walks_columns(t) != variation.other_nest;
    if (!choose_strips(t, plan))
        return false;
    plan->unroll = xd_is_straight(p, t->lanes) ? (int)xd_max(1, p->k)
                   : variation.unroll          ? variation.unroll
                                               : choose_unroll(plan);
    if (plan->transposes_a && plan->unroll < xd_depth(p))
        plan->unroll =
            (int)xd_min(xd_depth(p), xd_round_up(plan->unroll, XD_MIN_VECTOR_BYTES / t->size));
    if (plan->strips[0].count + plan->strips[1].count == 1)
        plan->columns_outermost = false; /* both nests are the same */
    plan->packs_by_span =
        plan->pack_a && p->a.row != 1 &&
        crowds_a_set(p->a.row * xd_stride_unit(p, XD_OPERAND_A), xd_first_strip(plan)->rows);
    return true;
}

/* Tiles of dot products, as wide as leaves half of the registers for their operands. */
static void plan_dots(const target_t *t, xd_plan_t *plan) {
    const int n = t->product->n, vectors = XD_DOT_BYTES / t->size / t->lanes;
    const int widest = (int)xd_max(1, t->registers / 2 / vectors / XD_DOT_ROWS);
    const int left = t->product->m % XD_DOT_ROWS;
    const xd_run_t whole = {widest, n / widest}, rest = {n % widest, n % widest > 0};
    plan->strips[0] =
        (xd_strip_t){XD_DOT_ROWS, t->product->m / XD_DOT_ROWS, .columns = {whole, rest}};
    plan->strips[1] = (xd_strip_t){left, left > 0, .columns = {whole, rest}};
}

/* Transposing A or C takes about one shuffle for each piece of 16 bytes, or less at an edge. */
double xd_plan_cycles(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    const target_t t = {p,
                        xd_type_size(p->type),
                        plan->lanes,
                        .core = xd_cpu_core(),
                        .store_burst =
                            xd_cpu_core().stalls_on_stores ? XD_SHORT_BURST : XD_MAX_SUMS,
                        .transposes_a = plan->transposes_a};
    const int depth = 16 / t.size,
              pieces = p->n / depth + __builtin_popcount((unsigned)(p->n % depth));
    double cycles = p->c.row == 1 ? 0 : (p->beta == XD_SCALAR_ZERO ? 1.1 : 1.8) * p->m * pieces;
    for (const xd_strip_t *strip = plan->strips; strip < plan->strips + 2; strip++)
        if (strip->count)
            cycles += strip_cost(&t, strip) + (p->a.row != 1 && !plan->transposes_a) * 0.9 *
                                                  strip->count * (double)xd_panel_height(strip) *
                                                  xd_depth(p) * t.size / 16;
    return cycles;
}

/* Transposing in the tiles saves the stores and loads of a panel, and hides the shuffles behind the
 * multiply-adds. It is done again for each tile of a strip, so it suits only few columns. */
static bool can_transpose_in_tiles(const target_t *t, xd_role_t role) {
    const xd_product_t *p = t->product;
    return role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->any_ld && p->order.lanes == 1 &&
           p->a.row != 1 && p->a.col == 1 && p->m > 1 && p->k > 1 && t->lanes > 1 &&
           p->n <= 2 * TRANSPOSING_COLUMNS;
}

/* With a mask, a column of few rows is one load or store, and not two and a shuffle. Its idle lanes
 * are zero, so nothing but the masked multiply-adds may multiply them. */
static bool can_mask(const target_t *t, const xd_isa_t *isa, xd_role_t role) {
    const xd_product_t *p = t->product;
    return isa->id == XD_ISA_AVX512 && role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->swapped &&
           p->order.lanes == 1 && p->a.row == 1 && p->k > 0 && p->m < t->lanes &&
           (p->m & (p->m - 1)) != 0 && p->alpha == XD_SCALAR_ONE && p->beta != XD_SCALAR_OTHER &&
           !xd_epilogue_code(p->epilogue);
}

/* Only a plan's second strip can have this, since the first has whole vectors. */
static bool has_overlap(const xd_strip_t *strip) {
    int lanes = 0;
    for (int i = 0; i < strip->span_count; i++)
        lanes += strip->spans[i].lanes;
    return lanes > strip->rows;
}

static bool can_stagger(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    return p->order.lanes == 1 && p->c.row == 1 && !plan->transposes_a && !plan->masked &&
           xd_is_wide_tile(xd_first_strip(plan), xd_first_width(plan));
}

bool xd_plan_variation(const xd_product_t *given, const xd_isa_t *isa, xd_role_t role,
                       xd_variation_t variation, xd_plan_t *plan) {
    if (variation.transposed && (role != XD_ROLE_CALL || xd_is_lowered(given) || given->swapped ||
                                 given->n == 1 || xd_epilogue_code(given->epilogue)))
        return false;
    const xd_product_t product = variation.transposed ? xd_swapped(given) : *given, *p = &product;
    if (variation.half_vectors && (isa->vector_bytes != XD_CACHE_LINE || xd_is_lowered(p)))
        return false;
    const int size = xd_type_size(p->type),
              lanes = xd_isa_lanes(isa, size) >> variation.half_vectors;
    const xd_dot_t *dot = xd_dot_row(p->dot);
    target_t t = {p, size, lanes, isa->registers, xd_cpu_core(), .variation = variation};
    t.core.whole_vectors =
        lanes * size == XD_CACHE_LINE && t.core.whole_vectors != variation.other_rest;
    const bool stalls = t.core.stalls_on_stores;
    const bool wide = (!stalls || xd_depth(p) >= STAGGERING_DEPTH) != variation.other_burst;
    t.store_burst = wide ? XD_MAX_SUMS : XD_SHORT_BURST;
    *plan = (xd_plan_t){.product = *p, .role = role, .lanes = lanes, .fused = isa->fused};
    plan->disjoint_c = (xd_product_flops(p) <= DISJOINT_FLOPS) != variation.other_stores &&
                       (xd_parts(p) == 1 || !xd_epilogue_code(p->epilogue));
    plan->dot = (xd_plan_dot_t){{""}, dot->accumulates, dot->offset, dot->overloaded};
    for (size_t i = 0; i < XD_COUNT(dot->intrinsics) && dot->intrinsics[i]; i++)
        snprintf(plan->dot.intrinsics[i], sizeof plan->dot.intrinsics[i], "%s", dot->intrinsics[i]);
    plan->b_words = p->m ? (int)b_words(p) : 0;
    plan->pack_a =
        p->order.lanes == 1 && p->m > 0 && p->k > 0 &&
        (is_converted(p) || p->a.row != 1 || is_worth_packing(&t) != variation.other_packing);
    t.transposes_a = plan->transposes_a =
        can_transpose_in_tiles(&t, role) &&
        (p->n <= TRANSPOSING_COLUMNS) != variation.other_transposing;
    plan->pack_a &= !plan->transposes_a;
    t.masked = plan->masked = !plan->pack_a && can_mask(&t, isa, role) &&
                              (xd_product_flops(p) >= MASKING_FLOPS) != variation.other_masking;
    plan->disjoint_c &= !plan->masked;
    /* For a product that is not accumulated at once, and for the signs that expand a complex A. */
    t.registers -= !dot->accumulates + (xd_parts(p) == 2 && !plan->pack_a);
    if (p->order.lanes > 1)
        plan_dots(&t, plan);
    else if (p->m > 0 && !plan_tiles(&t, plan))
        return false;
    plan->disjoint_c &= has_overlap(&plan->strips[1]);
    plan->staggers = stalls && wide && can_stagger(plan);
    return true;
}
