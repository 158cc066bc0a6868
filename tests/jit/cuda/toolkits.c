/* An NVRTC that is older than the device, and a cuBLAS that emulates f64. */
#include "tests/jit/cuda/own.h"

static void multiply(void) {
    problem_t p = problem_create(shape_of(XD_DATATYPE_F64, "TN", 35, 33, 17, 1, 0.7, 2), AT_END);
    assert_string_equal(checked_call(&p, dispatch(p.shape, NULL)), subject().tier);
    problem_free(&p);
}

static void multiply_from_ptx(void) {
    setenv("XD_EMULATE_NVRTC_ARCH", "89", 1);
    multiply();
    assert_int_equal(stand_in_calls("nvrtcGetCUBIN"), 0);
    assert_true(stand_in_calls("nvrtcGetPTX") > 0 && stand_in_counters().tensor_fmas > 0);
}

TEST(the_driver_compiles_for_a_device_that_nvrtc_does_not_know) {
    in_fixture(multiply_from_ptx, "XD_REQUIRE_TIER=cuda-f64", "XD_CACHE=0");
}

static void multiply_from_an_older_cubin(void) {
    setenv("XD_EMULATE_ARCH", "89", 1);
    setenv("XD_EMULATE_NVRTC_ARCH", "87", 1);
    multiply();
    assert_true(stand_in_calls("nvrtcGetCUBIN") > 0);
}

TEST(a_tegra_is_no_target_for_another_device) {
    in_fixture(multiply_from_an_older_cubin, "XD_REQUIRE_TIER=cuda-f64", "XD_CACHE=0");
}

static void be_refused(void) {
    const xd_gemm_desc_t desc = desc_of(plain_shape(9, 8, 7), XD_PLACEMENT_CUDA);
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "the probe got");
}

TEST(emulated_f64_does_not_pass_for_native) {
    in_fixture(multiply, "XD_REQUIRE_TIER=cublas", "CUBLAS_EMULATE_DOUBLE_PRECISION=1");
    in_fixture(be_refused, "XD_REQUIRE_TIER=cublas", "XD_EMULATE_FIXED_POINT=1");
}

static void race_halves(void) {
    for (int size = 48; size <= 128; size += 80) {
        xd_gemm_desc_t desc = desc_of(plain_shape(size, size, size), XD_PLACEMENT_CUDA);
        desc.shape.datatype = XD_DATATYPE_BF16;
        desc.output = XD_OUTPUT_BF16;
        assert_string_equal(xd_gemm_tier(dispatch_desc(desc, NULL)),
                            size < 128 ? "cuda-wmma" : "cublas");
    }
}

TEST(large_halves_go_to_cublas_if_it_is_faster) {
    fixture.favourite = "cublas";
    in_fixture(race_halves, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_driver_compiles_for_a_device_that_nvrtc_does_not_know),
        cmocka_unit_test(a_tegra_is_no_target_for_another_device),
        cmocka_unit_test(emulated_f64_does_not_pass_for_native),
        cmocka_unit_test(large_halves_go_to_cublas_if_it_is_faster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
