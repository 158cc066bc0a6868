#include "jit/gpu/bound/plan.h"

enum {
    WARP = 32,
    MOST_WARPS = 8,
    /* Multiply-adds for each element of X and Y. An H100 does about 39 of f64 in the time that it
     * moves one, and from there on the GEMM's tensor cores win. */
    MOST_DENSE_INTENSITY = 32,
    /* With more bytes of X and Y in a tile, fewer than four blocks would share a multiprocessor,
     * where some load while the others multiply. */
    ROOMY_TILE = 54 << 10,
    LANE_BYTES = 16, /* of a lane's columns; as a rule, more would take too many registers */
};

bool xd_dense_operator_pays(const xd_bound_problem_t *problem, xd_reason_t *reason) {
    const xd_layout_t layout = xd_bound_layout(&problem->shape, problem->operand);
    const int64_t rows = layout.y.rows, cols = layout.x.rows;
    if (xd_order(&problem->shape).lanes > 1)
        return xd_decline(reason, "the operand is dense, and its sums are dot products");
    return rows * cols <= MOST_DENSE_INTENSITY * (rows + cols) ||
           xd_decline(reason, "the operand is dense, and large enough for the GEMM's kernel");
}

static int64_t staged_bytes(const xd_operator_plan_t *plan, const xd_sparse_t *s) {
    const int64_t rows = (plan->stages_x ? s->cols : 1) + (int64_t)(plan->stages_y ? s->rows : 1);
    return rows * (plan->per_lane * WARP + 1) * xd_type_size(s->type);
}

/* At least the size of the shader's Tile. */
static int64_t shared_bytes(const xd_operator_plan_t *plan, const xd_sparse_t *s) {
    const int64_t steps =
        plan->form == XD_OPERATOR_DENSE ? xd_ceil_div(s->rows, plan->group) * s->cols : 1;
    return steps * xd_dense_step_bytes(plan, s->type) +
           2 * (int64_t)plan->per_lane * WARP * (int64_t)sizeof(int64_t) +
           xd_round_up(staged_bytes(plan, s), 16);
}

static xd_operator_form_t form_of(const xd_sparse_t *s) {
    if (s->order.lanes > 1)
        return XD_OPERATOR_SPARSE;
    if (s->entries == (int64_t)s->rows * s->cols)
        return XD_OPERATOR_DENSE;
    return xd_may_compile(s) ? XD_OPERATOR_COMPILED : XD_OPERATOR_SPARSE;
}

/* The length of each of as few even parts as can have at most `most`. */
static int even_part(int64_t count, int most) {
    return (int)xd_ceil_div(count, xd_ceil_div(count, most));
}

bool xd_plan_operator(const xd_bound_problem_t *problem, const xd_limits_t *limits,
                      xd_operator_plan_t *plan, xd_reason_t *reason) {
    const xd_sparse_t *s = problem->table;
    const xd_layout_t layout = xd_bound_layout(&problem->shape, problem->operand);
    *plan = (xd_operator_plan_t){form_of(s),
                                 .per_lane = s->order.lanes > 1 ? 1 : LANE_BYTES / layout.size,
                                 .x_by_columns = layout.x.strides.row == 1,
                                 .y_by_columns = layout.y.strides.row == 1,
                                 .stages_x = true,
                                 .stages_y = layout.y.strides.row == 1,
                                 .reads_y = !xd_is_zero(problem->shape.beta)};
    plan->group = plan->form == XD_OPERATOR_SPARSE ? 1 : even_part(s->rows, XD_OPERATOR_GROUP);
    plan->warps = even_part(xd_ceil_div(s->rows, plan->group), MOST_WARPS);
    /* The loads of a dense table bound its speed, and more columns share each. There are registers
     * for them unless C must be kept beside the sums. */
    if (plan->form == XD_OPERATOR_DENSE && !plan->reads_y && s->cols <= s->order.kc)
        plan->per_lane *= 2;
    while (plan->per_lane > 1 && staged_bytes(plan, s) > ROOMY_TILE)
        plan->per_lane /= 2;
    /* Without room, the larger of X and Y is used where it lies, and then the other too. */
    for (int i = 0; i < 2 && shared_bytes(plan, s) > limits->most_shared; i++) {
        if (plan->form == XD_OPERATOR_DENSE)
            return xd_decline(reason, "the operand is dense, and too large for shared memory");
        *(plan->stages_y && (s->rows > s->cols || !plan->stages_x) ? &plan->stages_y
                                                                   : &plan->stages_x) = false;
    }
    plan->shared = (int)shared_bytes(plan, s);
    return true;
}
