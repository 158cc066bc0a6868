/* Plans with slices. Over all the steps of a long k, the operands of a few tiles overfill L1, and
 * every tile reads them from L2 again. Those of a slice stay in L1 for all tiles. */
#include "jit/llvm/plan/plan.h"

enum { STEP_UNIT = 8 }; /* of a slice: whole squares, where A is transposed */

static bool can_have_slices(const xd_product_t *p, xd_role_t role, int most_steps) {
    return role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->any_ld && p->order.lanes == 1 &&
           p->m > 0 && xd_depth(p) > most_steps;
}

bool xd_plan_with_slices(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                         xd_variation_t variation, int most_steps, xd_plan_t *plan) {
    /* The copy of B would need room for all of k, and would get that of a slice. */
    if (!can_have_slices(p, role, most_steps) || variation.packs_b)
        return false;
    const int64_t slices = xd_ceil_div(xd_depth(p), most_steps);
    xd_product_t slice = *p;
    slice.k = (int)xd_round_up(xd_ceil_div(xd_depth(p), slices), STEP_UNIT);
    if (!xd_plan_variation(&slice, isa, role, variation, plan) || xd_tile_count(plan) == 1)
        return false;
    plan->product.k = p->k;
    plan->slice = slice.k;
    plan->staggers = false;
    return (xd_panel_lanes(plan) + xd_running_lanes(plan)) * xd_type_size(p->type) <=
           XD_STACK_PANEL;
}
