/* Promotion changes no bit in any rounding or flushing mode. The operands and scalars are drawn so
 * that inputs, sums and results are often subnormal, or zeros of either sign. */
#include "tests/support/modes.h"
#include "tests/support/gemm/typed.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

static double least_normal(xd_data_t type) {
    return type == XD_DATATYPE_F64 ? DBL_MIN : type == XD_DATATYPE_F16 ? 0x1p-14 : FLT_MIN;
}

static void scale_matrix(matrix_t *x, double factor) {
    for (int j = 0; j < x->cols; j++)
        for (int i = 0; i < x->rows; i++)
            matrix_set(x, i, j, matrix_get(x, i, j) * (random_between(0, 7) ? factor : 0));
}

static double draw_scalar(xd_data_t lane) {
    const double values[] = {1, 1, 1, 0, -1, 0.5, least_normal(lane) / 4};
    return values[random_between(0, COUNT(values) - 1)];
}

static typed_t draw_problem(xd_data_t type) {
    static const double zeros[128];
    const int thin = random_between(0, 7);
    xd_gemm_desc_t desc =
        vary_desc(type, thin == 0 ? 1 : random_between(1, 20), thin == 1 ? 1 : random_between(1, 7),
                  thin == 2 ? random_between(0, 1) * 300 : random_between(1, 20));
    desc.shape.alpha = draw_scalar(lane_of(type));
    desc.shape.beta = draw_scalar(lane_of(type));
    if (parts_of(type) == 2) {
        desc.alpha_imaginary = random_between(0, 1) ? draw_scalar(lane_of(type)) : 0;
        desc.beta_imaginary = random_between(0, 2) ? 0 : draw_scalar(lane_of(type));
    } else if (random_between(0, 1)) {
        desc.epilogue = (xd_epilogue_t){.activation = (xd_activation_t)random_between(0, 3)};
        desc.epilogue.slope = desc.epilogue.activation == XD_ACTIVATION_LEAKY_RELU ? 0.5 : 0;
        desc.epilogue.high = desc.epilogue.activation == XD_ACTIVATION_CLAMP;
        desc.epilogue.low = -desc.epilogue.high;
        desc.epilogue.bias_kind = random_between(0, 2) ? XD_BIAS_NONE : XD_BIAS_BY_ROW;
        desc.epilogue.bias = desc.epilogue.bias_kind ? zeros : NULL;
    }
    desc.output = random_between(0, 2) ? XD_OUTPUT_SUMS : narrow_output(type);
    typed_t t = typed_create(desc, AT_END);
    scale_matrix(&t.a, least_normal(t.a.type) * (random_between(0, 1) ? 4 : 0.5));
    scale_matrix(&t.b, 1);
    scale_matrix(&t.before, least_normal(t.c.type) * 2);
    return t;
}

static void call_in_mode(typed_t *t, const xd_gemm_config_t *config, int flushing, int rounding) {
    matrix_copy(&t->c, &t->before);
    set_flushing(flushing);
    fesetround(rounding);
    const xd_status_t status = xd_gemm_call(config, t->a.data, t->b.data, t->c.data);
    fesetround(FE_TONEAREST);
    set_flushing(0);
    assert_int_equal(status, XD_OK);
}

static void compare_tiers(typed_t t) {
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    enum { MODES = FLUSH_MODES * COUNT(roundings) };
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config = dispatch_desc(t.desc, registry);
    matrix_t generic[MODES];
    for (int mode = 0; mode < MODES; mode++) {
        call_in_mode(&t, config, mode % FLUSH_MODES, roundings[mode / FLUSH_MODES]);
        generic[mode] = matrix_clone(&t.c);
    }
    assert_string_equal(xd_gemm_tier(config), "generic");
    xd_gemm_promote(config);
    const xd_gemm_shape_t *s = &t.desc.shape;
    if (s->k > 0 && s->alpha != 0)
        assert_string_equal(xd_gemm_tier(config), "llvm");
    for (int mode = 0; mode < MODES; mode++) {
        call_in_mode(&t, config, mode % FLUSH_MODES, roundings[mode / FLUSH_MODES]);
        expect_same_bits(&t.c, &generic[mode]);
        matrix_free(&generic[mode]);
    }
    xd_gemm_release_registry(registry);
    typed_free(&t);
}

TEST(a_complex_alpha_with_a_subnormal_c) {
    NEED_LLVM();
    xd_gemm_desc_t desc = typed_desc(XD_DATATYPE_C32, "NN", 16, 6, 2, 0);
    desc.alpha_imaginary = -1;
    desc.shape.beta = 1;
    typed_t t = typed_create(desc, AT_END);
    scale_matrix(&t.a, 4 * FLT_MIN);
    scale_matrix(&t.before, FLT_MIN);
    compare_tiers(t);
}

TEST(random_problems_of_every_type) {
    NEED_LLVM();
    for (int i = 0; i < by_effort(60, 400, 3000); i++)
        compare_tiers(draw_problem((xd_data_t)(i % XD_DATATYPE_I8)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_complex_alpha_with_a_subnormal_c),
                                       cmocka_unit_test(random_problems_of_every_type)};
    setenv("XD_GEMM_JIT_WARMUP", "254", 1);
    if (!xd_isa()) {
        printf("SKIP modes: %s\n", xd_last_error());
        return 77;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
