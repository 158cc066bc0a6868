/* Plans that are `flattened`. A tile fills a vector with one column at most, so a C of a few short
 * columns leaves most lanes idle, and takes a load of B for each multiply-add. */
#include "jit/llvm/plan/plan.h"

static bool is_dense(xd_strides_t strides, int rows, int cols) {
    return (strides.row == 1 && strides.col == rows) || (strides.col == 1 && strides.row == cols);
}

/* A, B, the sums and a held C may each take an eighth of the registers. */
static bool can_flatten(const xd_product_t *p, const xd_isa_t *isa, int lanes) {
    const int64_t most = (int64_t)isa->registers / 8 * lanes, m = p->m, n = p->n, k = p->k;
    return !xd_is_lowered(p) && !p->swapped && !p->any_ld && !xd_epilogue_code(p->epilogue) &&
           p->order.lanes == 1 && m > 1 && n > 1 && k > 1 && k <= p->order.kc && m < lanes &&
           xd_max(m * n, xd_max(m, n) * k) <= most && p->c.row == 1 && p->c.col == m &&
           is_dense(p->a, p->m, p->k) && is_dense(p->b, p->k, p->n);
}

bool xd_plan_flattened(const xd_product_t *p, const xd_isa_t *isa, xd_role_t role,
                       xd_plan_t *plan) {
    const int size = xd_type_size(p->type), lanes = xd_isa_lanes(isa, size);
    if (role != XD_ROLE_CALL || !can_flatten(p, isa, lanes))
        return false;
    xd_strip_t strip = {.rows = p->m * p->n, .count = 1, .columns = {{1, 1}}};
    for (int first = 0; first < strip.rows; first += lanes)
        strip.spans[strip.span_count++] = xd_span_from(first, strip.rows, lanes, size);
    *plan = (xd_plan_t){*p,
                        role,
                        .lanes = lanes,
                        .unroll = p->k,
                        .flattened = strip,
                        .fused = isa->fused,
                        .disjoint_c = true};
    return true;
}

/* For each step, tiles take n multiply-adds, and this plan one for each vector, with up to two
 * shuffles. Along a longer k it must save more, since its few sums wait for each other. */
bool xd_flattening_pays(const xd_plan_t *plan) {
    enum { FEW_STEPS = 4 };
    const xd_product_t *p = &plan->product;
    const int vectors = plan->flattened.span_count;
    return xd_cpu_core().free_shuffles && xd_are_widest(p, plan->lanes) &&
           (p->k <= FEW_STEPS ? 2 * p->n >= 3 * vectors : p->n >= 2 * vectors && p->n > 2);
}
