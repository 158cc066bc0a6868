#include "jit/llvm/plan/strips.h"

enum {
    /* Every plan writes out all of k up to this depth, and up to XD_SHORT_DEPTH if C is a single
     * tile one vector high. */
    TINY_DEPTH = 5,
    /* The widest tile that is one vector high, unless the core has `whole_vectors`. */
    THIN_COLUMNS = 8,
};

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
static xd_strip_t cover(const xd_tile_target_t *t, int rows, int count) {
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
    return p->k <= TINY_DEPTH || (p->k <= XD_SHORT_DEPTH && p->m <= lanes && p->n <= THIN_COLUMNS);
}

/* A tile needs registers for its sums, for the whole operand of its shorter side, and for one
 * vector of the other operand. Where a loaded vector serves only one multiply-add, LLVM moves the
 * sum into its register, and needs spare ones to put the sums back at the end of the loop. */
static bool fits(const xd_tile_target_t *t, int spans, int columns) {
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
static double tile_cost(const xd_tile_target_t *t, int spans, int columns) {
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

double xd_strip_cycles(const xd_tile_target_t *t, const xd_strip_t *strip) {
    double cost = 0;
    for (int i = 0; i < 2; i++)
        cost += strip->columns[i].count * tile_cost(t, strip->span_count, strip->columns[i].size);
    return cost * strip->count;
}

/* Sets strip->columns to the cheapest split into tiles whose widths differ by at most one. Returns
 * false if not even one column of `spans` vectors fits the registers. */
static bool split_columns(const xd_tile_target_t *t, int spans, xd_strip_t *strip) {
    const int n = t->product->n;
    const int widest = t->variation.widest ? t->variation.widest : XD_MAX_COLUMNS;
    xd_strip_t trial = *strip;
    double least = 0;
    for (int most = 1; most <= xd_min(n, widest) && fits(t, spans, most); most++) {
        const int tiles = (int)xd_ceil_div(n, most);
        trial.columns[0] = (xd_run_t){n / tiles + 1, n % tiles};
        trial.columns[1] = (xd_run_t){n / tiles, tiles - n % tiles};
        const double cost = xd_strip_cycles(t, &trial);
        if (least == 0 || cost < least) {
            least = cost;
            memcpy(strip->columns, trial.columns, sizeof trial.columns);
        }
    }
    return least > 0;
}

/* Sets plan->strips to `count` strips that are `vectors` high, and one more for the remaining rows.
 * Returns their cost, or 0 if they do not fit the registers or the stack. */
static double try_strips(const xd_tile_target_t *t, xd_plan_t *plan, int vectors, int count) {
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
        cost += xd_strip_cycles(t, strip) + (strip->columns[0].count > 0) + 1;
    }
    return cost;
}

bool xd_choose_strips(const xd_tile_target_t *t, xd_plan_t *plan) {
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
