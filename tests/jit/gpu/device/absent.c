/* With no driver, or only the CUDA toolkit's stub, heavy shapes run on the CPU in silence. */
#include "tests/support/gemm/problem.h"

static void multiply(void) {
    xd_gemm_desc_t desc = desc_of(plain_shape(100, 90, 80), XD_PLACEMENT_HOST);
    const xd_gemm_config_t *config = dispatch_desc(desc, NULL);
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    assert_string_equal(xd_gemm_tier(config), XD_LLVM ? "llvm" : "generic");
    expect_config_right(config);
    assert_string_equal(xd_last_error(), "");

    const xd_caps_t *caps = xd_caps();
    assert_true(!caps->cuda.usable && !caps->vulkan.usable && !caps->cuda_f64.usable &&
                !xd_df64_usable() && !xd_coopmat_usable());
    const char *expected = getenv("XD_TEST_REASON");
    expect_text(caps->cuda.reason, expected ? expected : "CUDA");
    desc.placement = XD_PLACEMENT_DEVICE;
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    assert_null(xd_device_alloc(XD_PLACEMENT_DEVICE, 8));
    expect_text(xd_last_error(), "Vulkan");
    expect_error(xd_device_zero(&desc, 8), XD_ERROR_PLACEMENT, "no device's address");
}

TEST(everything_runs_on_the_cpu) {
    assert_string_equal(in_child(multiply, "VK_ICD_FILENAMES=/nonexistent",
                                 "CUDA_VISIBLE_DEVICES=", "XD_GPU_SOFTWARE=1", NULL),
                        "");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(everything_runs_on_the_cpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
