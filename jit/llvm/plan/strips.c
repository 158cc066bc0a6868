#include "jit/llvm/plan/strips.h"

enum {
    /* Every plan writes out all of k up to this depth, and up to XD_SHORT_DEPTH if C is a single
     * tile one vector high. */
    TINY_DEPTH = 5,
    /* The widest tile that is one vector high, unless the core has `wide_rows`. */
    THIN_COLUMNS = 8,
    /* With any leading dimensions, the offsets of more columns may not fit the integer registers.
     */
    ANY_LD_COLUMNS = 12,
};

/* It counts the spans beyond XD_MAX_SPANS too, so that `fits` rejects the strip. */
static void add_span(xd_strip_t *strip, xd_row_span_t span) {
    if (strip->span_count < XD_MAX_SPANS)
        strip->spans[strip->span_count] = span;
    strip->span_count++;
}

/* Covers the last `rest` rows of a strip with folded spans, if those come to less than a whole
 * vector for each column. Two such spans save too little where blends are not free. */
static bool add_folded_spans(const xd_tile_target_t *t, xd_strip_t *strip, int rest) {
    const int half = t->lanes / 2, lanes = xd_lanes_for(rest > half ? rest - half : rest, t->size);
    if (lanes > half || (rest > half && (lanes == half || !xd_has_widest_vectors(t))) ||
        strip->span_count + 2 > XD_MAX_SPANS)
        return false;
    if (rest > half)
        add_span(strip, xd_span(strip->rows - rest, half));
    add_span(strip, xd_span(strip->rows - lanes, lanes));
    strip->folded = 1 + (rest > half);
    return true;
}

/* Covers a strip's rows with whole vectors, and the rest with folded spans, or with the narrowest
 * vector that holds it, or with a whole one on a core where that costs no more.
 * That last vector overlaps the one before or, if there is none, its own halves overlap. A masked
 * plan avoids that, but would cost 37% on AVX2. */
static xd_strip_t cover(const xd_tile_target_t *t, int rows, int count) {
    xd_strip_t strip = {.rows = rows, .count = count};
    for (int first = 0; first + t->lanes <= rows; first += t->lanes)
        add_span(&strip, xd_span(first, t->lanes));
    const int rest = rows % t->lanes;
    if (rest == 0 || (t->folds && rows > t->lanes && add_folded_spans(t, &strip, rest)))
        return strip;
    const int lanes =
        t->core.whole_vectors && rows > t->lanes ? t->lanes : xd_lanes_for(rest, t->size);
    xd_row_span_t last = t->masked ? xd_span(rows - rest, lanes) : xd_last_span(rows, lanes);
    last.idle = t->masked ? lanes - rest : 0;
    add_span(&strip, last);
    return strip;
}

bool xd_is_straight(const xd_product_t *p, int lanes) {
    return p->k <= TINY_DEPTH || (p->k <= XD_SHORT_DEPTH && p->m <= lanes && p->n <= THIN_COLUMNS);
}

/* The registers for the operands of a tile. One that transposes also needs some for the square that
 * it is working on. */
static int operand_registers(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    if (t->transposes_a == XD_TRANSPOSES_NOTHING)
        return xd_operand_vectors(strip, columns);
    if (t->transposes_a == XD_TRANSPOSES_SPANS)
        return 2 * xd_square_side(t->lanes, t->size) + 2;
    int registers = 4;
    for (int i = 0; i < strip->span_count; i++)
        registers += (int)xd_min(strip->spans[i].lanes, XD_SHARED_STEPS);
    return registers + (strip->folded > 0);
}

/* Where a loaded vector serves only one multiply-add, LLVM moves the sum into its register, and
 * needs spare ones to put the sums back at the end of the loop. */
static bool fits(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    const int spans = strip->span_count;
    if (spans > XD_MAX_SPANS)
        return false;
    /* Of a tile that is one vector high or one column wide. */
    const int64_t most_sums =
        xd_is_straight(t->product, t->lanes) ? INT32_MAX : (t->registers - 1) / 2;
    const int64_t thin =
        xd_min(t->core.wide_rows || strip->spans[0].idle || t->transposes_a ? XD_MAX_COLUMNS
                                                                            : THIN_COLUMNS,
               most_sums);
    /* A multiply-add can load a real A itself, but a complex one is first expanded in a register.
     */
    if (columns == 1 && xd_parts(t->product) == 2 && spans > most_sums)
        return false;
    /* In a loop, LLVM sometimes loads further ahead for a tile of f64 that transposes, and it
     * moves the sums of one that folds without masks. */
    const int spare = ((t->transposes_a && t->size == 8) || (strip->folded && spans == 2)) &&
                      t->registers <= 16 && !xd_is_straight(t->product, t->lanes);
    return (spans > 1 || columns <= thin) &&
           xd_tile_sums(strip, columns) + operand_registers(t, strip, columns) + spare <=
               t->registers;
}

/* fmax is a call, and the planner runs for every kernel that is loaded from the cache. */
static double larger(double x, double y) {
    return x > y ? x : y;
}

/* The loads of one step of a tile. A vector that is transposed takes one for each square. */
static double step_loads(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    if (t->transposes_a == XD_TRANSPOSES_NOTHING)
        return (strip->span_count - strip->folded) * t->a_loads + strip->folded +
               (strip->permutes_b ? 0.8 : 1) * columns;
    const int side = xd_transposed_steps(t->transposes_a, t->lanes, t->size);
    double loads = t->transposes_a == XD_TRANSPOSES_SPANS ? strip->span_count * columns : columns;
    for (int i = 0; i < strip->span_count; i++)
        loads += larger(1, (double)strip->spans[i].lanes / side) * (1 + t->a_loads) / 2;
    return loads;
}

/* What it costs, in loads for each step, that lines of A or B are evicted and fetched again. */
static double refetches(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    return (strip->rows > t->a_room) * strip->rows + (columns > t->b_room) * columns;
}

/* Estimates the cycles of one tile, on a core with two FMA pipes and two vector loads a cycle. */
static double tile_cost(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    const double k = xd_depth(t->product), sums = xd_tile_sums(strip, columns);
    const double loads = step_loads(t, strip, columns) + refetches(t, strip, columns);
    const double issue = larger(sums, loads) / 2;
    /* Short chains of sums overlap with those of the next tile. */
    const double wait = larger(0, t->core.fma_latency - issue) * k / (k + 8);
    const double stall = (double)xd_min(20, 6 * xd_max(0, (int64_t)sums - t->store_burst));
    const double unfolding = strip->folded * columns / 2.0;
    /* The small terms break ties in favour of fewer loads and fewer tiles. */
    return k * (issue + wait + loads / 32) + stall + unfolding + 1;
}

double xd_strip_cycles(const xd_tile_target_t *t, const xd_strip_t *strip) {
    double cost = 0;
    for (int i = 0; i < 2; i++)
        if (strip->columns[i].count)
            cost += strip->columns[i].count * tile_cost(t, strip, strip->columns[i].size);
    return cost * strip->count;
}

/* The cycles that a distinct tile must save, since it is more code to compile and to keep in the
 * cache. The large tiles of AVX-512 must save a sixty-fourth of the product's multiply-adds. */
static double code_cost(const xd_tile_target_t *t) {
    const xd_product_t *p = t->product;
    return 1 +
           (xd_has_widest_vectors(t) ? (double)p->m * p->n * xd_depth(p) / t->lanes / 2 / 64 : 0);
}

/* Gives these strips the same columns, and returns their cycles. */
static double set_columns(const xd_tile_target_t *t, xd_strip_t strips[], int count,
                          const xd_run_t runs[2]) {
    double cycles = 0;
    for (xd_strip_t *strip = strips; strip < strips + count; strip++) {
        memcpy(strip->columns, runs, sizeof strip->columns);
        cycles +=
            xd_strip_cycles(t, strip) + ((runs[0].count > 0) + (runs[1].count > 0)) * code_cost(t);
    }
    return cycles;
}

/* Gives one or two strips the cheapest split into tiles, and returns its cycles, or 0 if not even
 * one column fits the registers. The tiles' widths differ by at most one, unless equal widths with
 * a narrow last tile leave fewer folded vectors partly idle. */
static double split_columns(const xd_tile_target_t *t, xd_strip_t strips[], int count) {
    const int n = t->product->n - strips->packing_tile;
    const int widest = t->variation.widest  ? t->variation.widest
                       : t->product->any_ld ? ANY_LD_COLUMNS
                                            : XD_MAX_COLUMNS;
    const xd_strip_t *last = &strips[count - 1];
    xd_run_t best[2] = {{0}};
    double least = 0;
    for (int most = 1;
         most <= xd_min(n, widest) && fits(t, strips, most) && (count == 1 || fits(t, last, most));
         most++) {
        const int tiles = (int)xd_ceil_div(n, most);
        const xd_run_t splits[][2] = {{{n / tiles + 1, n % tiles}, {n / tiles, tiles - n % tiles}},
                                      {{most, n / most}, {n % most, 1}}};
        const bool as_before = most > 1 && tiles == xd_ceil_div(n, most - 1);
        for (int i = as_before; i < 1 + (last->folded && most % 2 == 0 && n % most); i++) {
            const double cycles = set_columns(t, strips, count, splits[i]);
            if (least == 0 || cycles < least) {
                least = cycles;
                memcpy(best, splits[i], sizeof best);
            }
        }
    }
    return least > 0 ? set_columns(t, strips, count, best) : 0;
}

/* Sets plan->strips to `count` strips that are `vectors` high, and one more for the remaining rows.
 * Returns their cost, or 0 if they do not fit the registers or the stack. */
static double try_strips(const xd_tile_target_t *t, xd_plan_t *plan, int vectors, int count) {
    const int height = vectors * t->lanes, rest = t->product->m - count * height;
    xd_strip_t *strips = plan->strips;
    strips[0] = cover(t, height, count);
    strips[1] = cover(t, rest, rest > 0);
    for (xd_strip_t *s = strips; s < strips + 2; s++)
        s->permutes_b = t->permutes_b && s->count && s->span_count == 1 && s->rows > 1;
    for (const xd_strip_t *s = strips; s < strips + 2 && plan->pack_a; s++)
        if (s->count && (xd_panel_height(s) * xd_depth(t->product) + plan->b_words) * t->size >
                            xd_panel_room(t->product, t->lanes))
            return 0;
    if (count == 0 || rest == 0)
        return split_columns(t, strips + (count == 0), 1);
    if (plan->columns_outermost)
        return split_columns(t, strips, 2);
    const double first = split_columns(t, strips, 1), second = split_columns(t, strips + 1, 1);
    return first > 0 && second > 0 ? first + second : 0;
}

bool xd_choose_strips(const xd_tile_target_t *t, xd_plan_t *plan) {
    xd_plan_t trial = *plan;
    double least = 0;
    for (int vectors = 1; vectors <= XD_MAX_SPANS; vectors++) {
        const int most = t->product->m / (vectors * t->lanes);
        for (int count = most; count >= 0 && count >= most - 1; count--) {
            const double cost = try_strips(t, &trial, vectors, count);
            const xd_strip_t *first = xd_first_strip(&trial);
            if (t->variation.avoided_heights >> first->span_count & 1 ||
                (plan->joins_columns && first->rows != t->product->m))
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

/* A packing tile holds all the vectors of A of a step at once. */
static bool fits_to_pack(const xd_tile_target_t *t, const xd_strip_t *strip, int columns) {
    xd_tile_target_t reading = *t;
    reading.transposes_a = xd_packing_transposes(t->product);
    return columns <= XD_MAX_COLUMNS && fits(&reading, strip, columns) && fits(t, strip, columns) &&
           xd_tile_sums(strip, columns) + strip->span_count + 2 <= t->registers;
}

bool xd_add_packing_tile(const xd_tile_target_t *t, xd_strip_t *strip) {
    const double vector_cycles = xd_packing_transposes(t->product) ? 3 : 2,
                 packing = vector_cycles * strip->span_count * xd_depth(t->product);
    xd_strip_t trial = *strip;
    double least = 0;
    for (int width = 1; width < t->product->n && fits_to_pack(t, &trial, width); width++) {
        trial.packing_tile = width;
        const double cost = trial.count * larger(packing, tile_cost(t, &trial, width)) +
                            split_columns(t, &trial, 1);
        if (least == 0 || cost <= least) {
            least = cost;
            *strip = trial;
        }
    }
    return least > 0;
}
