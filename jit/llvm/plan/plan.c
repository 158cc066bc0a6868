/* The choices of a plan that are not its tiles: packing, the loop nest, unrolling and stores. */
#include "jit/llvm/plan/strips.h"

enum {
    /* The loop over k is unrolled fully if k <= XD_SHORT_DEPTH and that takes at most so many
     * multiply-adds. */
    STRAIGHT_FMAS = 144,
    /* A product of at most this many flops waits for the C that the previous call stored, and
     * overlapping stores would lengthen that wait. */
    DISJOINT_FLOPS = 200,
    /* A masked store is not forwarded to the next call's load, which a shorter product waits for.
     */
    MASKING_FLOPS = 1000,
    /* Up to so many columns, the first candidate transposes A in its tiles. */
    TRANSPOSING_COLUMNS = 8,
    /* With more, and vectors of under 512 bits, it is faster to pack a complex A. */
    COMPLEX_TRANSPOSING_COLUMNS = 2,
    /* On a core that stalls on a burst of stores, the first candidate has wide tiles that stagger
     * from this k on. They need fewer loads, which counts most while another thread shares the
     * core. */
    STAGGERING_DEPTH = 12,
    FOLDING_DEPTH = 10,   /* from which the first candidate folds with AVX2 */
    MANY_SUMS = 16,       /* of 512 bits, beside which the instructions of a loop cost little */
    TALL_SPANS = 3,       /* of a strip whose tiles keep the FMA pipes busy */
    LONG_DOTS = 12,       /* vectors of steps, from which loads count for more than reductions */
    CONVERTING_LOADS = 5, /* that take as long as loading and converting a vector of A */
    PACKING_COLUMNS = 24, /* with fewer, an A with contiguous columns is read in place */
};

/* How many vectors, `stride` bytes apart, take no more than `ways` lines of any set of L1; at most
 * `most`. They are few if a small multiple of the stride is near a multiple of 4 KB. */
static int room_in_l1(int64_t stride, int ways, int most) {
    enum { SETS = 64 };
    int lines[SETS] = {0};
    for (int p = 0; p < most && stride > 4 * (int64_t)XD_CACHE_LINE; p++)
        for (int64_t line = p * stride / XD_CACHE_LINE;
             line * XD_CACHE_LINE < p * stride + XD_CACHE_LINE; line++)
            if (++lines[line % SETS] > ways)
                return p;
    return most;
}

/* Whether `count` such vectors leave too little of a set for the other operands. */
static bool crowds_a_set(int64_t stride, int count) {
    enum { SPARE_WAYS = 6 };
    return room_in_l1(stride, SPARE_WAYS, count) < count;
}

/* Sets a_room and b_room. The plan's way of reading A must be set. */
static void find_room(xd_tile_target_t *t) {
    enum { WAYS = 8, MOST_ROWS = XD_MAX_SPANS * 16 };
    const xd_product_t *p = t->product;
    const bool limits = !t->variation.overfills_l1 && !xd_is_lowered(p);
    t->a_room = room_in_l1(limits && t->transposes_a ? p->a.row * t->size : 0, WAYS, MOST_ROWS);
    t->b_room = room_in_l1(limits && p->b.row == 1 ? p->b.col * t->size : 0, WAYS, XD_MAX_COLUMNS);
}

/* Whether a packed strip two vectors high, or of all rows, would stay in L1. */
static bool packs_two_vectors(const xd_tile_target_t *t) {
    return xd_min(t->product->m, 2 * (int64_t)t->lanes) * xd_depth(t->product) * t->size <=
           XD_STACK_PANEL;
}

/* Whether the elements are narrower than a word: f16, bf16 or i8. */
static bool is_converted(const xd_product_t *p) {
    return p->lowering.parts == 1;
}

/* A vector as wide as a cache line lies in two of them, unless the columns are aligned. It costs
 * more still if it comes from L2. */
static int a_loads(const xd_tile_target_t *t, const xd_plan_t *plan) {
    const xd_product_t *p = t->product;
    if (plan->pack_a || !xd_has_widest_vectors(t))
        return 1;
    if (is_converted(p))
        return CONVERTING_LOADS;
    const int64_t stride = (plan->transposes_a ? p->a.row : p->a.col) * t->size;
    if (!plan->transposes_a && crowds_a_set(stride, xd_depth(p)))
        return 4;
    return stride % XD_CACHE_LINE ? 2 : 1;
}

/* If enough tiles read it, a strip of A is worth packing where it would not stay in L1. So is a
 * complex one, which each tile would have to expand, if the stack has room for a tall strip. */
static bool is_worth_packing(const xd_tile_target_t *t) {
    const xd_product_t *p = t->product;
    const int64_t tall_strip = xd_min(p->m, TALL_SPANS * (int64_t)t->lanes) * xd_depth(p) * t->size;
    if (!xd_is_lowered(p) && !p->any_ld &&
        xd_straddles_beyond_l1(p->a.col * t->size, p->b.row * t->size, p->n, xd_depth(p),
                               t->lanes * t->size))
        return true;
    return p->n >= PACKING_COLUMNS &&
           ((xd_parts(p) == 2 && tall_strip <= XD_STACK_PANEL) ||
            (packs_two_vectors(t) && crowds_a_set(p->a.col * t->size, xd_depth(p))));
}

/* If the columns of C crowd L1, the cache lines that two strips share would be fetched twice. */
static bool walks_columns(const xd_tile_target_t *t) {
    const xd_product_t *p = t->product;
    return xd_walks_columns(p->m, p->n, xd_depth(p), t->size) ||
           (p->k <= XD_SHORT_DEPTH && crowds_a_set(p->c.col * t->size, p->n));
}

/* Compile time grows with the steps of k that are written out, which are `unroll` in the loop and
 * k % unroll after it. */
static int choose_unroll(const xd_plan_t *plan) {
    const int k = xd_depth(&plan->product);
    int sums = 0;
    for (const xd_strip_t *s = plan->strips; s < plan->strips + 2; s++)
        for (int i = 0; i < 2; i++)
            sums += s->count && s->columns[i].count ? xd_tile_sums(s, s->columns[i].size) : 0;
    if (k <= XD_SHORT_DEPTH && k * sums <= STRAIGHT_FMAS)
        return k;
    /* Steps that crowd L1 come from L2 every time. The hardware's prefetcher follows them only if
     * one instruction loads them all. */
    const xd_product_t *p = &plan->product;
    const int64_t size = xd_type_size(p->type);
    if (!xd_is_lowered(p) &&
        (crowds_a_set(plan->pack_a ? 0 : p->a.col * size, k) || crowds_a_set(p->b.row * size, k)))
        return 1;
    if (plan->role == XD_ROLE_CALL && xd_are_widest(p, plan->lanes) &&
        xd_tile_sums(xd_first_strip(plan), xd_first_width(plan)) >= MANY_SUMS)
        return 2;
    const bool may_be_odd = plan->role != XD_ROLE_BLOCK && xd_parts(p) == 1;
    return may_be_odd && 3 + k % 3 < 4 + k % 4 ? 3 : 4;
}

/* Rounds an unrolling up to the words of k that the plan's tiles load together. */
static int in_whole_groups(const xd_plan_t *plan, int unroll) {
    const xd_product_t *p = &plan->product;
    const int size = xd_type_size(p->type);
    const int together =
        plan->transposes_a ? xd_transposed_steps(plan->transposes_a, plan->lanes, size)
        : plan->strips[0].permutes_b || plan->strips[1].permutes_b ? XD_MIN_VECTOR_BYTES / size
                                                                   : 1;
    return unroll < xd_depth(p) ? (int)xd_min(xd_depth(p), xd_round_up(unroll, together)) : unroll;
}

xd_plan_t xd_compact_plan(const xd_plan_t *plan) {
    xd_plan_t compact = *plan;
    if (!xd_is_straight(&plan->product, plan->lanes))
        compact.unroll = in_whole_groups(plan, xd_parts(&plan->product));
    return compact;
}

/* Whether the elements of B, as they lie along k, already are the words of the dot-product
 * instruction. */
static bool reads_b_as_words(const xd_product_t *p) {
    const xd_lowering_t *l = &p->lowering;
    return p->b.row == l->group && l->group * l->size == xd_type_size(p->type) &&
           !xd_dot_row(p->dot)->offset;
}

/* The lanes of stack for a copy of B, rounded up to cache lines because the panel of A follows. */
static int64_t b_words(const xd_product_t *p, bool packs_b) {
    return packs_b || (is_converted(p) && !reads_b_as_words(p))
               ? xd_round_up((int64_t)xd_depth(p) * p->n, XD_CACHE_LINE / xd_type_size(p->type))
               : 0;
}

/* A transposed A is packed unless choose_transposing overrules that. Narrow elements may instead be
 * converted in each tile, where 512-bit vectors leave registers and pipes to spare. */
static bool packs_a(const xd_tile_target_t *t) {
    const xd_product_t *p = t->product;
    if (p->order.lanes > 1 || p->m == 0 || p->k == 0)
        return false;
    if (p->a.row != 1 ||
        (is_converted(p) && (!xd_has_widest_vectors(t) || xd_dot_row(p->dot)->offset)))
        return true;
    return (is_converted(p) ? p->n > XD_MAX_COLUMNS : is_worth_packing(t)) !=
           t->variation.other_packing;
}

bool xd_can_plan(const xd_product_t *p, const xd_isa_t *isa) {
    if (!xd_is_lowered(p) || p->m == 0)
        return true;
    const int size = xd_type_size(p->type), lanes = xd_isa_lanes(isa, size);
    /* For narrow elements, strips of two vectors must fit, if m has that many: with one, tiles
     * would wait for their sums. The driver would take longer still to lower a complex A. */
    const int64_t height = xd_min(2, xd_ceil_div(p->m, lanes)) * lanes;
    return isa->vector_bytes &&
           (!is_converted(p) ||
            (height * xd_depth(p) + b_words(p, false)) * size <= XD_STACK_PANEL);
}

/* Sets the members that say how tiles run, but for pack_a, which must be set. */
static bool plan_tiles(const xd_tile_target_t *t, xd_plan_t *plan) {
    const xd_variation_t variation = t->variation;
    const xd_product_t *p = t->product;
    /* All panels of A must be packed at once if the loop over the rows is the inner one. */
    const bool fits_at_once =
        ((xd_round_up(p->m, t->lanes) + (t->folds ? t->lanes : 0)) * xd_depth(p) + plan->b_words) *
            t->size <=
        XD_STACK_PANEL;
    plan->columns_outermost = (!plan->pack_a || fits_at_once) && !plan->dot.offset &&
                              !variation.packs_in_tile && walks_columns(t) != variation.other_nest;
    if (!xd_choose_strips(t, plan))
        return false;
    for (xd_strip_t *s = plan->strips; s < plan->strips + 2 && variation.packs_in_tile; s++)
        if (s->count && !xd_add_packing_tile(t, s))
            return false;
    plan->unroll = xd_is_straight(p, t->lanes) ? (int)xd_max(1, p->k)
                   : variation.unroll          ? variation.unroll
                                               : choose_unroll(plan);
    plan->unroll = in_whole_groups(plan, plan->unroll);
    if (plan->strips[0].count + plan->strips[1].count == 1)
        plan->columns_outermost = false; /* both nests are the same */
    plan->packs_by_span =
        plan->pack_a && p->a.row != 1 &&
        crowds_a_set(p->a.row * xd_stride_unit(p, XD_OPERAND_A), xd_first_strip(plan)->rows);
    return true;
}

/* `count` strips of dot products, with tiles of up to `widest` columns. */
static xd_strip_t strip_of_dots(int rows, int count, int n, int widest) {
    return (xd_strip_t){rows, count,
                        .columns = {{widest, n / widest}, {n % widest, n % widest > 0}}};
}

/* Tiles of 3 x 2 and 2 x 3. They load a third less than those of one column, but their rows are
 * stored one by one. */
static void plan_long_dots(int m, int n, xd_plan_t *plan) {
    const int pairs = (3 - m % 3) % 3;
    plan->strips[0] = strip_of_dots(3, (m - 2 * pairs) / 3, n, 2);
    plan->strips[1] = strip_of_dots(2, pairs, n, 3);
}

/* Tiles of dot products, as wide as leaves half of the registers for their operands. Where that is
 * one column, the rows that are left over take two if they can, for the sake of more chains of
 * sums. */
static void plan_dots(const xd_tile_target_t *t, xd_plan_t *plan) {
    const int m = t->product->m, n = t->product->n, left = m % XD_DOT_ROWS;
    const int sums = t->registers / 2 / (XD_DOT_BYTES / t->size / t->lanes);
    const int widest = (int)xd_max(1, sums / XD_DOT_ROWS);
    if (widest == 1 && t->lanes > 1 && m > 1 && n > 1 &&
        xd_depth(t->product) >= LONG_DOTS * t->product->order.lanes) {
        plan_long_dots(m, n, plan);
        return;
    }
    plan->strips[0] = strip_of_dots(XD_DOT_ROWS, m / XD_DOT_ROWS, n, widest);
    plan->strips[1] =
        strip_of_dots(left, left > 0, n, widest == 1 && n > 1 && 2 * left <= sums ? 2 : widest);
    /* A tile of three columns needs half as many loads for each FMA as a tile of one. The registers
     * hold only half of its partial sums, so it takes two passes. */
    if (widest == 1 && 2 * t->lanes == t->product->order.lanes && m >= XD_DOT_ROWS && n > 2) {
        plan->strips[0] = strip_of_dots(XD_DOT_ROWS, m / XD_DOT_ROWS, n, 3);
        plan->strips[0].in_passes = true;
    }
}

/* Only a plan's second strip can have this, since the first has whole vectors. */
static bool has_overlap(const xd_strip_t *strip) {
    int lanes = 0;
    for (int i = 0; i < strip->span_count; i++)
        lanes += strip->spans[i].lanes;
    return lanes > strip->rows;
}

/* Transposing A or C takes about one shuffle for each row of a square, or less at an edge. */
double xd_plan_cycles(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    xd_tile_target_t t = {p,
                          xd_type_size(p->type),
                          plan->lanes,
                          .core = xd_cpu_core(),
                          .store_burst =
                              xd_cpu_core().stalls_on_stores ? XD_SHORT_BURST : XD_MAX_SUMS,
                          .transposes_a = plan->transposes_a};
    t.a_loads = a_loads(&t, plan);
    find_room(&t);
    const int depth = xd_square_side(t.lanes, t.size),
              pieces = p->n / depth + __builtin_popcount((unsigned)(p->n % depth));
    /* Where each instruction takes two passes, half as many sums hide the latency, and a tile's
     * shuffles no longer hide behind its multiply-adds. */
    const bool split = t.core.splits_vectors && xd_has_widest_vectors(&t);
    if (split)
        t.core.fma_latency /= 2;
    const bool pays_to_transpose = p->a.row != 1 && (!plan->transposes_a || split);
    double cycles = p->c.row == 1 ? 0 : (p->beta == XD_SCALAR_ZERO ? 1.1 : 1.8) * p->m * pieces;
    for (const xd_strip_t *strip = plan->strips; strip < plan->strips + 2; strip++)
        if (strip->count)
            cycles += xd_strip_cycles(&t, strip) + pays_to_transpose * 0.9 * strip->count *
                                                       (double)xd_panel_height(strip) *
                                                       xd_depth(p) / depth;
    /* Beside 512-bit multiply-adds, the plain update of C counts too. */
    for (const xd_strip_t *strip = plan->strips; strip < plan->strips + 2; strip++)
        if (xd_has_widest_vectors(&t) && p->c.row == 1)
            cycles += (double)p->n * strip->count * (strip->span_count + has_overlap(strip));
    return cycles;
}

static bool can_transpose_in_tiles(const xd_tile_target_t *t, xd_role_t role) {
    const xd_product_t *p = t->product;
    const bool suits_type =
        !xd_is_lowered(p) ||
        (xd_parts(p) == 2 && (xd_has_widest_vectors(t) || p->n <= COMPLEX_TRANSPOSING_COLUMNS));
    return role == XD_ROLE_CALL && suits_type && !p->any_ld && p->order.lanes == 1 &&
           p->a.row != 1 && p->a.col == 1 && p->m > 1 && p->k > 1 && t->lanes > 1 &&
           (p->n <= 2 * TRANSPOSING_COLUMNS || (t->core.free_shuffles && xd_has_widest_vectors(t)));
}

/* Transposing in the tiles saves the stores and loads of a panel, and hides the shuffles behind the
 * multiply-adds. It is done again for each tile of a strip, so it suits few columns. With free
 * shuffles, it also suits a k so long that a panel could be only one vector high. */
static xd_transposing_t choose_transposing(const xd_tile_target_t *t, xd_role_t role) {
    const xd_product_t *p = t->product;
    const bool shares_b = xd_has_widest_vectors(t) && p->n > XD_SHARED_STEPS;
    const bool pays =
        p->n <= TRANSPOSING_COLUMNS ||
        (shares_b && t->core.free_shuffles &&
         !crowds_a_set(p->a.row * t->size, (int)xd_min(p->m, 2 * (int64_t)t->lanes)) &&
         (p->n <= 2 * TRANSPOSING_COLUMNS || !packs_two_vectors(t)));
    if (!can_transpose_in_tiles(t, role) || pays == t->variation.other_transposing)
        return XD_TRANSPOSES_NOTHING;
    return shares_b ? XD_TRANSPOSES_STEPS : XD_TRANSPOSES_SPANS;
}

/* With a mask, a column of few rows is one load or store, and not two and a shuffle. If longer
 * columns are aligned, their last vector then lies in one cache line. Idle lanes are zero, so
 * nothing but the masked multiply-adds may multiply them. */
static bool can_mask(const xd_tile_target_t *t, const xd_isa_t *isa, xd_role_t role) {
    const xd_product_t *p = t->product;
    const int rest = p->m % t->lanes;
    const bool aligned = !p->any_ld && p->a.col % t->lanes == 0 && p->c.col % t->lanes == 0;
    return isa->id == XD_ISA_AVX512 && role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->swapped &&
           p->order.lanes == 1 && p->a.row == 1 && p->k > 0 && (p->m < t->lanes || aligned) &&
           (rest & (rest - 1)) != 0 && p->alpha == XD_SCALAR_ONE && p->beta != XD_SCALAR_OTHER &&
           !xd_epilogue_code(p->epilogue);
}

static bool can_join_columns(const xd_product_t *p, int lanes) {
    return p->order.lanes == 1 && p->m > 1 && p->m % lanes && p->n > 1 && p->c.row == 1 &&
           p->c.col == p->m && !xd_epilogue_code(p->epilogue);
}

static bool can_stagger(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    return p->order.lanes == 1 && p->c.row == 1 && !plan->transposes_a && !plan->masked &&
           !xd_first_strip(plan)->folded &&
           xd_is_wide_tile(xd_first_strip(plan), xd_first_width(plan));
}

/* Folding trades multiply-adds for blends. Unfolding the sums costs more than that saves over a few
 * steps, or where they have to be transposed too. */
static bool folds_with_avx2(const xd_tile_target_t *t) {
    const xd_product_t *p = t->product;
    const bool pays = t->core.cheap_blends && p->k >= FOLDING_DEPTH && p->c.row == 1;
    return p->n > 1 && p->k > 0 && !xd_is_lowered(p) && !p->any_ld &&
           pays != t->variation.other_shuffles;
}

/* Chooses how the rows of C lie in the lanes of vectors, and how B gets into those. The plan's way
 * of reading A must be set. */
static void choose_lanes(xd_tile_target_t *t, const xd_isa_t *isa, xd_plan_t *plan) {
    const xd_product_t *p = t->product;
    const xd_variation_t variation = t->variation;
    const bool shuffles = isa->id == XD_ISA_AVX512 &&
                          t->core.free_shuffles != variation.other_shuffles && p->n > 1 && p->k > 0;
    plan->joins_columns =
        can_join_columns(p, t->lanes) &&
        (variation.joins_columns || (shuffles && !variation.other_stores && p->m < t->lanes));
    const bool mask_pays =
        p->m < t->lanes && (plan->joins_columns || xd_product_flops(p) >= MASKING_FLOPS);
    t->masked = plan->masked = can_mask(t, isa, plan->role) && mask_pays != variation.other_masking;
    plan->disjoint_c &= !plan->masked && !plan->joins_columns;
    t->folds = (isa->id == XD_ISA_AVX2 ? folds_with_avx2(t)
                                       : shuffles && !plan->masked && xd_has_widest_vectors(t)) &&
               plan->transposes_a != XD_TRANSPOSES_SPANS;
    t->permutes_b = shuffles && !plan->transposes_a && p->b.row == xd_group(p) &&
                    p->k * t->size >= XD_MIN_VECTOR_BYTES;
}

/* Whether a B of f64 or f32 can be copied to the stack. */
static bool can_pack_b(const xd_product_t *p, xd_role_t role) {
    return role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->any_ld && p->order.lanes == 1 &&
           p->m > 0 && p->k > 0 && (p->b.row == 1 || p->b.col == 1) &&
           (int64_t)xd_depth(p) * p->n * xd_type_size(p->type) <= XD_STACK_PANEL;
}

/* Whether a tile can read A where it lies. The sums of an instruction with an offset start from the
 * whole panel. */
static bool can_pack_in_tile(const xd_product_t *p, xd_role_t role) {
    return role == XD_ROLE_CALL && !p->any_ld && p->order.lanes == 1 && p->m > 1 && p->k > 1 &&
           xd_parts(p) == 1 && !xd_dot_row(p->dot)->offset &&
           (p->a.row == 1 || (p->a.col == 1 && !xd_is_lowered(p)));
}

/* Whether the variation applies to a product, which is swapped already if it is `transposed`. */
static bool allows(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                   xd_variation_t variation) {
    return (!variation.packs_b || can_pack_b(p, role)) &&
           (!variation.packs_in_tile || (isa->vector_bytes && can_pack_in_tile(p, role))) &&
           (!variation.half_vectors || (isa->vector_bytes == XD_CACHE_LINE && !xd_is_lowered(p)));
}

bool xd_plan_variation(const xd_product_t *given, const xd_isa_t *isa, xd_role_t role,
                       xd_variation_t variation, xd_plan_t *plan) {
    if (variation.transposed && (role != XD_ROLE_CALL || xd_is_lowered(given) || given->swapped ||
                                 given->n == 1 || xd_epilogue_code(given->epilogue)))
        return false;
    xd_product_t product = variation.transposed ? xd_swapped(given) : *given, *p = &product;
    if (!allows(p, isa, role, variation))
        return false;
    const int size = xd_type_size(p->type),
              lanes = xd_isa_lanes(isa, size) >> variation.half_vectors;
    const xd_dot_t *dot = xd_dot_row(p->dot);
    xd_tile_target_t t = {p, size, lanes, isa->registers, xd_cpu_core(), .variation = variation};
    t.core.whole_vectors =
        xd_has_widest_vectors(&t) && t.core.whole_vectors != variation.other_rest;
    t.core.wide_rows = xd_has_widest_vectors(&t) && t.core.wide_rows != variation.other_rest;
    const bool stalls = t.core.stalls_on_stores;
    const bool wide = (!stalls || xd_depth(p) >= STAGGERING_DEPTH) != variation.other_burst;
    t.store_burst = wide ? XD_MAX_SUMS : XD_SHORT_BURST;
    *plan = (xd_plan_t){.product = *p,
                        .role = role,
                        .lanes = lanes,
                        .fused = isa->fused,
                        .chains_tiles = variation.chains_tiles};
    plan->disjoint_c = (xd_product_flops(p) <= DISJOINT_FLOPS) != variation.other_stores &&
                       (xd_parts(p) == 1 || !xd_epilogue_code(p->epilogue));
    plan->dot = (xd_plan_dot_t){{""}, dot->accumulates, dot->offset, dot->overloaded};
    for (size_t i = 0; i < XD_COUNT(dot->intrinsics) && dot->intrinsics[i]; i++)
        snprintf(plan->dot.intrinsics[i], sizeof plan->dot.intrinsics[i], "%s", dot->intrinsics[i]);
    plan->b_words = p->m ? (int)b_words(p, variation.packs_b) : 0;
    if (variation.packs_b) /* the tiles are planned for the copy */
        p->b = p->b.row == 1 ? (xd_strides_t){1, xd_depth(p)} : (xd_strides_t){p->n, 1};
    plan->pack_a = packs_a(&t) || variation.packs_in_tile;
    t.transposes_a = plan->transposes_a =
        variation.packs_in_tile ? XD_TRANSPOSES_NOTHING : choose_transposing(&t, role);
    plan->pack_a &= !plan->transposes_a;
    t.a_loads = a_loads(&t, plan);
    find_room(&t);
    choose_lanes(&t, isa, plan);
    /* For a product that is not accumulated at once, and for lowering A in the tiles. */
    t.registers -= !dot->accumulates + (xd_is_lowered(p) && !plan->pack_a);
    if (p->order.lanes > 1)
        plan_dots(&t, plan);
    else if (p->m > 0 && !plan_tiles(&t, plan))
        return false;
    plan->disjoint_c &= p->c.row != 1 || has_overlap(&plan->strips[1]);
    plan->staggers = stalls && wide && can_stagger(plan);
    return true;
}
