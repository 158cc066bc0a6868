/* The tiers that build their precision from narrower numbers: df64, and f32 from f16 products. */
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/pinned.h"

#include <float.h>
#include <math.h>

enum { M = 24, N = 20 };

static bool is_df64(void) {
    return subject().type == XD_DATATYPE_F64;
}

/* The operands are positive, so that the error is relative to the result itself. Row i of A is of
 * the order of 10^(a + i / 8), and all of B of 10^b. */
static problem_t scaled_problem(int k, double a, double b) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "NN", M, N, k, 0, 1, 0), AT_END);
    for (int step = 0; step < k; step++) {
        for (int i = 0; i < M; i++)
            matrix_set(&p.a, i, step, (1.5 + matrix_get(&p.a, i, step) / 2) * pow(10, a + i / 8.0));
        for (int j = 0; j < N; j++)
            matrix_set(&p.b, step, j, (1.5 + matrix_get(&p.b, step, j) / 2) * pow(10, b));
    }
    return p;
}

/* The largest error of C or, with `of_cpu`, of the CPU's documented result, relative to the sum
 * with no cancellation. */
static double error_of(const problem_t *p, bool of_cpu) {
    long double worst = 0;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++) {
            const estimate_t exact = oracle_precise(p, i, j);
            const double got = of_cpu ? oracle_ordered(p, i, j) : matrix_get(&p->c, i, j);
            assert_true(isfinite(got));
            worst = fmaxl(worst, fabsl(got - exact.value) / exact.magnitude);
        }
    return (double)worst;
}

TEST(precision_holds_at_every_scale) {
    static const double f64[][2] = {{0, 0},      {-300, 0},    {0, 300},
                                    {297, -300}, {-150, -150}, {-17, -17}};
    static const double f32[][2] = {{0, 0}, {-30, 0}, {0, 30}, {33, -30}, {-6, -6}, {6, 6}};
    for (int k = 64; k <= 4096; k *= by_effort(64, 64, 2)) {
        double worst = 0, worst_ratio = 0;
        for (int i = 0; i <= COUNT(f64); i++) {
            const double *scales = is_df64() ? f64[i % COUNT(f64)] : f32[i % COUNT(f32)];
            problem_t p = scaled_problem(k, scales[0], scales[1]);
            if (i == COUNT(f64)) { /* of either sign */
                problem_free(&p);
                p = problem_create(p.shape, AT_END);
            }
            problem_call(&p, dispatch_pinned(p.shape, NULL));
            worst = fmax(worst, error_of(&p, false));
            worst_ratio = fmax(worst_ratio, error_of(&p, false) / error_of(&p, true));
            problem_free(&p);
        }
        printf("k = %d: %.1f bits, at most %.2f times the CPU's error\n", k, -log2(worst),
               worst_ratio);
        assert_true(is_df64() ? worst <= 0x1p-40 : worst_ratio <= 2);
    }
}

TEST(the_range_is_checked_on_every_call) {
    const double spread = is_df64() ? 0x1p-80 : 0x1p-24,
                 least = is_df64() ? DBL_TRUE_MIN : FLT_TRUE_MIN;
    const double values[] = {INFINITY, 1, NAN, spread, spread / 4, 0, least, -1};
    problem_t p = scaled_problem(64, 0, 0);
    const xd_gemm_config_t *config = dispatch_pinned(p.shape, NULL);
    for (int i = 0; i < 2 * COUNT(values); i++) {
        matrix_t *x = i < COUNT(values) ? &p.a : &p.b;
        matrix_set(x, 0, x->cols - 1, values[i % COUNT(values)]);
        matrix_copy(&p.c, &p.before);
        const xd_status_t status = xd_gemm_call(config, p.a.data, p.b.data, p.c.data);
        if (i % 2) {
            assert_int_equal(status, XD_OK);
            expect_right(&p);
        } else {
            expect_error(status, XD_ERROR_UNAVAILABLE, "spans more than");
            expect_same_bits(&p.c, &p.before);
        }
    }
    problem_free(&p);
}

/* The small element of A meets the only large one of B, so that all of its bits count. */
TEST(the_smallest_of_a_row_keeps_its_bits) {
    problem_t p = scaled_problem(64, 0, 0);
    for (int step = 0; step < 64; step++)
        matrix_set(&p.b, step, 0, step == 9 ? 1.1 : 0);
    matrix_set(&p.a, 0, 9, matrix_get(&p.a, 0, 9) * (is_df64() ? 0x1p-79 : 0x1p-23));
    problem_call(&p, dispatch_pinned(p.shape, NULL));
    assert_true(error_of(&p, false) <= subject().loss);
    problem_free(&p);
}

/* 1 x 1 x 1, with a and b powers of two, so that only the merge rounds. */
TEST(scalars_and_c_keep_their_range) {
    static const double cases[][5] = {/* alpha, a, b, beta, c */
                                      {1e-300, 0x1p500, 0x1p400, 1e300, 1e-300},
                                      {3, 0x1p-1000, 0x1p-60, 0.5, 0x1p-1070},
                                      {-3, 0x1p1000, 0x1p23, 2, 1},
                                      {1.1, 1, 1, -1.1, 1},
                                      {0.3, 0, 4, 0.7, 1.0 / 3},
                                      {2, 1, 1, -2, INFINITY},
                                      {2, 1, 1, 2, NAN},
                                      {0.1, 0x1p-1000, 0x1p-1000, 3, 0},
                                      {0.7, 4, 2, 1e-9, 1e9}};
    for (int i = 0; i < COUNT(cases); i++) {
        const double *x = cases[i], expected = fma(x[0], x[1] * x[2], x[3] * x[4]);
        double c = x[4];
        assert_int_equal(xd_dgemm('N', 'N', 1, 1, 1, x[0], &x[1], 1, &x[2], 1, x[3], &c, 1), XD_OK);
        if (!same_bits(c, expected) && !(fabs(c - expected) <= DBL_EPSILON * fabs(expected)))
            fail_msg("case %d gives %a, not %a", i, c, expected);
    }
    double c = 1;
    expect_error(xd_dgemm('N', 'N', 1, 1, 1, INFINITY, &(double){1}, 1, &(double){1}, 1, 2, &c, 1),
                 XD_ERROR_UNAVAILABLE, "not finite");
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precision_holds_at_every_scale),
        cmocka_unit_test(the_range_is_checked_on_every_call),
        cmocka_unit_test(the_smallest_of_a_row_keeps_its_bits),
    };
    const struct CMUnitTest df64_tests[] = {cmocka_unit_test(scalars_and_c_keep_their_range)};
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (is_df64() ? cmocka_run_group_tests(df64_tests, NULL, NULL) : 0);
}
