/* What each kind of problem supplies to the registry: its check, key, cost and description. */
#include "tests/support/test.h"

#include "registry/problem/gemm.h"

#define F64 XD_DATATYPE_F64
#define F32 XD_DATATYPE_F32

static xd_problem_t gemm(int m, int lda, double alpha) {
    const xd_gemm_shape_t shape = xd_shape(F64, 'N', 'T', m, 3, 5, lda, 3, 9, alpha, 1);
    return xd_gemm_problem(&shape, &(xd_kernel_options_t){.isa = NULL});
}

static xd_problem_t syrk(xd_data_t type, int n, int terms) {
    return (xd_problem_t){&xd_syrk_kind,
                          .syrk = {xd_shape(type, 'N', 'T', n, n, 5, 9, 9, 9, 1, 0), terms}};
}

static xd_problem_t gemv(char trans, int m, int incx) {
    return (xd_problem_t){&xd_gemv_kind, .gemv = {F32, trans, m, 3, 9, incx, 1}};
}

static xd_problem_t reduction(xd_data_t type, bool norm, int n) {
    return (xd_problem_t){&xd_reduction_kind, .reduction = {type, norm, n, 1, 1}};
}

static xd_problem_t fft(int n) {
    return (xd_problem_t){&xd_fft_kind, .fft.n = n};
}

static bool share_a_key(xd_problem_t x, xd_problem_t y, bool exact) {
    const xd_key_t first = xd_problem_key(&x, 0, exact), second = xd_problem_key(&y, 0, exact);
    return xd_key_equal(&first, &second);
}

TEST(different_problems_have_different_keys) {
    const xd_problem_t all[] = {gemm(2, 9, 1),
                                gemm(4, 9, 1),
                                gemm(2, 8, 1),
                                gemm(2, 9, 2),
                                syrk(F64, 3, 1),
                                syrk(F64, 3, 2),
                                syrk(F32, 3, 1),
                                syrk(F64, 4, 1),
                                gemv('N', 2, 1),
                                gemv('T', 2, 1),
                                gemv('N', 4, 1),
                                gemv('N', 2, -1),
                                reduction(F64, false, 8),
                                reduction(F64, true, 8),
                                reduction(F32, true, 8),
                                reduction(F64, true, 9),
                                fft(8),
                                fft(9)};
    for (int i = 0; i < COUNT(all); i++) {
        assert_int_equal(all[i].kind->check(&all[i]), XD_OK);
        for (int j = 0; j < COUNT(all); j++)
            assert_int_equal(share_a_key(all[i], all[j], false), i == j);
    }
}

TEST(only_an_exact_key_has_the_values_of_scalars) {
    assert_true(share_a_key(gemm(2, 9, 2), gemm(2, 9, 3), false));
    assert_false(share_a_key(gemm(2, 9, 2), gemm(2, 9, 3), true));
}

static void expect_refusal(xd_problem_t problem, const char *cause) {
    expect_error(problem.kind->check(&problem), XD_ERROR_ARGUMENT, cause);
}

TEST(each_kind_names_the_cause_of_a_refusal) {
    expect_refusal(gemm(4, 3, 1), "lda is 3");
    expect_refusal(syrk(F64, -1, 1), "n is -1");
    expect_refusal(syrk(XD_DATATYPE_F16, 3, 1), "SYRK and SYR2K take");
    expect_refusal(gemv('N', 2, 0), "incx is 0");
    expect_refusal(reduction(XD_DATATYPE_C64, false, 8), "must be f64 or f32");
    expect_refusal(fft(-2), "n is -2");
}

static void expect_summary(xd_problem_t problem, const char *description, double flops) {
    char text[192];
    problem.kind->describe(&problem, text, sizeof text);
    assert_string_equal(text, description);
    const xd_cost_t cost = problem.kind->cost(&problem);
    assert_true(cost.flops == flops && cost.bytes > 0 && cost.nanoseconds > 0);
}

TEST(each_kind_has_a_description_and_a_cost) {
    expect_summary(gemm(2, 9, 2), "type=f64 trans=NT mnk=2x3x5 ld=9,3,9 alpha=2 beta=1", 60);
    expect_summary(syrk(F64, 3, 2), "kind=syr2k type=f64 trans=N n=3 k=5", 90);
    expect_summary(gemv('T', 2, 1), "kind=gemv type=f32 trans=T m=2 n=3", 12);
    expect_summary(reduction(F64, true, 8), "kind=norm type=f64 n=8", 16);
    expect_summary(fft(8), "type=c32 trans=FT mnk=8x1x4 ld=8,1,8 alpha=1 beta=0", 256);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(different_problems_have_different_keys),
        cmocka_unit_test(only_an_exact_key_has_the_values_of_scalars),
        cmocka_unit_test(each_kind_names_the_cause_of_a_refusal),
        cmocka_unit_test(each_kind_has_a_description_and_a_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
