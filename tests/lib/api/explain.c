/* An explanation must foretell what a promotion then does. */
#include "tests/support/gemm/problem.h"

TEST(the_gates_foretell_the_tier) {
    NEED_LLVM();
    for (int i = 0; i < by_effort(6, 20, 200); i++) {
        const xd_gemm_desc_t desc = desc_of(random_shape(i % 2 ? 30 : 900), XD_PLACEMENT_HOST);
        xd_explanation_t e;
        assert_int_equal(xd_gemm_explain(&desc, &e), XD_OK);
        assert_string_equal(e.gates[0].tier, "llvm");
        const xd_gemm_config_t *config = dispatch_desc(desc, NULL);
        assert_int_equal(xd_gemm_promote(config), XD_OK);
        assert_string_equal(xd_gemm_tier(config), e.gates[0].passed ? "llvm" : "generic");
        assert_true(!e.gates[0].passed || e.intensity < e.intensity_gate);
        for (const xd_gate_t *gate = e.gates; gate < e.gates + e.count; gate++)
            assert_true(gate->passed ? *gate->plan && !*gate->reason
                                     : *gate->reason && !*gate->plan);
    }
}

static void list_code(int number, void *context) {
    (void)context;
    xd_gemm_desc_t desc = desc_of(plain_shape(number ? 23 : 900, 700, 600), XD_PLACEMENT_HOST);
    desc.shape.beta = 0;
    char *ir = xd_gemm_listing(&desc, XD_LISTING_IR),
         *assembly = xd_gemm_listing(&desc, XD_LISTING_ASSEMBLY);
    assert_true(ir && assembly);
    expect_text(ir, "define ");
    expect_text(assembly, ".globl");
    free(ir);
    free(assembly);
}

TEST(listings_pass_the_gate_on_any_thread) {
    NEED_LLVM();
    run_threads(list_code, NULL, 4);
    run_on_small_stack(list_code, NULL);
}

TEST(bad_questions_are_refused) {
    xd_gemm_desc_t desc = desc_of(plain_shape(5, 5, 5), XD_PLACEMENT_HOST);
    xd_explanation_t e;
    expect_error(xd_gemm_explain(NULL, &e), XD_ERROR_ARGUMENT, "desc is NULL");
    expect_error(xd_gemm_explain(&desc, NULL), XD_ERROR_ARGUMENT, "explanation is NULL");
    xd_candidates_t list;
    expect_error(xd_gemm_candidates(NULL, &list), XD_ERROR_ARGUMENT, "config is NULL");
    expect_error(xd_gemm_candidates(dispatch_desc(desc, NULL), NULL), XD_ERROR_ARGUMENT,
                 "candidates is NULL");
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
    assert_null(xd_gemm_listing(&desc, (xd_listing_t)3));
    expect_text(xd_last_error(), "listing is 3");
    desc.shape.lda = 2;
    assert_null(xd_gemm_listing(&desc, XD_LISTING_IR));
    expect_text(xd_last_error(), "lda is 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gates_foretell_the_tier),
        cmocka_unit_test(listings_pass_the_gate_on_any_thread),
        cmocka_unit_test(bad_questions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
