/* A GPU's plans stay within the least limits that Vulkan allows a device. It needs no driver. */
#include "tests/support/gemm/problem.h"

#include "jit/gpu/gemm/plan.h"

static void expect_within(xd_limits_t limits, xd_data_t type, int m, int n, int k) {
    const xd_variant_t variant = {.type = type, .engine = XD_ENGINE_FMA};
    const xd_gemm_shape_t shape = xd_shape(type, 'N', 'N', m, n, k, m, k, m, 1, 1);
    const xd_gpu_plan_t plan = xd_gpu_plan(&shape, &variant, &limits);
    if (plan.threads > limits.threads || plan.shared > limits.shared)
        fail_msg("%s %d x %d x %d takes %d threads of %d, and %d bytes", xd_type(type)->name, m, n,
                 k, plan.threads, limits.threads, plan.shared);
    assert_true(
        m > 32 || n > 32 || k > 32 || n == 1 || m == 1 ||
        (xd_tile_lines(&plan, XD_OPERAND_A) >= m && xd_tile_lines(&plan, XD_OPERAND_B) >= n));
}

TEST(a_block_has_no_more_threads_or_shared_memory_than_the_device) {
    static const int depths[] = {1, 23, 300};
    for (int device = 0; device < 4; device++) {
        const xd_limits_t limits = {.threads = 128 << device % 2,
                                    .shared = 16384,
                                    .units = 1,
                                    .depth = 1 << 14,
                                    .work = INT64_C(1) << 40,
                                    .range = 1 << 27,
                                    .slow_compiler = device / 2};
        for (xd_data_t type = 0; type <= XD_DATATYPE_C32; type++)
            for (int m = 1; m <= 260; m += m < 40 ? 1 : 110)
                for (int n = 1; n <= 260; n += n < 40 ? 1 : 110)
                    for (int i = 0; i < COUNT(depths); i++)
                        expect_within(limits, type, m, n, depths[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_has_no_more_threads_or_shared_memory_than_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
