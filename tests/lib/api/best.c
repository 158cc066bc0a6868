/* The row-major products and the distances. XD_TEST_TIERS=1 says that the explicit tiers are there.
 */
#include "tests/support/gemm/mirror.h"

#include <float.h>
#include <math.h>

typedef xd_status_t f32_fn(int, int, int, const float *, const float *, float *);
typedef xd_status_t f64_fn(int, int, int, const double *, const double *, double *);

static xd_status_t gemv_f32(int m, int n, int k, const float *a, const float *x, float *y) {
    return (n == 1 ? xd_gemv_f32 : xd_gemv_cpu_f32)(m, k, a, x, y);
}

static xd_status_t gemv_f64(int m, int n, int k, const double *a, const double *x, double *y) {
    return (n == 1 ? xd_gemv_f64 : xd_gemv_cpu_f64)(m, k, a, x, y);
}

typedef struct {
    f32_fn *f32;
    f64_fn *f64;
    const char *tier; /* the tier that the call names, if any */
    double loss;
} call_t;

static const call_t calls[] = {
    {.f32 = xd_gemm_f32},
    {.f64 = xd_gemm_f64},
    {.f32 = xd_gemm_f32_tc},
    {.f32 = xd_gemm_f32_tc_reduced},
    {.f32 = xd_gemm_cpu_f32},
    {.f64 = xd_gemm_cpu_f64},
    {.f64 = xd_gemm_f64_df64, .tier = "vulkan-df64", .loss = 0x1p-40},
    {.f32 = xd_gemm_f32_tc_coopmat, .tier = "vulkan-coopmat", .loss = 0x1p-21},
    {.f32 = xd_gemm_tc_cuda, .tier = "cuda-wmma", .loss = 0x1.01p-10},
};

static xd_status_t run(const call_t *call, int m, int n, int k, const void *a, const void *b,
                       void *c) {
    return call->f32 ? call->f32(m, n, k, a, b, c) : call->f64(m, n, k, a, b, c);
}

/* Checks a row-major call as the column-major product of the transposes. `selector` goes to the
 * call in place of n. */
static void check(const call_t *call, int m, int n, int k, int selector) {
    problem_t p = problem_create(
        shape_of(call->f32 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN", n, m, k, 0, 1, 0), AT_END);
    OK(run(call, m, selector, k, p.b.data, p.a.data, p.c.data));
    if (call->tier && k > 0)
        assert_string_equal(xd_last_tier(), call->tier);
    expect_right_as(&p, (subject_t){.loss = call->loss});
    problem_free(&p);
}

TEST(products_are_row_major) {
    for (int i = 0; i < 6 * by_effort(3, 20, 200); i++) {
        const int m = random_between(1, 40), n = random_between(1, 40);
        check(&calls[i % 6], m, n, random_between(0, 40), n);
        check(i % 2 ? &(call_t){.f32 = gemv_f32} : &(call_t){.f64 = gemv_f64}, m, 1, n - 1,
              i / 2 % 2);
    }
    float c[6];
    OK(xd_gemm_f32(2, 3, 1, (float[]){1, 10}, (float[]){1, 2, 3}, c));
    assert_memory_equal(c, ((float[]){1, 2, 3, 10, 20, 30}), sizeof c);
}

TEST(a_hot_call_is_promoted) {
    NEED_LLVM();
    for (int i = 0; i < 12; i++) {
        xd_registry_wait(NULL);
        check(&calls[3], 5, 6, 7, 6);
    }
    assert_string_equal(xd_last_tier(), "llvm");
}

TEST(an_explicit_tier_runs_or_says_why_not) {
    for (const call_t *call = calls + 6; call < calls + COUNT(calls); call++) {
        double in[4] = {0}, out[4] = {7};
        if (getenv("XD_TEST_TIERS")) {
            check(call, 1, 1, 1, 1);
            check(call, 37, 21, 70, 21);
        } else {
            expect_error(run(call, 2, 2, 2, in, in, out), XD_ERROR_UNAVAILABLE, call->tier);
            assert_true(out[0] == 7);
        }
        check(call, 3, 2, 0, 2);
    }
    double c = 7;
    if (getenv("XD_TEST_TIERS"))
        expect_error(xd_gemm_f64_df64(1, 1, 1, &(double){NAN}, &(double){1}, &c),
                     XD_ERROR_UNAVAILABLE, "a NaN");
    assert_true(c == 7);
}

TEST(bad_calls_touch_nothing) {
    double in[4] = {0}, out[4] = {7};
    for (const call_t *call = calls; call < calls + COUNT(calls); call++) {
        OK(run(call, 0, 5, 5, NULL, NULL, NULL));
        expect_error(run(call, -1, 2, 2, in, in, out), XD_ERROR_ARGUMENT, "m is -1");
        expect_error(run(call, 0, -2, 2, in, in, out), XD_ERROR_ARGUMENT, "n is -2");
        expect_error(run(call, 2, 2, -3, in, in, out), XD_ERROR_ARGUMENT, "k is -3");
        expect_error(run(call, 2, 2, 2, NULL, in, out), XD_ERROR_ARGUMENT, "a is NULL");
        expect_error(run(call, 2, 2, 2, in, NULL, out), XD_ERROR_ARGUMENT, "b is NULL");
        expect_error(run(call, 2, 2, 0, in, in, NULL), XD_ERROR_ARGUMENT, "c is NULL");
    }
    expect_error(xd_gemv_f64(2, -1, in, in, out), XD_ERROR_ARGUMENT, "n is -1");
    expect_error(xd_gemv_cpu_f64(2, 2, in, NULL, out), XD_ERROR_ARGUMENT, "x is NULL");
    expect_error(xd_pairwise_sq_dist_f64(2, 2, -1, in, in, out), XD_ERROR_ARGUMENT, "p is -1");
    expect_error(xd_pairwise_sq_dist_cpu_f64(2, 2, 2, in, NULL, out), XD_ERROR_ARGUMENT,
                 "b is NULL");
    OK(xd_pairwise_sq_dist_f64(0, 2, 2, NULL, NULL, NULL));
    assert_true(out[0] == 7);
}

typedef enum {
    AT_THE_ORIGIN,
    FAR_AWAY,
    IN_CLUSTERS,
    ENORMOUS,
    TINY,
    WITH_SPECIALS,
    LAYOUTS
} layout_t;

/* One point in each column. */
static matrix_t points(int count, int p, layout_t layout) {
    matrix_t x = matrix_create(XD_DATATYPE_F64, p, count, p, AT_END);
    for (int j = 0; j < count; j++)
        for (int i = 0; i < p; i++) {
            const double value = matrix_get(&x, i, j);
            const double placed[] = {value,
                                     1e9 + value / 1000,
                                     j % 3 * 1e7 + value * pow(10, -(j % 5)),
                                     (j % 2 ? 1e155 : 0) + value * 1e150,
                                     value * 1e-140,
                                     value};
            matrix_set(&x, i, j, placed[layout]);
        }
    if (layout == WITH_SPECIALS && p > 0) {
        matrix_set(&x, 0, 0, INFINITY);
        matrix_set(&x, p - 1, count / 2, NAN);
    }
    return x;
}

static void check_distances(int n, int m, int p, layout_t layout, bool plain) {
    matrix_t a = points(n, p, layout), b = points(m, p, layout),
             d = matrix_create(XD_DATATYPE_F64, m, n, m, AT_END);
    memcpy(matrix_at(&b, 0, m - 1), matrix_at(&a, 0, n - 1), (size_t)p * sizeof(double));
    OK((plain ? xd_pairwise_sq_dist_cpu_f64 : xd_pairwise_sq_dist_f64)(n, m, p, a.data, b.data,
                                                                       d.data));
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            long double sum = 0;
            for (int q = 0; q < p; q++) {
                const long double difference =
                    (long double)matrix_get(&a, q, i) - matrix_get(&b, q, j);
                sum += difference * difference;
            }
            const double got = matrix_get(&d, j, i);
            if (isnan(sum)
                    ? !isnan(got)
                    : signbit(got) || (got != (double)sum &&
                                       !(fabsl(got - sum) <= 256 * (p + 4) * DBL_EPSILON * sum)))
                fail_msg("layout %d, p = %d: D(%d, %d) is %g, not %Lg", (int)layout, p, i, j, got,
                         sum);
        }
    assert_true(surroundings_intact(&d));
    matrix_free(&a);
    matrix_free(&b);
    matrix_free(&d);
}

TEST(distances_are_accurate_wherever_the_points_lie) {
    for (int i = 0; i < LAYOUTS * by_effort(3, 12, 200); i++) {
        const int n = random_between(1, 40), m = random_between(1, 90);
        check_distances(n, m, random_between(0, i % 5 ? 9 : 70), (layout_t)(i % LAYOUTS),
                        i % 7 == 6);
    }
    check_distances(270, 4200, 3, IN_CLUSTERS, false);
    check_distances(3, 5, 140000, FAR_AWAY, false);
    check_distances(2, 2, 600000, AT_THE_ORIGIN, false);
}

int main(void) {
    if (!getenv("XD_TEST_TIERS")) {
        setenv("VK_ICD_FILENAMES", "/nonexistent", 1);
        setenv("VK_DRIVER_FILES", "/nonexistent", 1);
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_row_major), cmocka_unit_test(a_hot_call_is_promoted),
        cmocka_unit_test(an_explicit_tier_runs_or_says_why_not),
        cmocka_unit_test(bad_calls_touch_nothing),
        cmocka_unit_test(distances_are_accurate_wherever_the_points_lie)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
