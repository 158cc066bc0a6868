/* The plans of loops over batches, which derive from the plan of a single call. */
#include "jit/llvm/plan/plan.h"

enum {
    /* An item of a batch is prefetched at once up to this size, which is about as many cache lines
     * as a core can wait for. */
    BURST_BYTES = 1200,
    KEEPING_BYTES = 2 * BURST_BYTES, /* the same if that lets C be kept */
    /* The unrolling of a loop over k that prefetches. Its items come from beyond L1, and gain too
     * little from more to pay for the time to compile. */
    SPREAD_UNROLL = 4,
    /* Up to these sizes a tile gains from keeping a part of C on the stack, where its vectors are
     * whole and aligned: on Zen 3, by up to a third. */
    MOST_STACKING_SUMS = 10,
    MOST_STACKING_STEPS = 8,
    /* Beyond so many flops, a call costs about a hundredth of its product. */
    SHORT_LOOP_FLOPS = 16000,
    /* Up to so many flops, every plan takes about as long as the call to it. */
    CALL_BOUND_FLOPS = 128,
};

/* The vectors of a C that is one tile which do not fit the registers, beside its sums and the
 * operands of one step. */
static int vectors_left_over(const xd_plan_t *plan, const xd_isa_t *isa) {
    const xd_strip_t *strip = xd_first_strip(plan);
    const int n = plan->product.n;
    if (plan->flattened.count)
        return 0;
    return (int)xd_max(0,
                       2 * xd_tile_sums(strip, n) + xd_operand_vectors(strip, n) - isa->registers);
}

/* Whether C is one tile that a loop can hold, in registers or partly on the stack. */
static bool can_keep_c(const xd_plan_t *plan, const xd_isa_t *isa) {
    const xd_product_t *p = &plan->product;
    const xd_strip_t *strip = xd_first_strip(plan);
    if (plan->flattened.count)
        return p->beta != XD_SCALAR_ZERO;
    if (p->beta == XD_SCALAR_ZERO || xd_epilogue_code(p->epilogue) || plan->b_words ||
        plan->slice || p->order.lanes > 1 || strip->rows != p->m || (p->c.row != 1 && p->n > 1) ||
        p->n > XD_MAX_COLUMNS)
        return false;
    const int sums = xd_tile_sums(strip, p->n), left_over = vectors_left_over(plan, isa);
    return left_over == 0 ||
           (left_over <= sums && sums <= MOST_STACKING_SUMS && p->k <= MOST_STACKING_STEPS);
}

/* The plan from which a loop that can keep C derives. A call may be fastest with a column in two
 * narrow vectors, for the sake of its stores. Such a loop seldom stores, and is a fifth faster with
 * the column in one masked vector. */
static xd_plan_t plan_for_keeping(const xd_plan_t *call, const xd_isa_t *isa) {
    const xd_product_t *p = &call->product;
    if (call->flattened.count || xd_are_widest(p, call->lanes) ||
        xd_first_strip(call)->span_count < 2)
        return *call;
    for (int other = 0; other < 2; other++) {
        xd_plan_t plan;
        const xd_variation_t variation = {.other_masking = other, .unroll = call->unroll};
        if (xd_plan_variation(p, isa, call->role, variation, &plan) && plan.masked &&
            can_keep_c(&plan, isa))
            return plan;
    }
    return *call;
}

/* The plan from which every loop derives. Timing single calls cannot rank the plans of the tiniest
 * products, whereas a loop is fastest with the one that has the fewest instructions. */
static xd_plan_t plan_of_item(const xd_plan_t *call, const xd_isa_t *isa) {
    xd_plan_t flat;
    return xd_product_flops(&call->product) <= CALL_BOUND_FLOPS &&
                   xd_plan_flattened(&call->product, isa, call->role, &flat) &&
                   xd_flattening_pays(&flat)
               ? flat
               : *call;
}

/* The plan of a loop that `keeps` C, or else inlines its items. */
static xd_plan_t plan_of_loop(const xd_plan_t *call, const xd_isa_t *isa, xd_role_t role,
                              bool keeps) {
    xd_plan_t plan = keeps ? plan_for_keeping(call, isa) : *call;
    plan.role = role;
    plan.loop = keeps ? XD_LOOP_KEEPS_C : XD_LOOP_INLINES;
    plan.stacked_c = keeps ? vectors_left_over(&plan, isa) : 0;
    return plan;
}

bool xd_has_batch_loop(const xd_plan_t *call) {
    const xd_product_t *p = &call->product;
    return call->role == XD_ROLE_CALL && p->m > 0 && p->k > 0 && p->k <= p->order.kc &&
           !p->epilogue.mapped && !p->any_ld;
}

xd_plan_t xd_plan_batch(const xd_plan_t *call, const xd_isa_t *isa, bool fetches_to_l2) {
    const xd_product_t *p = &call->product;
    const xd_plan_t item = plan_of_item(call, isa);
    const bool keeps = can_keep_c(&item, isa) && xd_product_bytes(p) <= KEEPING_BYTES;
    xd_plan_t plan = plan_of_loop(&item, isa, XD_ROLE_BATCH, keeps);
    plan.fetches_to_l2 = fetches_to_l2;
    if (!keeps && xd_product_bytes(p) > BURST_BYTES)
        plan.loop = XD_LOOP_SPREADS;
    if (plan.loop == XD_LOOP_SPREADS && !xd_is_straight(p, plan.lanes))
        plan.unroll = (int)xd_min(plan.unroll, SPREAD_UNROLL);
    return plan;
}

bool xd_has_short_loops(const xd_plan_t *call) {
    return xd_product_flops(&call->product) <= SHORT_LOOP_FLOPS;
}

/* No C repeats in the strided batches that get such a loop, so no item waits for the stores of the
 * one before. */
xd_plan_t xd_plan_short_batch(const xd_plan_t *call, const xd_isa_t *isa, xd_batch_form_t form) {
    const xd_plan_t item = plan_of_item(call, isa);
    const bool keeps = form != XD_BATCH_STRIDES && can_keep_c(&item, isa);
    xd_plan_t plan = plan_of_loop(&item, isa, XD_ROLE_SHORT_BATCH, keeps);
    plan.form = (uint8_t)form;
    plan.disjoint_c &= form != XD_BATCH_STRIDES;
    return plan;
}
