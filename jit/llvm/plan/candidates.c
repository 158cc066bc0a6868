/* Which variations of the planner's estimate are worth timing. Each costs a compile, so a product
 * gets those that bear on what limits its speed. */
#include "jit/llvm/plan/plan.h"

enum { LONG_UNROLL = 8, LONGEST_STRAIGHT = 16, FEW_STEPS = 8 };

/* With shorter slices, moving the sums costs more than L1 saves, unless there are so few columns
 * that reading A is all the work. */
enum { SLICE_STEPS = 64, THIN_COLUMNS = 2 };

/* With no more columns, too few tiles would follow a packing tile to repay it. */
enum { SHARING_COLUMNS = 6 };

/* A crowded product may have XD_MAX_CANDIDATES, since its plans differ the most and are the hardest
 * to rank. */
enum { USUAL_CANDIDATES = 6 };

typedef struct {
    const xd_product_t *product;
    const xd_isa_t *isa;
    xd_role_t role;
    bool transposed; /* whether plans are transposed by default */
    int most;        /* candidates */
    xd_plan_list_t list;
} search_t;

/* The plan's index in the list, or the list's count. */
static int place_of(const xd_plan_list_t *list, const xd_plan_t *plan) {
    const xd_plan_key_t key = xd_plan_key(plan);
    int i = 0;
    while (i < list->count &&
           memcmp(&key, (xd_plan_key_t[]){xd_plan_key(&list->plan[i])}, sizeof key) != 0)
        i++;
    return i;
}

static void add_plan(search_t *s, const xd_plan_t *plan) {
    if (s->list.count < s->most && place_of(&s->list, plan) == s->list.count)
        s->list.plan[s->list.count++] = *plan;
}

/* The same for a plan that does not count against `most`. */
static void add_extra(search_t *s, const xd_plan_t *plan) {
    s->most += s->most < XD_MAX_CANDIDATES && place_of(&s->list, plan) == s->list.count;
    add_plan(s, plan);
}

/* It is extra, since it is quick to compile. */
static void add_compact(search_t *s) {
    const xd_plan_t plan = xd_compact_plan(&s->list.plan[0]);
    s->list.compact = place_of(&s->list, &plan);
    add_extra(s, &plan);
}

static void add_with_edge(search_t *s, xd_variation_t variation) {
    xd_plan_t plan;
    if (xd_plan_with_edge(s->product, s->isa, s->role, variation, &plan))
        add_plan(s, &plan);
}

/* It is extra, since few shapes have one. */
static void add_with_slices(search_t *s, int most_steps) {
    const xd_variation_t variation = {.transposed = s->transposed};
    xd_plan_t plan;
    if (xd_plan_with_slices(s->product, s->isa, s->role, variation, most_steps, &plan))
        add_extra(s, &plan);
}

/* Adds a variation that few shapes call for, if it is possible. */
static void add_rare(search_t *s, xd_variation_t variation) {
    xd_plan_t plan;
    variation.transposed = s->transposed;
    if (xd_plan_variation(s->product, s->isa, s->role, variation, &plan))
        add_extra(s, &plan);
}

/* Adds the variation if it is possible and new, and if there is room. Returns the bit of its height
 * for `avoided_heights`, or 0. */
static unsigned add(search_t *s, xd_variation_t variation) {
    xd_plan_t plan;
    variation.transposed ^= s->transposed;
    if (s->list.count == s->most ||
        !xd_plan_variation(s->product, s->isa, s->role, variation, &plan))
        return 0;
    add_plan(s, &plan);
    return 1U << xd_first_strip(&plan)->span_count;
}

/* Whether the operands lie within about the size of L1, gaps included. */
static bool fits_l1(const xd_product_t *p) {
    const int64_t lanes =
        p->m * p->a.row + p->k * (p->a.col + p->b.row) + p->n * (p->b.col + p->c.col);
    return lanes * xd_type_size(p->type) <= XD_STACK_PANEL;
}

/* The estimated time of the transposed plan over that of the plain one; 0 if there is none. */
static double cost_of_transposing(const search_t *s) {
    const xd_product_t *p = s->product;
    xd_plan_t plain, transposed;
    return p->m > 0 && p->k > 0 && p->order.lanes == 1 &&
                   xd_plan_variation(p, s->isa, s->role, (xd_variation_t){.transposed = true},
                                     &transposed) &&
                   xd_plan_variation(p, s->isa, s->role, (xd_variation_t){0}, &plain)
               ? xd_plan_cycles(&transposed) / xd_plan_cycles(&plain)
               : 0;
}

/* The cost_of_transposing below which plans are transposed by default. Over a long k, the estimate
 * underrates what it costs to turn 512-bit vectors of A round, which a transposed B spares. */
static double transposing_margin(const search_t *s) {
    enum { LONG_DEPTH = 128 };
    const xd_product_t *p = s->product;
    const bool spares_turning = p->a.row != 1 && p->b.row != 1 && p->k >= LONG_DEPTH;
    return spares_turning && s->isa->vector_bytes == XD_CACHE_LINE ? 1.3 : 0.9;
}

/* Whether so many columns of C are in flight at once that they overfill their set of L1. */
static bool overruns_a_set(const search_t *s, const xd_product_t *p) {
    enum { LEAST_COLUMNS = 24, MOST_INSTRUCTIONS = 64 }; /* the latter for each column */
    const int lanes = xd_isa_lanes(s->isa, xd_type_size(p->type));
    return s->role == XD_ROLE_CALL && p->n >= LEAST_COLUMNS && xd_is_crowding(p, p->c.col) &&
           xd_ceil_div(p->m, lanes) * (p->k + 2) <= MOST_INSTRUCTIONS;
}

/* For `avoided_heights`: rules out a first strip of any other height. */
static unsigned only_height(int vectors) {
    return ~(1U << vectors);
}

/* Ways to keep only a few lines of C in flight. In a transposed plan each lane of a strip has a
 * line of its own, so those are low strips. A C of one row is already swapped. */
static void add_for_overrun(search_t *s) {
    const xd_product_t *p = s->product, swapped = xd_swapped(p);
    const bool plain = s->transposed; /* as `transposed`, it undoes that default */
    if (overruns_a_set(s, p)) {
        for (int widest = 2; widest <= 8; widest *= 2)
            add(s, (xd_variation_t){.transposed = plain, .chains_tiles = true, .widest = widest});
        add(s, (xd_variation_t){.transposed = plain, .widest = p->k <= LONGEST_STRAIGHT ? 1 : 3});
        add(s, (xd_variation_t){.transposed = plain, .widest = 2});
        if (s->list.plan[0].masked && p->k <= FEW_STEPS)
            add(s, (xd_variation_t){.other_masking = true, .other_stores = true, .widest = 1});
        if (s->transposed) {
            add(s, (xd_variation_t){.avoided_heights = only_height(2), .other_packing = true});
            add(s, (xd_variation_t){.avoided_heights = only_height(3)});
        }
    } else if (overruns_a_set(s, &swapped)) {
        const unsigned lowest = only_height(1);
        add(s, (xd_variation_t){.other_packing = true, .avoided_heights = lowest});
        add(s, (xd_variation_t){.chains_tiles = true, .avoided_heights = lowest});
        add(s, (xd_variation_t){
                   .chains_tiles = true, .avoided_heights = lowest, .half_vectors = true});
        add(s, (xd_variation_t){.chains_tiles = true, .avoided_heights = only_height(4)});
        add(s, (xd_variation_t){.chains_tiles = true, .avoided_heights = lowest, .packs_b = true});
    }
}

/* Every strip reads all of B, which would not stay in L1 where it lies. The plans that gain from
 * a copy are those that pack A too, and those that run down A's columns. */
static void add_with_packed_b(search_t *s) {
    for (int i = 0; i < 4; i++) {
        const xd_variation_t variation = {.transposed = s->transposed,
                                          .packs_b = true,
                                          .other_packing = i % 2,
                                          .other_nest = i / 2};
        xd_plan_t plan;
        if (xd_plan_variation(s->product, s->isa, s->role, variation, &plan) &&
            plan.strips[0].count + plan.strips[1].count > 1 &&
            xd_is_crowding(&plan.product, xd_max(plan.product.b.row, plan.product.b.col)) &&
            (plan.pack_a ? !variation.other_nest : plan.columns_outermost))
            add_plan(s, &plan);
    }
}

/* What counts for a crowded product is which cache lines are in use at once. */
static void add_for_crowding(search_t *s, int unroll) {
    add(s, (xd_variation_t){.other_masking = true, .unroll = unroll});
    add(s, (xd_variation_t){.overfills_l1 = true});
    if (s->transposed) /* the estimate may have preferred that only for the sake of L1 */
        add(s, (xd_variation_t){.overfills_l1 = true, .transposed = true});
    add(s, (xd_variation_t){.other_packing = true});
    add(s, (xd_variation_t){.other_nest = true});
    add_with_packed_b(s);
    add(s, (xd_variation_t){.widest = (xd_first_width(&s->list.plan[0]) + 1) / 2});
    if (s->product->k <= FEW_STEPS)
        add(s, (xd_variation_t){.widest = 1});
}

/* Other ways to fill 512-bit vectors. With AVX2, only `other_shuffles` adds one. */
static void add_for_wide_vectors(search_t *s, int unroll) {
    const xd_plan_t *first = &s->list.plan[0];
    if (first->product.m < 2 * first->lanes && first->product.k <= 2 * LONGEST_STRAIGHT)
        add(s, (xd_variation_t){.half_vectors = true,
                                .other_stores = !first->disjoint_c && !first->joins_columns,
                                .unroll = unroll});
    if (!xd_cpu_core().whole_vectors)
        add(s, (xd_variation_t){.other_shuffles = true, .unroll = unroll});
    add(s, (xd_variation_t){.other_rest = true});
}

/* It comes last, since the other candidates derive from the first plan, whose place it may take. */
static void add_flattened(search_t *s) {
    xd_plan_list_t *list = &s->list;
    xd_plan_t plan;
    if (list->count == XD_MAX_CANDIDATES || !xd_plan_flattened(s->product, s->isa, s->role, &plan))
        return;
    const int place = xd_flattening_pays(&plan) ? 0 : list->count;
    list->plan[list->count++] = list->plan[0];
    list->plan[place] = plan;
    if (place == 0)
        list->compact = 0;
}

xd_plan_list_t xd_plan_candidates(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role) {
    const bool crowded = xd_is_crowded(p);
    const int most = crowded && role == XD_ROLE_CALL ? XD_MAX_CANDIDATES : USUAL_CANDIDATES;
    search_t s = {p, isa, role, false, most, {.count = 0}};
    const double transposing = cost_of_transposing(&s);
    s.transposed = transposing > 0 && transposing < transposing_margin(&s);
    unsigned heights = add(&s, (xd_variation_t){0});
    if (p->m == 0 || p->k == 0 || p->order.lanes > 1 || p->any_ld)
        return s.list;
    const int unroll = xd_depth(p) <= LONGEST_STRAIGHT ? xd_depth(p) : LONG_UNROLL;
    if (role == XD_ROLE_CALL && p->k <= p->order.kc)
        add_compact(&s);
    add_for_overrun(&s);
    if (!fits_l1(p))
        add_with_slices(&s, SLICE_STEPS);
    if (!fits_l1(p) && (s.transposed ? p->m : p->n) <= THIN_COLUMNS)
        add_with_slices(&s, XD_KC_STREAM);
    if ((s.list.plan[0].pack_a || crowded || p->lowering.parts == 1) &&
        s.list.plan[0].product.n > SHARING_COLUMNS)
        add_rare(&s, (xd_variation_t){.packs_in_tile = true});
    if (p->k <= FEW_STEPS && isa->id == XD_ISA_AVX512 && role == XD_ROLE_CALL)
        add_rare(&s, (xd_variation_t){.joins_columns = true});
    add_with_edge(&s, (xd_variation_t){.unroll = unroll});
    if (transposing > 0.55 && transposing < (isa->vector_bytes == XD_CACHE_LINE ? 2.2 : 1.4))
        add(&s, (xd_variation_t){.transposed = true});
    add(&s, (xd_variation_t){.other_masking = true, .other_transposing = true});
    add(&s, (xd_variation_t){.unroll = unroll});
    if (p->lowering.parts == 1)
        add(&s, (xd_variation_t){.other_packing = true, .unroll = unroll});
    if (crowded)
        add_for_crowding(&s, unroll);
    add_for_wide_vectors(&s, unroll);
    if (!crowded && fits_l1(p)) { /* what counts is the overhead of loops and stores */
        add(&s, (xd_variation_t){.other_nest = true, .unroll = unroll});
        add(&s, (xd_variation_t){.other_stores = true, .unroll = unroll});
    } else if (!crowded) { /* what counts is how often the operands come from L2 */
        if (p->k <= FEW_STEPS && s.list.plan[0].columns_outermost) /* C is then a single stream */
            add(&s, (xd_variation_t){.widest = 1});
        add(&s, (xd_variation_t){.other_packing = true});
    }
    add(&s, (xd_variation_t){.other_burst = true, .unroll = unroll});
    for (int i = 0; i < 2; i++)
        heights |= add(&s, (xd_variation_t){.avoided_heights = heights});
    add_flattened(&s);
    return s.list;
}
