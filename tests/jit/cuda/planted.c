/* The probes reject a fault in each header that the kernels for GEMM and for stacks share. */
#include "tests/jit/gpu/fixture/fixture.h"

static xd_gemm_desc_t desc;

/* Returns room for every operand, and puts any bias there too. A refused call reads none of it. */
static char *device_memory(void) {
    char *memory = xd_device_alloc(XD_PLACEMENT_CUDA, 4096);
    assert_non_null(memory);
    if (desc.epilogue.bias_kind != XD_BIAS_NONE)
        desc.epilogue.bias = memory;
    return memory;
}

static void refuse_a_stack(void) {
    char *x = device_memory();
    expect_error(xd_gemm_stack(x, x, x + 2048, &(xd_gemm_item_t){2, 2, 2, .c = 0}, 1, &desc, NULL),
                 XD_ERROR_UNAVAILABLE, "the probe got");
    OK(xd_device_free(x));
}

static void refuse_a_gemm_and_a_stack(void) {
    char *x = device_memory();
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "the probe got");
    OK(xd_device_free(x));
    refuse_a_stack();
}

static void expect_refusal(void (*body)(void), const char *header, xd_data_t type, xd_bias_t bias) {
    desc = desc_of(shape_of(type, "NN", 5, 4, 3, 0, 1, 1), XD_PLACEMENT_CUDA);
    desc.epilogue.bias_kind = bias;
    fixture.bad_shader = header;
    in_fixture(body, "XD_REQUIRE_TIER=cuda-f32", NULL);
}

TEST(a_fault_in_complex_arithmetic) {
    expect_refusal(refuse_a_gemm_and_a_stack, "complex.h", XD_DATATYPE_C32, XD_BIAS_NONE);
}

TEST(a_fault_in_the_epilogue) {
    expect_refusal(refuse_a_gemm_and_a_stack, "epilogue.h", XD_DATATYPE_F32, XD_BIAS_BY_ROW);
}

TEST(a_fault_in_lists) {
    expect_refusal(refuse_a_stack, "stack.h", XD_DATATYPE_F32, XD_BIAS_NONE);
}

TEST(a_fault_in_lists_of_pointers) {
    expect_refusal(refuse_a_stack, "prelude.cuh", XD_DATATYPE_F32, XD_BIAS_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_in_complex_arithmetic),
        cmocka_unit_test(a_fault_in_the_epilogue),
        cmocka_unit_test(a_fault_in_lists),
        cmocka_unit_test(a_fault_in_lists_of_pointers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
