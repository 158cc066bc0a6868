/* Plans with an edge. The last vector of a column may have only one or two rows of its own, and yet
 * costs as many multiply-adds as any other. An edge pays only where B is contiguous along its rows:
 * transposing B for so few rows takes longer than those multiply-adds. */
#include "jit/llvm/plan/plan.h"

static bool can_have_edge(const xd_product_t *p, int lanes, xd_role_t role) {
    const int rows = p->m % lanes;
    return role == XD_ROLE_CALL && !xd_is_lowered(p) && !p->swapped && !p->any_ld &&
           p->order.lanes == 1 && !xd_epilogue_code(p->epilogue) && p->k > 0 && p->m > lanes &&
           p->n >= lanes && p->b.col == 1 && rows > 0 && rows <= lanes / 2;
}

bool xd_plan_with_edge(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                       xd_variation_t variation, xd_plan_t *plan) {
    const int lanes = xd_isa_lanes(isa, xd_type_size(p->type));
    if (!can_have_edge(p, lanes, role))
        return false;
    xd_product_t above = *p, below = *p;
    below.m = p->m % lanes;
    above.m -= below.m;
    xd_plan_t edge;
    if (!xd_plan_variation(&above, isa, role, variation, plan) ||
        !xd_plan_variation(&below, isa, role,
                           (xd_variation_t){.transposed = true, .unroll = variation.unroll},
                           &edge) ||
        edge.pack_a)
        return false;
    plan->product = *p;
    plan->edge =
        (xd_edge_t){below.m, edge.unroll, edge.transposes_a, {edge.strips[0], edge.strips[1]}};
    return true;
}
