/* A solve in straight-line code, in which each element is a variable with one item in each lane. It
 * follows the order of registry/problem/solve.h. */
#include "jit/llvm/emit/solve.h"

#include "jit/llvm/emit/lanes.h"
#include "jit/llvm/plan/solve.h"

#include <float.h>

enum { MOST = XD_MOST_UNROLLED };

typedef struct {
    xd_ir_t ir;
    const xd_solve_plan_t *plan;
    int n;
    xd_lane_array_t a_array, ipiv_array, b_array;
    LLVMBasicBlockRef irregular; /* returns 0; NULL until it is needed */
    xd_value_t a[MOST][MOST];    /* an upper triangle is held as its transpose */
    xd_value_t x[MOST][MOST];    /* element i of right-hand side j */
    xd_value_t scales[MOST];     /* the reciprocals of the diagonal */
    xd_value_t pivots[MOST];     /* counted from 1, as real numbers */
} solve_t;

static xd_value_t number(solve_t *s, double value) {
    return xd_ir_splat(&s->ir, LLVMConstReal(s->ir.element, value), s->plan->lanes);
}

static xd_value_t apply(solve_t *s, const char *intrinsic, xd_value_t x) {
    LLVMTypeRef type = LLVMTypeOf(x);
    return xd_ir_call(&s->ir, intrinsic, &type, 1, &x, 1);
}

static xd_value_t compare(solve_t *s, LLVMRealPredicate predicate, xd_value_t x, xd_value_t y) {
    return LLVMBuildFCmp(s->ir.builder, predicate, x, y, "");
}

static xd_value_t choose(solve_t *s, xd_value_t condition, xd_value_t x, xd_value_t y) {
    return LLVMBuildSelect(s->ir.builder, condition, x, y, "");
}

/* sum - x y. */
static xd_value_t reduce(solve_t *s, xd_value_t sum, xd_value_t x, xd_value_t y) {
    return xd_ir_fma(&s->ir, LLVMBuildFNeg(s->ir.builder, x, ""), y, sum);
}

/* Leaves the function unless `condition` holds in every lane. */
static void require(solve_t *s, xd_value_t condition) {
    xd_ir_t *ir = &s->ir;
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder);
    if (!s->irregular) {
        s->irregular = LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
        LLVMPositionBuilderAtEnd(ir->builder, s->irregular);
        LLVMBuildRet(ir->builder, LLVMConstNull(ir->i32));
        LLVMPositionBuilderAtEnd(ir->builder, current);
    }
    LLVMTypeRef bits = LLVMIntTypeInContext(ir->context, (unsigned)s->plan->lanes);
    xd_value_t all = LLVMBuildICmp(ir->builder, LLVMIntEQ, xd_ir_cast(ir, condition, bits),
                                   LLVMConstAllOnes(bits), "");
    LLVMBasicBlockRef next = LLVMAppendBasicBlockInContext(ir->context, ir->function, "");
    LLVMBuildCondBr(ir->builder, all, next, s->irregular);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

/* Numbers that may be NaN are compared by their bits, since a comparison of vectors would raise an
 * exception for it. */
static xd_value_t bits_of(solve_t *s, xd_value_t x) {
    return xd_ir_cast(&s->ir, x, xd_ir_integers(&s->ir, s->ir.size, s->plan->lanes));
}

/* Whether x is from the least normal number to its reciprocal. */
static xd_value_t is_moderate(solve_t *s, xd_value_t x) {
    LLVMBuilderRef builder = s->ir.builder;
    const double least = s->ir.size == 8 ? DBL_MIN : FLT_MIN;
    xd_value_t low = bits_of(s, number(s, least)), high = bits_of(s, number(s, 1 / least));
    return LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildSub(builder, bits_of(s, x), low, ""),
                         LLVMBuildSub(builder, high, low, ""), "");
}

static xd_value_t has_reciprocal(solve_t *s, xd_value_t divisor) {
    return is_moderate(s, apply(s, "llvm.fabs", divisor));
}

/* Element (i, j) of `a`. A single item loads each element where it is needed, so that fewer wait in
 * registers. */
static xd_value_t element(solve_t *s, int i, int j) {
    xd_value_t value = s->a[i][j];
    const int64_t lda = s->plan->lda;
    const int64_t index = s->plan->steps.part == XD_PART_UPPER ? j + i * lda : i + j * lda;
    if (!value)
        xd_move_lanes(&s->ir, &s->a_array, &(xd_lane_element_t){index, &value}, 1, false);
    return value;
}

static void invert_diagonal(solve_t *s, int k) {
    s->scales[k] = LLVMBuildFDiv(s->ir.builder, number(s, 1), element(s, k, k), "");
}

static void move_matrix(solve_t *s, bool store) {
    const bool mirrored = s->plan->steps.part == XD_PART_UPPER;
    xd_lane_element_t elements[MOST * MOST];
    int count = 0;
    for (int j = 0; j < s->n; j++) {
        const xd_column_part_t run = xd_solve_column(&s->plan->steps, s->n, j);
        for (int i = run.first; i < run.first + run.count; i++)
            elements[count++] = (xd_lane_element_t){i + (int64_t)j * s->plan->lda,
                                                    mirrored ? &s->a[j][i] : &s->a[i][j]};
    }
    xd_move_lanes(&s->ir, &s->a_array, elements, count, store);
}

static void move_pivots(solve_t *s, bool store) {
    xd_ir_t *ir = &s->ir;
    xd_lane_element_t elements[MOST];
    xd_value_t integers[MOST] = {NULL};
    for (int k = 0; k < s->n; k++) {
        elements[k] = (xd_lane_element_t){k, &integers[k]};
        if (store)
            integers[k] = LLVMBuildFPToSI(ir->builder, s->pivots[k],
                                          xd_ir_lanes(ir->i32, s->plan->lanes), "");
    }
    xd_move_lanes(ir, &s->ipiv_array, elements, s->n, store);
    for (int k = 0; k < s->n && !store; k++)
        s->pivots[k] =
            LLVMBuildSIToFP(ir->builder, integers[k], xd_ir_vector(ir, s->plan->lanes), "");
}

static void move_sides(solve_t *s, bool store) {
    const bool by_rows = s->plan->steps.by_rows;
    const int rows = by_rows ? s->plan->sides : s->n, cols = by_rows ? s->n : s->plan->sides;
    xd_lane_element_t elements[MOST * MOST];
    for (int j = 0; j < cols; j++)
        for (int i = 0; i < rows; i++)
            elements[i + j * rows] = (xd_lane_element_t){i + (int64_t)j * s->plan->ldb,
                                                         by_rows ? &s->x[j][i] : &s->x[i][j]};
    xd_move_lanes(&s->ir, &s->b_array, elements, rows * cols, store);
}

static void factor_cholesky(solve_t *s) {
    for (int k = 0; k < s->n; k++) {
        for (int i = k; i < s->n; i++) {
            s->a[i][k] = element(s, i, k);
            for (int p = 0; p < k; p++)
                s->a[i][k] = reduce(s, s->a[i][k], s->a[i][p], s->a[k][p]);
            if (i > k) {
                s->a[i][k] = xd_ir_multiply(&s->ir, s->a[i][k], s->scales[k]);
                continue;
            }
            require(s, is_moderate(s, s->a[k][k]));
            s->a[k][k] = apply(s, "llvm.sqrt", s->a[k][k]);
            if (k + 1 < s->n || s->plan->nrhs > 0)
                invert_diagonal(s, k);
        }
    }
}

/* Exchanges row k of `cols` columns with each lane's pivot row. */
static void exchange_rows(solve_t *s, xd_value_t m[][MOST], int cols, int k) {
    for (int i = k + 1; i < s->n; i++) {
        xd_value_t chosen = compare(s, LLVMRealOEQ, s->pivots[k], number(s, i + 1));
        for (int j = 0; j < cols; j++) {
            xd_value_t other = m[i][j];
            m[i][j] = choose(s, chosen, m[k][j], other);
            m[k][j] = choose(s, chosen, other, m[k][j]);
        }
    }
}

static void choose_pivots(solve_t *s, int k) {
    xd_value_t best = apply(s, "llvm.fabs", s->a[k][k]);
    s->pivots[k] = number(s, k + 1);
    for (int i = k + 1; i < s->n; i++) {
        xd_value_t candidate = apply(s, "llvm.fabs", s->a[i][k]);
        /* A NaN wins, and its group is then irregular. */
        xd_value_t larger =
            LLVMBuildICmp(s->ir.builder, LLVMIntSGT, bits_of(s, candidate), bits_of(s, best), "");
        s->pivots[k] = choose(s, larger, number(s, i + 1), s->pivots[k]);
        best = choose(s, larger, candidate, best);
    }
    require(s, has_reciprocal(s, best));
}

static void factor_lu(solve_t *s) {
    for (int k = 0; k < s->n; k++) {
        choose_pivots(s, k);
        exchange_rows(s, s->a, s->n, k);
        invert_diagonal(s, k);
        for (int i = k + 1; i < s->n; i++)
            s->a[i][k] = xd_ir_multiply(&s->ir, s->a[i][k], s->scales[k]);
        for (int j = k + 1; j < s->n; j++)
            for (int i = k + 1; i < s->n; i++)
                s->a[i][j] = reduce(s, s->a[i][j], s->a[i][k], s->a[k][j]);
    }
}

/* Prepares the sweeps with factors that the caller has given. */
static void adopt_factors(solve_t *s) {
    const bool pivoted = s->plan->steps.swaps != XD_SWAPS_NONE;
    if (!xd_solve_has_diagonal(&s->plan->steps))
        return;
    if (pivoted)
        move_pivots(s, false);
    xd_value_t all = has_reciprocal(s, element(s, 0, 0));
    for (int k = 1; k < s->n; k++) {
        all = LLVMBuildAnd(s->ir.builder, all, has_reciprocal(s, element(s, k, k)), "");
        if (pivoted)
            all = LLVMBuildAnd(s->ir.builder, all,
                               compare(s, LLVMRealOGT, s->pivots[k], number(s, k)), "");
    }
    require(s, all);
    for (int k = 0; k < s->n; k++)
        invert_diagonal(s, k);
}

static void sweep(solve_t *s, xd_sweep_t how) {
    const bool transposed = how.transposed != (s->plan->steps.part == XD_PART_UPPER);
    const int step = how.backward ? -1 : 1, end = how.backward ? -1 : s->n;
    for (int p = how.backward ? s->n - 1 : 0; p != end; p += step) {
        for (int j = 0; j < s->plan->sides && !how.unit; j++)
            s->x[p][j] = xd_ir_multiply(&s->ir, s->x[p][j], s->scales[p]);
        for (int i = p + step; i != end; i += step) {
            xd_value_t factor = transposed ? element(s, p, i) : element(s, i, p);
            for (int j = 0; j < s->plan->sides; j++)
                s->x[i][j] = reduce(s, s->x[i][j], factor, s->x[p][j]);
        }
    }
}

static void solve_sides(solve_t *s) {
    const xd_solve_plan_t *plan = s->plan;
    const xd_solve_steps_t *steps = &plan->steps;
    xd_loop_t loop = {.body = NULL};
    xd_value_t unused = s->b_array.base;
    xd_loop_begin(&s->ir, &loop, xd_ir_int(&s->ir, plan->nrhs / plan->sides), &s->b_array.base,
                  &unused);
    if (steps->inverts) {
        for (int i = 0; i < s->n * s->n; i++)
            s->x[i / s->n][i % s->n] = number(s, i / s->n == i % s->n);
    } else {
        move_sides(s, false);
    }
    for (int k = 0; k < s->n && steps->swaps == XD_SWAPS_BEFORE; k++)
        exchange_rows(s, s->x, plan->sides, k);
    for (int i = 0; i < steps->sweep_count; i++)
        sweep(s, steps->sweeps[i]);
    for (int k = s->n - 1; k >= 0 && steps->swaps == XD_SWAPS_AFTER; k--)
        exchange_rows(s, s->x, plan->sides, k);
    move_sides(s, true);
    s->b_array.base =
        xd_ir_offset(&s->ir, s->b_array.base,
                     (int64_t)plan->sides * (steps->by_rows ? 1 : plan->ldb) * s->ir.size);
    xd_loop_end(&s->ir, &loop);
}

static void begin(solve_t *s, const char *name) {
    xd_ir_t *ir = &s->ir;
    LLVMTypeRef types[] = {ir->address, ir->address, ir->address, ir->address};
    xd_ir_begin_function(ir, name, LLVMFunctionType(ir->i32, types, XD_COUNT(types), false));
    xd_value_t arguments[XD_COUNT(types)];
    LLVMGetParams(ir->function, arguments);
    xd_lane_array_t *arrays[] = {&s->a_array, &s->ipiv_array, &s->b_array};
    const int64_t offsets[] = {offsetof(xd_lane_offsets_t, a), offsetof(xd_lane_offsets_t, ipiv),
                               offsetof(xd_lane_offsets_t, b)};
    for (size_t i = 0; i < XD_COUNT(arrays); i++)
        *arrays[i] = (xd_lane_array_t){arguments[i],   xd_ir_offset(ir, arguments[3], offsets[i]),
                                       s->plan->items, s->plan->lanes,
                                       ir->element,    ir->size};
    s->ipiv_array.element = ir->i32;
    s->ipiv_array.size = sizeof(int);
    if (s->plan->steps.inverts)
        s->b_array = s->a_array;
}

void xd_emit_solve(LLVMModuleRef module, const char *name, const void *bytes) {
    const xd_solve_plan_t *plan = bytes;
    const xd_solve_steps_t *steps = &plan->steps;
    assert(plan->n >= 1 && plan->n <= MOST && plan->sides <= MOST);
    solve_t s = {xd_ir_open(module, plan->type, plan->fused), plan, .n = plan->n};
    begin(&s, name);
    if (plan->items > 1 || steps->factor == XD_FACTOR_LU)
        move_matrix(&s, false);
    if (steps->factor == XD_FACTOR_NONE)
        adopt_factors(&s);
    else
        (steps->factor == XD_FACTOR_LU ? factor_lu : factor_cholesky)(&s);
    if (steps->factor != XD_FACTOR_NONE && !steps->inverts)
        move_matrix(&s, true);
    if (steps->factor == XD_FACTOR_LU && !steps->inverts)
        move_pivots(&s, true);
    if (plan->nrhs > 0)
        solve_sides(&s);
    LLVMBuildRet(s.ir.builder, LLVMConstInt(s.ir.i32, 1, false));
    xd_ir_close(&s.ir);
}
