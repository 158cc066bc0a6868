/* The pure functions of the policy. */
#include "tests/support/test.h"

#include "registry/policy/policy.h"

TEST(warm_up_and_admission) {
    assert_false(xd_policy_hot(7, 1e3, 8));
    assert_true(xd_policy_hot(8, 1e3, 8));
    assert_true(xd_policy_hot(1, 1e9, 8));
    assert_false(xd_policy_admits(1e3, XD_MAX_SLOTS / 2));
    assert_true(xd_policy_admits(1e9, XD_MAX_SLOTS / 2));
    assert_false(xd_policy_admits(1e9, XD_MAX_SLOTS));
}

static const xd_budget_t rich = {false, XD_FREE_BUILDS, 1e9}, poor = {false, XD_FREE_BUILDS, 0},
                         spare = {true, XD_FREE_BUILDS, -1e9};

static bool builds(double missed, double earlier, xd_budget_t budget) {
    return xd_policy_builds(&(xd_prospect_t){1e7, missed, earlier, false, false}, budget);
}

TEST(a_build_needs_its_saving_and_a_balance) {
    assert_false(builds(1e6, 0, rich));
    assert_true(builds(1e7, 0, rich));
    assert_false(builds(1e9, 0, poor));
    assert_true(xd_policy_builds(&(xd_prospect_t){1e7, .ready = true}, poor));
}

TEST(a_spare_core_needs_less_saving_and_no_balance) {
    assert_false(builds(1e4, 0, spare));
    assert_true(builds(2e6, 0, spare));
    assert_true(builds(0, 0, (xd_budget_t){true, 0, 0}));
    assert_false(builds(0, 0, (xd_budget_t){false, 0, 1e9}));
}

TEST(earlier_runs_count_and_get_an_advance) {
    assert_true(builds(3e6, 3e6, rich));
    assert_false(builds(3e6, 3e6, poor));
    assert_true(builds(0, 1e7, poor));
    assert_false(builds(0, 1e7, (xd_budget_t){false, 0, -XD_ADVANCE}));
}

TEST(a_gpu_gets_no_discount_and_needs_no_balance) {
    assert_false(xd_policy_builds(&(xd_prospect_t){1e9, 1e8, .offloads = true}, spare));
    assert_true(xd_policy_builds(&(xd_prospect_t){1e9, 1e9, .offloads = true}, poor));
}

TEST(waiting_builds_resume_in_bursts_of_up_to_four) {
    assert_true(xd_policy_reserve(0) == 0 && xd_policy_reserve(1) == 0);
    assert_true(xd_policy_reserve(3) == 2 * XD_COMPILE_COST);
    assert_true(xd_policy_reserve(500) == 3 * XD_COMPILE_COST);
}

TEST(kernels_pay_for_later_ones_while_they_fit_l2) {
    assert_true(xd_policy_credits(512, 1 << 20) && !xd_policy_credits(513, 1 << 20));
    assert_true(xd_policy_credits(64, -1) && !xd_policy_credits(65, 0)); /* its size is unknown */
}

/* A program whose shapes all come to an end just when they have been built. */
TEST(the_worst_program_loses_under_five_percent) {
    double spent = XD_OPEN_COST, computed = 0;
    int built = 0;
    for (int shape = 0; shape < 10000; shape++) {
        computed += 5e7;
        if (!builds(1e7, 0,
                    (xd_budget_t){false, 0,
                                  xd_policy_balance(computed, XD_OPEN_COST - (int64_t)spent)}))
            continue;
        spent += 1e7;
        built++;
        assert_true(spent < 0.05 * computed);
    }
    /* 2% of 500 s pay for loading the compiler and for 998 builds. */
    assert_in_range(built, 997, 998);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warm_up_and_admission),
        cmocka_unit_test(a_build_needs_its_saving_and_a_balance),
        cmocka_unit_test(a_spare_core_needs_less_saving_and_no_balance),
        cmocka_unit_test(earlier_runs_count_and_get_an_advance),
        cmocka_unit_test(a_gpu_gets_no_discount_and_needs_no_balance),
        cmocka_unit_test(waiting_builds_resume_in_bursts_of_up_to_four),
        cmocka_unit_test(kernels_pay_for_later_ones_while_they_fit_l2),
        cmocka_unit_test(the_worst_program_loses_under_five_percent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
