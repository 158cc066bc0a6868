/* The same product on the CPU, on CUDA and on Vulkan, in one process. */
#include "tests/support/gemm/mirror.h"

#include <math.h>

TEST(cpu_cuda_and_vulkan_agree) {
    for (int i = 0; i < by_effort(2, 2, 12); i++) {
        problem_t p = problem_create(shape_of(i % 2 ? XD_DATATYPE_F32 : XD_DATATYPE_F64,
                                              i / 2 % 2 ? "NT" : "TN", 67, 45 + i, 300, 1, 0.7, -1),
                                     AT_END);
        xd_gemm_desc_t desc = {sizeof desc, p.shape, .accuracy = XD_ACCURACY_REPRODUCIBLE};
        problem_call(&p, dispatch_desc(desc, NULL));
        matrix_t cpu = matrix_clone(&p.c);
        desc.placement = XD_PLACEMENT_CUDA;
        problem_call_on(&p, dispatch_desc(desc, NULL), desc.placement, 0);
        assert_string_equal(xd_last_tier(), i % 2 ? "cuda-f32" : "cuda-f64");
        expect_same_bits(&p.c, &cpu);
        desc.placement = XD_PLACEMENT_VULKAN;
        assert_null(xd_gemm_dispatch_desc(&desc, NULL));
        expect_text(xd_last_error(), "the placement on a vulkan device cannot be honoured");
        desc.accuracy = XD_ACCURACY_DEFAULT;
        problem_call_on(&p, dispatch_desc(desc, NULL), desc.placement, 0);
        assert_string_equal(xd_last_tier(), i % 2 ? "vulkan-f32" : "vulkan-f64");
        for (int at = 0; at < p.shape.m * p.shape.n; at++)
            assert_true(fabs(matrix_get(&p.c, at % 67, at / 67) -
                             matrix_get(&cpu, at % 67, at / 67)) < (i % 2 ? 1e-4 : 1e-13));
        matrix_free(&cpu);
        problem_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpu_cuda_and_vulkan_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
