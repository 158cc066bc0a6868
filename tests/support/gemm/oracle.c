#include "tests/support/gemm/oracle.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG > DBL_MANT_DIG, "the oracle needs more precision than its subject");

static double op(const matrix_t *x, char transpose, int row, int col) {
    const bool plain = transpose == 'N';
    return matrix_get(x, plain ? row : col, plain ? col : row);
}

static int depth(const xd_gemm_shape_t *s) {
    return s->alpha == 0 ? 0 : s->k;
}

estimate_t oracle_precise(const problem_t *p, int i, int j) {
    const xd_gemm_shape_t *s = &p->shape;
    long double sum = 0, magnitude = 0;
    for (int step = 0; step < depth(s); step++) {
        const long double term =
            (long double)op(&p->a, s->transa, i, step) * op(&p->b, s->transb, step, j);
        sum += term;
        magnitude += fabsl(term);
    }
    const long double alpha = depth(s) ? s->alpha : 0;
    const long double old = s->beta == 0 ? 0 : (long double)s->beta * matrix_get(&p->before, i, j);
    const bool single = s->datatype == XD_DATATYPE_F32;
    const long double unit = (single ? FLT_EPSILON : DBL_EPSILON) / 2;
    const long double tiny = single ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    return (estimate_t){alpha * sum + old,
                        (s->k + 3) * (unit * (fabsl(alpha) * magnitude + fabsl(old)) + tiny),
                        fabsl(alpha) * magnitude};
}

bool oracle_accepts(estimate_t estimate, double result) {
    if (!isfinite(estimate.value))
        return isnan(estimate.value) ? isnan(result) : result == estimate.value;
    return fabsl(result - estimate.value) <= estimate.bound;
}

static bool cpu_has_fma(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

/* For f32 operands, rounding a sum or a product to f64 before f32 does not change the result. */
double fused(xd_data_t type, double a, double b, double c) {
    if (!cpu_has_fma())
        return rounded(type, rounded(type, a * b) + c);
    return type == XD_DATATYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

typedef struct {
    int kc, lanes;
} order_t;

/* Whether one of the rows of the table for "A transposed and B not" applies. */
static bool has_dots_along_rows(const xd_gemm_shape_t *s, int lanes) {
    const double least = fmin(s->m, s->n), most = fmax(s->m, s->n);
    return (least <= 6 && s->k >= fmin(fmin(8 * lanes, 24 + least * most), 1.5 * lanes * least)) ||
           (least <= 8 && s->k >= (most <= 12 ? 96 : 192)) || (most <= 12 && s->k >= 128) ||
           (least <= 0.75 * lanes && most <= 32 && s->k >= 192) ||
           (most <= 48 && least * most <= 64 * lanes && s->k > 256);
}

/* The kc of the rows of the table for "neither transposed", or 0 if none applies. */
static int gathered_depth(const xd_gemm_shape_t *s) {
    const bool f64 = s->datatype == XD_DATATYPE_F64;
    if (s->n < 2 || s->k < (f64 && s->n >= 32 ? 24 : s->m == 2 ? 64 : 96))
        return 0;
    if (s->m <= (f64 ? 2 : 4))
        return 1024;
    if (f64)
        return s->m == 3 || (s->m == 4 && s->n >= 6) ? 512 : 0;
    return s->m <= 6 && s->n >= 4 && s->n <= 12 ? 512 : 0;
}

static order_t documented_order(const xd_gemm_shape_t *s) {
    const int lanes = s->datatype == XD_DATATYPE_F64 ? 8 : 16;
    const bool a_rows = s->transa == 'T', b_columns = s->transb == 'N';
    if (s->k >= lanes && ((s->m == 1 && (s->n == 1 || b_columns)) || (s->n == 1 && a_rows)))
        return (order_t){1024, lanes};
    if (((int64_t)s->m * s->n == 2 || (int64_t)s->m * s->n == 3) && s->k >= 64)
        return (order_t){1024, lanes};
    if (a_rows && b_columns && has_dots_along_rows(s, lanes))
        return (order_t){1024, lanes};
    if (!a_rows && b_columns && gathered_depth(s))
        return (order_t){gathered_depth(s), lanes};
    if (s->n <= 4 && !a_rows && s->m >= 64 && (int64_t)s->m * s->k >= (s->n <= 2 ? 16384 : 65536))
        return (order_t){8, 1};
    if (s->m == 1 && !b_columns && s->n >= 64 && (int64_t)s->n * s->k >= 16384)
        return (order_t){8, 1};
    if (s->k >= 128 && ((s->m <= lanes && s->n <= 5) || (s->m == 1 && s->n <= lanes)))
        return (order_t){32, 1};
    return (order_t){256, 1};
}

static double block_sum(const problem_t *p, order_t order, int i, int j, int first) {
    const xd_gemm_shape_t *s = &p->shape;
    double sums[16] = {0};
    for (int step = first; step < first + order.kc && step < s->k; step++)
        sums[step % order.lanes] = fused(s->datatype, op(&p->a, s->transa, i, step),
                                         op(&p->b, s->transb, step, j), sums[step % order.lanes]);
    for (int half = order.lanes / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] = rounded(s->datatype, sums[lane] + sums[lane + half]);
    return sums[0];
}

/* For each block of k, adds to C(i, j) the partial sum of element (at[0], at[1]) and then, with two
 * terms, that of element (at[1], at[0]). */
static double in_order(const problem_t *p, order_t order, int terms, const int at[2], int i,
                       int j) {
    const xd_gemm_shape_t *s = &p->shape;
    double c = s->beta == 0 ? 0 : rounded(s->datatype, s->beta * matrix_get(&p->before, i, j));
    for (int first = 0; first < depth(s); first += order.kc)
        for (int term = 0; term < terms; term++) {
            const double sum = term ? block_sum(p, order, at[1], at[0], first)
                                    : block_sum(p, order, at[0], at[1], first);
            c = first + term == 0 && s->beta == 0 ? rounded(s->datatype, s->alpha * sum)
                                                  : fused(s->datatype, s->alpha, sum, c);
        }
    return c;
}

double oracle_ordered(const problem_t *p, int i, int j) {
    return in_order(p, documented_order(&p->shape), 1, (int[]){i, j}, i, j);
}

double oracle_ordered_syrk(const problem_t *p, int terms, int i, int j) {
    const int at[2] = {i > j ? i : j, i > j ? j : i};
    const xd_gemm_shape_t *s = &p->shape;
    if (s->n > 16 || depth(s) <= 256)
        return in_order(p, (order_t){256, 1}, terms, at, i, j);
    const order_t order = documented_order(s);
    double c = s->beta == 0 ? 0 : rounded(s->datatype, s->beta * matrix_get(&p->before, i, j));
    for (int term = 0; term < terms; term++) {
        double sum = block_sum(p, order, at[term], at[!term], 0);
        for (int first = order.kc; first < s->k; first += order.kc)
            sum = fused(s->datatype, 1, block_sum(p, order, at[term], at[!term], first), sum);
        c = term == 0 && s->beta == 0 ? rounded(s->datatype, s->alpha * sum)
                                      : fused(s->datatype, s->alpha, sum, c);
    }
    return c;
}

bool same_bits(double x, double y) {
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

bool is_sampled(const xd_gemm_shape_t *s, int i, int j) {
    static _Thread_local int64_t budget;
    budget = budget ? budget : by_effort(1, 4, 16) * 100000;
    const uint64_t one_in = (uint64_t)((int64_t)s->m * s->n * s->k / budget) + 1;
    return one_in == 1 || i == s->m - 1 || j == s->n - 1 || random_bits() % one_in == 0;
}
