/* Complex and 16-bit types, and epilogues, on the pinned GPU tier. Each result is held to the
 * documented order of summation, followed by a separate epilogue: bit for bit under reproducible
 * accuracy, and otherwise within rounding. */
#include "tests/support/cuda/stand_in.h"
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/pinned.h"
#include "tests/support/gemm/typed.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>

typedef struct {
    typed_t t;
    matrix_t bias;
    bool resident;
    mirror_t device_bias;
    const xd_gemm_config_t *config;
} fused_t;

static bool tier_is(const char *part) {
    return strstr(pinned_tier(), part) != NULL;
}

static bool has_matrix_units(void) {
    return tier_is("wmma") || tier_is("coopmat");
}

static xd_data_t complex_type(void) {
    return subject().type == XD_DATATYPE_F64 ? XD_DATATYPE_C64 : XD_DATATYPE_C32;
}

static fused_t fused_create(xd_gemm_desc_t desc, xd_bias_t bias, xd_activation_t activation,
                            bool resident) {
    const xd_data_t type = desc.shape.datatype;
    const int length = parts_of(type) * (bias == XD_BIAS_BY_ROW ? desc.shape.m : desc.shape.n);
    fused_t f = {.bias = matrix_create(lane_of(type), length, 1, length, AT_END),
                 .resident = resident};
    if (resident) {
        desc.placement = subject().device;
        f.device_bias = mirror(&f.bias, desc.placement, parts_of(type));
    }
    const void *values = resident ? f.device_bias.data : f.bias.data;
    desc.epilogue =
        (xd_epilogue_t){bias, activation, bias ? values : NULL, 0.25, -0.5, 0.75, .map = NULL};
    f.t = typed_create(desc, AT_END);
    if (desc.shape.beta == 0 && desc.beta_imaginary == 0)
        matrix_fill(&f.t.before, NAN);
    f.config = dispatch_desc(desc, NULL);
    return f;
}

static void fused_free(fused_t *f) {
    OK(xd_device_free(f->device_bias.buffer));
    matrix_free(&f->bias);
    typed_free(&f->t);
}

/* The two parts of a complex element count as two rows. */
static double finished(const fused_t *f, double x, int row, int col) {
    const xd_epilogue_t *e = &f->t.desc.epilogue;
    const int parts = parts_of(f->t.desc.shape.datatype);
    if (e->bias_kind)
        x = rounded(f->bias.type,
                    x + matrix_get(&f->bias,
                                   e->bias_kind == XD_BIAS_BY_ROW ? row : col * parts + row % parts,
                                   0));
    if (e->activation == XD_ACTIVATION_CLAMP)
        return fmin(fmax(x, e->low), e->high);
    if (e->activation == XD_ACTIVATION_NONE || isgreater(x, 0))
        return x;
    return e->activation == XD_ACTIVATION_RELU ? 0 : e->slope * x;
}

/* Applies one item to `before`. */
static void advance(fused_t *f) {
    const xd_gemm_shape_t *s = &f->t.desc.shape;
    const int parts = parts_of(s->datatype);
    for (int j = 0; j < s->n; j++)
        for (int i = 0; i < s->m; i++) {
            double z[2];
            typed_in_order(&f->t, i, j, z);
            for (int part = 0; part < parts; part++)
                matrix_set(&f->t.before, parts * i + part, j,
                           finished(f, z[part], parts * i + part, j));
        }
}

static void expect_advanced(const fused_t *f) {
    const xd_gemm_shape_t *s = &f->t.desc.shape;
    const matrix_t *c = &f->t.c;
    const double unit = f->bias.type == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON;
    const double narrowing = c->type == XD_DATATYPE_F16    ? 0x1p-10
                             : c->type == XD_DATATYPE_BF16 ? 0x1p-7
                                                           : 0;
    for (int j = 0; j < c->cols; j++)
        for (int i = 0; i < c->rows; i++) {
            const double got = matrix_get(c, i, j), expected = matrix_get(&f->t.before, i, j);
            const double allowed = 16 * unit * (s->k + 2) + narrowing * (fabs(expected) + 0x1p-14);
            if (!same_bits(got, expected) &&
                (subject().exact || !(fabs(got - expected) <= allowed)))
                fail_msg("type %d %c%c %dx%dx%d: number (%d, %d) of C is %a, not %a",
                         (int)s->datatype, s->transa, s->transb, s->m, s->n, s->k, i, j, got,
                         expected);
        }
    assert_true(surroundings_intact(c));
}

/* Runs a list of `items` equal items, which all update one C, and checks the result. */
static void run(fused_t *f, int items) {
    typed_t *t = &f->t;
    const int skew = parts_of(t->desc.shape.datatype), index[] = {0, 0, 0};
    matrix_copy(&t->c, &t->before);
    mirror_t a = {NULL, t->a.data}, b = {NULL, t->b.data}, c = {NULL, t->c.data};
    if (f->resident) {
        a = mirror(&t->a, t->desc.placement, skew);
        b = mirror(&t->b, t->desc.placement, skew);
        c = mirror(&t->c, t->desc.placement, skew);
    }
    OK(xd_gemm_index(a.data, index, b.data, index, c.data, index, sizeof *index, 0, items,
                     f->config));
    assert_string_equal(xd_last_tier(), pinned_tier());
    if (f->resident)
        unmirror(c, &t->c);
    OK(xd_device_free(a.buffer));
    OK(xd_device_free(b.buffer));
    for (int i = 0; i < items; i++)
        advance(f);
    expect_advanced(f);
}

/* cuBLAS takes no epilogue. */
static void check(xd_gemm_desc_t desc, xd_bias_t bias, xd_activation_t activation, bool resident) {
    fused_t f = tier_is("cublas") ? fused_create(desc, XD_BIAS_NONE, XD_ACTIVATION_NONE, resident)
                                  : fused_create(desc, bias, activation, resident);
    run(&f, desc.output ? 1 : 2);
    fused_free(&f);
}

static xd_gemm_desc_t scaled(xd_gemm_desc_t desc, double alpha, double beta, double alpha_imaginary,
                             double beta_imaginary) {
    desc.shape.alpha = alpha;
    desc.shape.beta = beta;
    desc.alpha_imaginary = alpha_imaginary;
    desc.beta_imaginary = beta_imaginary;
    return desc;
}

/* It has two blocks of k, the second of which ends within a panel. Both scalars are purely
 * imaginary, so that one which is taken for zero shows. */
TEST(a_complex_product_with_conjugates_and_a_bias) {
    check(scaled(typed_desc(complex_type(), "CC", 37, 11, 131, 1), 0, 0, 0.75, -0.5),
          XD_BIAS_BY_COLUMN, XD_ACTIVATION_NONE, false);
}

/* Each sum underflows to -0, which a step of padding would turn into +0. */
static void check_the_sign_of_zero(fused_t *f) {
    const double tiny = f->bias.type == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN;
    for (int p = 0; p < f->t.a.cols; p++)
        for (int i = 0; i < f->t.a.rows; i++)
            matrix_set(&f->t.a, i, p, i % 2 ? tiny : -tiny);
    matrix_fill(&f->t.b, tiny);
    run(f, 1);
    assert_true(signbit(matrix_get(&f->t.c, 0, 0)));
}

TEST(a_small_complex_product_on_the_device) {
    fused_t f = fused_create(typed_desc(complex_type(), "NT", 5, 3, 35, 2), XD_BIAS_NONE,
                             XD_ACTIVATION_NONE, true);
    run(&f, 1);
    if (subject().exact)
        check_the_sign_of_zero(&f);
    char *x = xd_device_alloc(subject().device, 1 << 14);
    expect_error(xd_gemm_call(f.config, x + size_of(f.bias.type), x, x + (1 << 13)),
                 XD_ERROR_ARGUMENT, "not aligned");
    OK(xd_device_free(x));
    fused_free(&f);
}

/* If cuda-f64's tensor-core kernel fails its probe, the tier's other kernel takes over. Only the
 * stand-in can tell them apart: this expects that it has counted more since the last call. */
static void expect_tensor_cores_if_forced(void) {
    const char *forced = getenv("XD_CUDA_MMA");
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(&stand_in_counters) counters =
        driver ? __extension__(__typeof__(counters)) dlsym(driver, "stand_in_counters") : NULL;
    static int64_t before;
    if (!counters || !forced || strcmp(forced, "1") != 0)
        return;
    assert_true(counters().tensor_fmas > before);
    before = counters().tensor_fmas;
}

TEST(an_epilogue_follows_each_item) {
    fused_t f =
        fused_create(scaled(typed_desc(subject().type, "TN", 67, 35, 261, 1), 0.125, 0.5, 0, 0),
                     XD_BIAS_BY_ROW, XD_ACTIVATION_CLAMP, true);
    run(&f, 3);
    expect_tensor_cores_if_forced();
    matrix_fill(&f.bias, -0.125);
    OK(xd_device_write(f.device_bias.data, f.bias.data, extent_of(&f.bias)));
    run(&f, 1);
    expect_tensor_cores_if_forced();

    xd_gemm_desc_t desc = f.t.desc;
    char *x = xd_device_alloc(desc.placement, 1 << 19);
    desc.epilogue.bias = f.bias.data;
    expect_error(xd_gemm_call(dispatch_desc(desc, NULL), x, x, x + (1 << 18)), XD_ERROR_PLACEMENT,
                 "epilogue.bias is 0x");
    desc.epilogue.bias = f.device_bias.data + size_of(f.bias.type);
    expect_error(xd_gemm_call(dispatch_desc(desc, NULL), x, x, x + (1 << 18)), XD_ERROR_ARGUMENT,
                 "past the end");
    OK(xd_device_free(x));
    fused_free(&f);
}

TEST(halves) {
    for (int i = 0; i < (tier_is("cublas") ? 4 : by_effort(1, 1, 4)); i++) {
        xd_gemm_desc_t desc = scaled(typed_desc(i % 2 ? XD_DATATYPE_BF16 : XD_DATATYPE_F16,
                                                i % 3 ? "NT" : "TN", 35, 19, 45, 1),
                                     0.75, -1, 0, 0);
        desc.output = i < 2 ? narrow_output(desc.shape.datatype) : XD_OUTPUT_SUMS;
        check(desc, XD_BIAS_BY_COLUMN, XD_ACTIVATION_LEAKY_RELU, i % 2);
    }
}

/* A split f16 product takes 1024 steps of k in a launch, and a software device 8192. Any launch
 * takes 2^20 rows. */
TEST(a_product_of_several_launches) {
    const int k = has_matrix_units() ? 1030 : 8200;
    check(typed_desc(subject().type, "NN", 3, 2, k, 0), XD_BIAS_BY_COLUMN, XD_ACTIVATION_RELU,
          false);
    if (has_matrix_units() || !by_effort(0, 0, 1))
        return;
    check(scaled(typed_desc(complex_type(), "NN", 3, 2, k, 0), 0.25, 0.5, 0.125, 0.5),
          XD_BIAS_BY_ROW, XD_ACTIVATION_NONE, false);
    check(typed_desc(subject().type, "NN", (1 << 20) + 5, 1, 1, 0), XD_BIAS_BY_ROW,
          XD_ACTIVATION_NONE, true);
}

/* With k = 0 and beta = 1, the epilogue meets C as it is. */
TEST(special_values) {
    static const double values[] = {NAN, -0.0, 0, INFINITY, -INFINITY, -0.5, 0.75, -1e-40};
    for (int activation = XD_ACTIVATION_RELU; activation <= XD_ACTIVATION_CLAMP; activation++) {
        fused_t f = fused_create(
            scaled(typed_desc(subject().type, "NN", COUNT(values), 1, 0, 0), 1, 1, 0, 0),
            XD_BIAS_NONE, (xd_activation_t)activation, false);
        for (int i = 0; i < COUNT(values); i++)
            matrix_set(&f.t.before, i, 0, values[i]);
        run(&f, 1);
        fused_free(&f);
    }
}

/* These fill a small device, and so get its largest tiles. */
TEST(large_tiles) {
    check(typed_desc(subject().type, "NT", 259, 258, 33, 1), XD_BIAS_BY_ROW, XD_ACTIVATION_CLAMP,
          true);
    check(typed_desc(subject().type, "TN", 259, 258, 33, 1), XD_BIAS_BY_COLUMN, XD_ACTIVATION_RELU,
          true);
    if (!has_matrix_units())
        check(typed_desc(complex_type(), "CN", 259, 258, 33, 1), XD_BIAS_BY_ROW, XD_ACTIVATION_NONE,
              true);
}

TEST(random_shapes) {
    const xd_data_t types[] = {subject().type,
                               has_matrix_units() ? XD_DATATYPE_F16 : complex_type()};
    for (int i = 0; i < 16; i++) {
        const int most = i % 4 < 2 ? 32 : 90, m = random_between(1, most),
                  n = random_between(1, most);
        const xd_data_t type = types[i % 2];
        xd_gemm_desc_t desc = vary_desc(type, m, n, i == 1 ? 0 : random_between(1, 3 * most));
        /* The oracle knows only the order of one running sum. */
        if (parts_of(type) == 1)
            desc = scaled(typed_desc(type, i % 4 ? "NT" : "TT", m + 2, n + 2, desc.shape.k, 1),
                          desc.shape.alpha, desc.shape.beta, 0, 0);
        check(desc, (xd_bias_t)(i % 3),
              parts_of(type) == 2 ? XD_ACTIVATION_NONE : (xd_activation_t)(i / 2 % 4),
              random_between(0, 1));
    }
}

int main(void) {
    require_pins();
    const bool full = by_effort(0, 0, 1), on_vulkan = subject().device == XD_PLACEMENT_VULKAN;
    const struct {
        struct CMUnitTest test;
        bool applies;
    } cases[] = {
        {cmocka_unit_test(a_complex_product_with_conjugates_and_a_bias), !has_matrix_units()},
        {cmocka_unit_test(a_small_complex_product_on_the_device), !has_matrix_units()},
        {cmocka_unit_test(an_epilogue_follows_each_item),
         has_matrix_units() ? full : !tier_is("cublas")},
        {cmocka_unit_test(halves), has_matrix_units() || tier_is("cublas")},
        {cmocka_unit_test(a_product_of_several_launches),
         tier_is("vulkan-f32") || (full && (on_vulkan || has_matrix_units()))},
        {cmocka_unit_test(large_tiles), full},
        {cmocka_unit_test(special_values), full && subject().exact},
        {cmocka_unit_test(random_shapes), full || tier_is("cublas")},
    };
    int failed = 0;
    for (int i = 0; i < COUNT(cases); i++) {
        const struct CMUnitTest one[] = {cases[i].test};
        failed += cases[i].applies ? cmocka_run_group_tests(one, NULL, NULL) : 0;
    }
    return failed;
}
