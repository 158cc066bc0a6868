/* How the types other than f32 and f64 are dispatched, and what is refused. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/typed.h"

#include <math.h>

static void expect_refusal(xd_gemm_desc_t desc, const char *part) {
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), part);
}

static xd_gemm_desc_t small(xd_data_t type) {
    return typed_desc(type, "NN", 3, 2, 4, 0);
}

TEST(unsupported_combinations_are_named) {
    static const float scale = 1;
    static const struct {
        xd_data_t type;
        xd_gemm_desc_t options;
        const char *part;
    } rows[] = {
        {XD_DATATYPE_U8, {.size = 0}, "datatype is 7 (u8)"},
        {XD_DATATYPE_I32, {.size = 0}, "datatype is 8 (i32)"},
        {XD_DATATYPE_F32, {.output = XD_OUTPUT_F16}, "needs operands of f16, but datatype is f32"},
        {XD_DATATYPE_F16, {.output = XD_OUTPUT_BF16}, "needs operands of bf16"},
        {XD_DATATYPE_BF16, {.output = XD_OUTPUT_U8}, "needs operands of i8"},
        {XD_DATATYPE_I8, {.output = XD_OUTPUT_F16}, "datatype is i8"},
        {XD_DATATYPE_I8, {.output = XD_OUTPUT_I8}, "requantisation.scale is NULL"},
        {XD_DATATYPE_I8, {.requantisation.scale = &scale}, "requantisation is set"},
        {XD_DATATYPE_I8,
         {.requantisation = {&scale, XD_BIAS_NONE, 128}, .output = XD_OUTPUT_I8},
         "zero_point is 128, but must be from -128 to 127"},
        {XD_DATATYPE_I8,
         {.requantisation = {&scale, XD_BIAS_NONE, -1}, .output = XD_OUTPUT_U8},
         "from 0 to 255"},
        {XD_DATATYPE_I8,
         {.shape.beta = 1, .requantisation.scale = &scale, .output = XD_OUTPUT_U8},
         "beta is 1, but must be 0"},
        {XD_DATATYPE_I8, {.shape.beta = 0.5}, "values of an i32"},
        {XD_DATATYPE_I8, {.shape.beta = 0x1p31}, "values of an i32"},
        {XD_DATATYPE_I8, {.shape.beta = NAN}, "values of an i32"},
        {XD_DATATYPE_I8, {.epilogue.activation = XD_ACTIVATION_LEAKY_RELU}, "integers take none"},
        {XD_DATATYPE_I8,
         {.epilogue = {.activation = XD_ACTIVATION_CLAMP, .high = 0.5}},
         "high is 0.5"},
        {XD_DATATYPE_C32, {.epilogue.activation = XD_ACTIVATION_RELU}, "complex numbers take none"},
        {XD_DATATYPE_F64, {.alpha_imaginary = 2}, "alpha_imaginary is 2"},
        {XD_DATATYPE_F16, {.reserved = 1}, "does not know"},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        xd_gemm_desc_t desc = rows[i].options;
        desc.size = sizeof desc;
        desc.shape = small(rows[i].type).shape;
        desc.shape.beta = rows[i].options.shape.beta;
        expect_refusal(desc, rows[i].part);
    }
}

TEST(sizes_that_would_overflow_are_refused) {
    assert_non_null(dispatch_desc(typed_desc(XD_DATATYPE_I8, "NN", 1, 1, 131071, 0), NULL));
    expect_refusal(typed_desc(XD_DATATYPE_I8, "NN", 1, 1, 131072, 0),
                   "k is 131072, but must be at most 131071");
    expect_refusal(typed_desc(XD_DATATYPE_C32, "NN", 1 << 30, 1, 1, 0), "below 2^30");
}

TEST(syrks_take_no_narrow_type_and_no_conjugate) {
    assert_null(xd_syrk_dispatch(XD_DATATYPE_BF16, 3, 3, 3, 3, NULL));
    expect_text(xd_last_error(), "(bf16), but SYRK");
    const xd_gemm_desc_t desc = typed_desc(XD_DATATYPE_C64, "CN", 3, 3, 3, 0);
    assert_null(xd_syr2k_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "conjugates nothing");
    double a = 2, c = 5;
    const double imaginary[] = {1, 1}, real[] = {3, 0};
    const xd_gemm_config_t *config = xd_syrk_dispatch(XD_DATATYPE_F64, 1, 1, 1, 1, NULL);
    expect_error(xd_syrk_complex(config, 'L', imaginary, real, &a, &c), XD_ERROR_ARGUMENT,
                 "is real");
    expect_error(xd_syrk_complex(config, 'L', real, NULL, &a, &c), XD_ERROR_ARGUMENT,
                 "beta is NULL");
    OK(xd_syrk_complex(config, 'L', real, real, &a, &c));
    assert_true(c == 27);
}

static xd_gemm_config_t *with_scalars(xd_data_t type, char transa, const void *alpha) {
    return xd_gemm_dispatch(type, transa, 'N', 1, 1, 1, 1, 1, 1, alpha, NULL, NULL);
}

/* This must also hold once a shape whose scalars have the same real parts has been promoted. */
TEST(scalars_have_the_type_of_the_sums) {
    float z[2];
    for (int i = 0; i < 6; i++) {
        const float alpha[] = {i % 3 == 2 ? 0 : 1, i % 3 ? 2 : 0}, a[] = {3, 4}, b[] = {1, 0};
        xd_gemm_config_t *config = with_scalars(XD_DATATYPE_C32, 'c', alpha), copy;
        OK(xd_gemm_promote(config));
        assert_ptr_equal(config, with_scalars(XD_DATATYPE_C32, 'C', alpha));
        assert_true(config != with_scalars(XD_DATATYPE_C32, 'T', alpha));
        assert_true(xd_gemm_dispatch_cpy(&copy, XD_DATATYPE_C32, 'C', 'N', 1, 1, 1, 1, 1, 1, alpha,
                                         NULL, NULL));
        OK(xd_gemm_call(i < 3 ? config : &copy, a, b, z));
        assert_true(z[0] == 3 * alpha[0] + 4 * alpha[1] && z[1] == 3 * alpha[1] - 4 * alpha[0]);
    }
    int32_t sum;
    OK(xd_gemm_call(with_scalars(XD_DATATYPE_I8, 'N', &(int32_t){-3}), &(int8_t){-128},
                    &(int8_t){2}, &sum));
    assert_int_equal(sum, 768);
    OK(xd_gemm_call(with_scalars(XD_DATATYPE_BF16, 'N', &(float){0.5F}), &(uint16_t){0x4040},
                    &(uint16_t){0x4000}, z));
    assert_true(z[0] == 3);
}

TEST(each_scale_has_its_config_and_is_read_at_the_call) {
    float scales[] = {1, 0.5F, 2};
    xd_gemm_desc_t desc = typed_desc(XD_DATATYPE_I8, "NN", 1, 1, 1, 0);
    desc.output = XD_OUTPUT_U8;
    const xd_gemm_config_t *configs[COUNT(scales)];
    for (int i = 0; i < 2 * COUNT(scales); i++) {
        desc.requantisation = (xd_requantisation_t){&scales[i % 3], .zero_point = 7};
        if (i < COUNT(scales))
            configs[i] = dispatch_desc(desc, NULL);
        assert_ptr_equal(configs[i % 3], dispatch_desc(desc, NULL));
        uint8_t c;
        scales[i % 3] *= 2;
        OK(xd_gemm_call(configs[i % 3], &(int8_t){2}, &(int8_t){3}, &c));
        assert_int_equal(c, 7 + (int)(6 * scales[i % 3]));
    }
}

/* This must also hold once the descriptor's shape has been promoted. */
TEST(a_one_shot_call_takes_any_descriptor) {
    for (int i = 0; i < 7 * 12; i++) {
        xd_gemm_desc_t desc = typed_desc((xd_data_t)(i % 7), "CN", 4, 3, 5, 0);
        desc.shape.alpha = 3;
        desc.alpha_imaginary = i % 7 == XD_DATATYPE_C32 ? i : 0;
        desc.accuracy = i % 7 == XD_DATATYPE_BF16 ? XD_ACCURACY_REPRODUCIBLE : XD_ACCURACY_FULL;
        typed_t t = typed_create(desc, AT_END);
        OK(xd_gemm(&desc, t.a.data, t.b.data, t.c.data));
        expect_typed_right(&t, i % 7 > XD_DATATYPE_F32);
        xd_registry_wait(NULL);
        assert_true(i < 7 * 11 || strcmp(xd_last_tier(), XD_LLVM ? "llvm" : "generic") == 0);
        desc.shape.alpha = 0.5;
        if (i % 7 == XD_DATATYPE_I8)
            expect_error(xd_gemm(&desc, t.a.data, t.b.data, t.c.data), XD_ERROR_ARGUMENT,
                         "of an i32");
        typed_free(&t);
    }
    expect_error(xd_gemm(NULL, NULL, NULL, NULL), XD_ERROR_ARGUMENT, "desc is NULL");
}

TEST(reproducible_accuracy_takes_no_instruction_that_rounds) {
    xd_gemm_desc_t desc = small(XD_DATATYPE_BF16);
    desc.accuracy = XD_ACCURACY_REPRODUCIBLE;
    assert_string_equal(xd_gemm_dot(dispatch_desc(desc, NULL)), "");
    desc.output = XD_OUTPUT_BF16;
    assert_string_equal(xd_gemm_dot(dispatch_desc(desc, NULL)), "");
}

TEST(every_type_is_warmed_up_and_promoted) {
    NEED_LLVM();
    for (xd_data_t type = XD_DATATYPE_C64; type <= XD_DATATYPE_I8; type++) {
        typed_t t = typed_create(typed_desc(type, "NT", 7, 5, 9, 1), AT_END);
        const xd_gemm_config_t *config = dispatch_desc(t.desc, NULL);
        typed_call(&t, config);
        assert_string_equal(xd_gemm_tier(config), "generic");
        matrix_t cold = matrix_clone(&t.c);
        for (int i = 0; i < 10; i++)
            typed_call(&t, config);
        xd_registry_wait(NULL);
        assert_string_equal(xd_gemm_tier(config), "llvm");
        typed_call(&t, config);
        expect_same_bits(&t.c, &cold);
        matrix_free(&cold);
        typed_free(&t);
    }
}

static void dispatch_two_types(void) {
    dispatch_desc(typed_desc(XD_DATATYPE_C64, "CN", 3, 2, 4, 0), NULL);
    dispatch_desc(small(XD_DATATYPE_I8), NULL);
}

TEST(the_trace_names_the_type) {
    NEED_TRACE();
    const char *trace = in_child(dispatch_two_types, "XD_GEMM_PRINT=1", NULL);
    expect_text(trace, "type=c64 trans=CN mnk=3x2x4");
    expect_text(trace, "type=i8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_trace_names_the_type), /* before xd has read its settings */
        cmocka_unit_test(unsupported_combinations_are_named),
        cmocka_unit_test(sizes_that_would_overflow_are_refused),
        cmocka_unit_test(syrks_take_no_narrow_type_and_no_conjugate),
        cmocka_unit_test(scalars_have_the_type_of_the_sums),
        cmocka_unit_test(each_scale_has_its_config_and_is_read_at_the_call),
        cmocka_unit_test(a_one_shot_call_takes_any_descriptor),
        cmocka_unit_test(reproducible_accuracy_takes_no_instruction_that_rounds),
        cmocka_unit_test(every_type_is_warmed_up_and_promoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
