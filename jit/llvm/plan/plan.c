#include "jit/llvm/plan/plan.h"

#include <math.h>

enum {
    /* The loop over k is unrolled fully if k <= TINY_DEPTH, or if k <= SHORT_DEPTH and that takes
     * at most STRAIGHT_FMAS multiply-adds. */
    TINY_DEPTH = 5,
    SHORT_DEPTH = 16,
    STRAIGHT_FMAS = 144,
    /* A product of at most this many flops waits for the C that the previous call stored, and
     * overlapping stores would lengthen that wait. */
    DISJOINT_FLOPS = 200,
};

typedef struct {
    const xd_product_t *product;
    int size, lanes, registers;
    xd_core_t core;
} target_t;

/* It counts the spans beyond XD_MAX_SPANS too, so that `fits` rejects the strip. */
static void add_span(xd_strip_t *strip, xd_row_span_t span) {
    if (strip->span_count < XD_MAX_SPANS)
        strip->spans[strip->span_count] = span;
    strip->span_count++;
}

/* Covers a strip's rows with whole vectors, and the rest with the narrowest vector that holds it.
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
    if (rest > 0 && lanes <= rows)
        add_span(&strip, xd_span(rows - lanes, lanes));
    else if (rest > lanes / 2 || (rest == 2 && xd_parts(t->product) == 2))
        add_span(&strip, (xd_row_span_t){lanes, 0, rows - lanes / 2}); /* never splits re and im */
    else
        for (int row = 0; row < rest; row++)
            add_span(&strip, xd_span(row, 1));
    return strip;
}

/* A tile needs registers for its sums, for the whole operand of its shorter side, and for one
 * vector of the other operand. */
static bool fits(const target_t *t, int spans, int columns) {
    const int held = (int)xd_min(spans, columns);
    return spans <= XD_MAX_SPANS && spans * columns + held + 1 <= t->registers;
}

/* Estimates the cycles of one tile, on a core with two FMA pipes and two vector loads a cycle. */
static double tile_cost(const target_t *t, int spans, int columns) {
    const double k = t->product->k, sums = spans * columns, loads = spans + columns;
    const double issue = fmax(sums, loads) / 2;
    /* Short chains of sums overlap with those of the next tile. */
    const double wait = fmax(0, t->core.fma_latency - issue) * k / (k + 8);
    const double stall = fmin(20, 6 * fmax(0, sums - t->core.store_burst));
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
    xd_strip_t trial = *strip;
    bool found = false;
    for (int most = 1; most <= xd_min(n, XD_MAX_COLUMNS) && fits(t, spans, most); most++) {
        const int tiles = (int)xd_ceil_div(n, most);
        trial.columns[0] = (xd_run_t){n / tiles + 1, n % tiles};
        trial.columns[1] = (xd_run_t){n / tiles, tiles - n % tiles};
        if (!found || strip_cost(t, &trial) < strip_cost(t, strip))
            *strip = trial;
        found = true;
    }
    return found;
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
        const int64_t panel = (xd_panel_height(strip) * t->product->k + plan->b_words) * t->size;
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

static void choose_strips(const target_t *t, xd_plan_t *plan) {
    xd_plan_t trial = *plan;
    double least = 0;
    for (int vectors = 1; vectors <= XD_MAX_SPANS; vectors++) {
        const int most = t->product->m / (vectors * t->lanes);
        for (int count = most; count >= 0 && count >= most - 1; count--) {
            const double cost = try_strips(t, &trial, vectors, count);
            if (cost > 0 && (least == 0 || cost < least)) {
                least = cost;
                *plan = trial;
            }
        }
    }
}

/* If a small multiple of A's column stride is near a multiple of 4 KB, the columns fall into few of
 * L1's sets. A strip of A that overfills a set is worth packing, if enough tiles read it. */
static bool crowds_the_cache(const target_t *t) {
    enum { SETS = 64, SPARE_WAYS = 6, WORTHWHILE_COLUMNS = 24 };
    const int64_t stride = t->product->a.col * t->size;
    if (t->product->n < WORTHWHILE_COLUMNS || stride <= 4 * (int64_t)XD_CACHE_LINE)
        return false;
    int lines[SETS] = {0};
    for (int64_t p = 0; p < t->product->k; p++)
        for (int64_t line = p * stride / XD_CACHE_LINE;
             line * XD_CACHE_LINE < p * stride + XD_CACHE_LINE; line++)
            if (++lines[line % SETS] > SPARE_WAYS)
                return true;
    return false;
}

/* Compile time grows with the steps of k that are written out, which are `unroll` in the loop and
 * k % unroll after it. */
static int choose_unroll(const xd_plan_t *plan) {
    const int k = plan->product.k;
    int sums = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2; s++)
        for (int i = 0; i < 2; i++)
            sums += s->count && s->columns[i].count ? s->span_count * s->columns[i].size : 0;
    if (k <= SHORT_DEPTH && (k <= TINY_DEPTH || k * sums <= STRAIGHT_FMAS))
        return (int)xd_max(1, k);
    const bool may_be_odd = plan->role != XD_ROLE_BLOCK && xd_parts(&plan->product) == 1;
    return may_be_odd && 3 + k % 3 < 4 + k % 4 ? 3 : 4;
}

/* Whether A and B are converted to words on the stack. A complex A is instead expanded in
 * registers, which measures faster. */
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
    return isa->vector_bytes && (height * p->k + b_words(p)) * size <= XD_STACK_PANEL;
}

xd_candidates_t xd_plan_candidates(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role) {
    const int size = xd_type_size(p->type), lanes = xd_isa_lanes(isa, size);
    const xd_dot_t *dot = xd_dot_row(p->dot);
    const target_t t = {p, size, lanes, isa->registers - !dot->accumulates, xd_cpu_core()};
    xd_plan_t plan = {.product = *p, .role = role, .lanes = lanes, .fused = isa->fused};
    plan.disjoint_c = xd_product_flops(p) <= DISJOINT_FLOPS &&
                      (xd_parts(p) == 1 || !xd_epilogue_code(p->epilogue));
    plan.fetches_to_l2 = role == XD_ROLE_BATCH && t.core.fetches_to_l2;
    plan.dot = (xd_plan_dot_t){{""}, dot->accumulates, dot->offset, dot->overloaded};
    for (size_t i = 0; i < XD_COUNT(dot->intrinsics) && dot->intrinsics[i]; i++)
        snprintf(plan.dot.intrinsics[i], sizeof plan.dot.intrinsics[i], "%s", dot->intrinsics[i]);
    plan.b_words = p->m ? (int)b_words(p) : 0;
    if (p->order.lanes > 1) {
        plan.strips[0] = (xd_strip_t){.rows = XD_DOT_ROWS, .count = p->m / XD_DOT_ROWS};
        plan.strips[1] = (xd_strip_t){.rows = 1, .count = p->m % XD_DOT_ROWS};
    } else if (p->m > 0) {
        plan.pack_a = p->k > 0 && (is_converted(p) || p->a.row != 1 || crowds_the_cache(&t));
        plan.columns_outermost =
            !plan.pack_a && !plan.dot.offset && xd_walks_columns(p->m, p->n, p->k, size);
        choose_strips(&t, &plan);
        plan.unroll = choose_unroll(&plan);
    }
    return (xd_candidates_t){{plan}, 1};
}
