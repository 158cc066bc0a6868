/* On the pinned tier, a fused epilogue gives the bits of the plain product followed by a separate
 * epilogue. */
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/pinned.h"

#include <fenv.h>
#include <math.h>

enum { COMBINATIONS = 3 * 4 * 2 };

/* A callback whose effect differs between rows and columns, and between one call and two. */
static void shift(void *element, int row, int column, void *type) {
    matrix_t x = {*(const xd_data_t *)type, 1, 1, 1, element, NULL, 0};
    matrix_set(&x, 0, 0, matrix_get(&x, 0, 0) + (row % 3 - 2 * (column % 5)));
}

typedef struct {
    problem_t p;
    matrix_t bias;
    xd_gemm_desc_t desc;
} fused_t;

static fused_t *fused_create(xd_gemm_shape_t shape, int combination) {
    fused_t *f = malloc(sizeof *f);
    const xd_bias_t kind = (xd_bias_t)(combination % 3);
    const int length = kind == XD_BIAS_BY_ROW ? shape.m : shape.n;
    assert_non_null(f);
    f->p = problem_create(shape, AT_END);
    f->bias =
        matrix_create(shape.datatype, length, 1, length, random_between(0, 1) ? AT_END : AT_START);
    f->desc = desc_of(shape, XD_PLACEMENT_HOST);
    f->desc.epilogue = (xd_epilogue_t){kind,
                                       (xd_activation_t)(combination / 3 % 4),
                                       kind ? f->bias.data : NULL,
                                       0.1,
                                       -0.3,
                                       0.7,
                                       combination / 12 % 2 ? shift : NULL,
                                       &f->bias.type};
    return f;
}

static void fused_free(fused_t *f) {
    problem_free(&f->p);
    matrix_free(&f->bias);
    free(f);
}

/* Applies the epilogue to c exactly as <xd/epilogue.h> defines it. */
static void apply(const fused_t *f, matrix_t *c) {
    const xd_epilogue_t *e = &f->desc.epilogue;
    const double low = rounded(c->type, e->low), high = rounded(c->type, e->high);
    for (int j = 0; j < c->cols; j++)
        for (int i = 0; i < c->rows; i++) {
            double x = matrix_get(c, i, j);
            if (e->bias)
                x = rounded(c->type,
                            x + matrix_get(&f->bias, e->bias_kind == XD_BIAS_BY_ROW ? i : j, 0));
            if (e->activation == XD_ACTIVATION_RELU)
                x = isgreater(x, 0) ? x : 0;
            if (e->activation == XD_ACTIVATION_LEAKY_RELU)
                x = isgreater(x, 0) ? x : rounded(c->type, e->slope) * x;
            if (e->activation == XD_ACTIVATION_CLAMP) {
                x = isgreater(x, low) ? x : low;
                x = isless(x, high) ? x : high;
            }
            matrix_set(c, i, j, x);
            if (e->map)
                e->map(matrix_at(c, i, j), i, j, e->context);
        }
}

/* The expected C after `count` products in a row, starting from the remembered C, with the epilogue
 * applied separately. */
static matrix_t unfused(fused_t *f, int count, xd_registry_t *registry) {
    matrix_t c = matrix_clone(&f->p.before);
    for (int i = 0; i < count; i++) {
        assert_int_equal(
            xd_gemm_call(dispatch(f->p.shape, registry), f->p.a.data, f->p.b.data, c.data), XD_OK);
        apply(f, &c);
    }
    return c;
}

static void expect_result(fused_t *f, matrix_t expected) {
    for (int j = 0; j < expected.cols; j++)
        for (int i = 0; i < expected.rows; i++)
            if (!same_bits(matrix_get(&f->p.c, i, j), matrix_get(&expected, i, j)))
                fail_msg("%dx%dx%d, bias %d, activation %d: C(%d, %d) is %a, not %a", expected.rows,
                         expected.cols, f->p.shape.k, f->desc.epilogue.bias_kind,
                         f->desc.epilogue.activation, i, j, matrix_get(&f->p.c, i, j),
                         matrix_get(&expected, i, j));
    assert_true(surroundings_intact(&f->p.c));
    matrix_free(&expected);
    matrix_copy(&f->p.c, &f->p.before);
}

/* Returns the exceptions that the call raised. */
static int check(fused_t *f, xd_registry_t *registry) {
    const xd_gemm_config_t *config = dispatch_desc(f->desc, registry);
    assert_string_equal(xd_gemm_tier(config), pinned_tier());
    feclearexcept(FE_ALL_EXCEPT);
    problem_call(&f->p, config);
    const int raised = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    expect_result(f, unfused(f, 1, registry));
    return raised;
}

static void check_shape(xd_gemm_shape_t shape, int combination, xd_registry_t *registry) {
    fused_t *f = fused_create(shape, combination);
    assert_int_equal(check(f, registry), 0);
    fused_free(f);
}

TEST(every_combination_on_full_and_edge_tiles) {
    for (int i = 1; i <= by_effort(1, 3, 30) * COMBINATIONS; i++)
        check_shape(random_shape(i % 5 ? 40 : 4), i, *state);
}

/* Rows, dot products, streams, blocks with one layer of k and with several, and nothing to
 * multiply. */
TEST(every_kind_of_product) {
    static const int sizes[][3] = {{1, 19, 5},      {1, 9, 40},   {11, 1, 40},   {1, 1, 30},
                                   {1, 3000, 45},   {2100, 1, 9}, {700, 3, 60},  {9, 7, 0},
                                   {1, 7, 0},       {9, 8, 600},  {70, 1, 2100}, {200, 190, 64},
                                   {150, 140, 512}, {90, 80, 8},  {1, 40000, 2}};
    for (int i = 0; i < COUNT(sizes) * by_effort(1, 3, 24); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        check_shape(vary_shape(size[0], size[1], size[2]),
                    1 + i / COUNT(sizes) % 2 + 3 * random_between(0, 7), *state);
    }
    for (int i = 0; i < by_effort(2, 4, 24); i++) /* dot products with fewer rows than a tile */
        check_shape(shape_of(XD_DATATYPE_F32, i & 2 ? "TN" : "NN", 3, 19, 130, 1, 1, 0.5),
                    1 + i % 2 + 3 * random_between(0, 7), *state);
}

/* With k = 0 and beta = 1, the epilogue meets C as it is. */
TEST(special_values) {
    static const double values[] = {NAN, -0.0, 0, INFINITY, -INFINITY, -0.3, 0.7, -1e-40, 3e38};
    for (int i = 0; i < 12 * 2; i += by_effort(5, 1, 1)) {
        fused_t *f = fused_create(
            shape_of(i / 12 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN", 11, 2, 0, 1, 1, 1), i % 12);
        for (int at = 0; at < 22; at++)
            matrix_set(&f->p.before, at % 11, at / 11, values[at % COUNT(values)]);
        matrix_fill(&f->bias, -0.0);
        f->desc.epilogue.slope = 4;
        assert_int_equal(check(f, *state) & FE_OVERFLOW, 0);
        fused_free(f);
    }
}

TEST(batches_stacks_and_packed_operands) {
    for (int i = 0; i < by_effort(2, 6, 48); i++) {
        const int size = i % 2 ? 13 : 160;
        fused_t *f = fused_create(shape_of(i % 4 < 2 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "TN",
                                           size, size - 2, size, 0, 1, 0.5),
                                  4 + 7 * i);
        const xd_gemm_shape_t *s = &f->p.shape;
        void *a = f->p.a.data, *b = f->p.b.data, *c = f->p.c.data;
        xd_gemm_config_t copy;
        assert_true(xd_gemm_dispatch_desc_cpy(&copy, &f->desc, *state));
        assert_int_equal(xd_gemm_strided(a, 0, b, 0, c, 0, 3, &copy), XD_OK);
        expect_result(f, unfused(f, 3, *state));
        const xd_gemm_item_t items[] = {{s->m, s->n, s->k, 0, 0, 0}, {s->m, s->n, s->k, 0, 0, 0}};
        assert_int_equal(xd_gemm_stack(a, b, c, items, 2, &f->desc, *state), XD_OK);
        assert_string_equal(xd_last_tier(), pinned_tier());
        expect_result(f, unfused(f, 2, *state));
        xd_gemm_packed_t *packed = xd_gemm_pack_a(&copy, a);
        assert_int_equal(xd_gemm_call_packed(packed, b, c), XD_OK);
        expect_result(f, unfused(f, 1, *state));
        xd_gemm_release_packed(packed);
        fused_free(f);
    }
}

TEST(only_the_values_in_use_tell_configs_apart) {
    fused_t *f = fused_create(plain_shape(5, 4, 3), 7);
    const xd_gemm_config_t *first = dispatch_desc(f->desc, *state);
    f->desc.epilogue.high = 9;
    assert_ptr_equal(dispatch_desc(f->desc, *state), first);
    f->desc.epilogue.slope = 0.5;
    assert_ptr_not_equal(dispatch_desc(f->desc, *state), first);
    matrix_fill(&f->bias, -2);
    check(f, *state);
    fused_free(f);
}

TEST(bad_epilogues_are_refused) {
    static const double bias[3];
    static const struct {
        xd_epilogue_t epilogue;
        const char *message;
    } cases[] = {
        {{.bias_kind = XD_BIAS_BY_ROW}, "epilogue.bias is NULL"},
        {{.bias = bias}, "by row or by column"},
        // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
        {{.bias_kind = 3, .bias = bias}, "bias_kind is 3"},
        {{.activation = 4}, "activation is 4"},
        // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
        {{.activation = XD_ACTIVATION_CLAMP, .low = 1}, "low is 1, but must be at most high"},
        {{.activation = XD_ACTIVATION_CLAMP, .high = NAN}, "which is nan"}};
    xd_gemm_desc_t desc = desc_of(plain_shape(3, 3, 3), XD_PLACEMENT_HOST);
    for (int i = 0; i < COUNT(cases); i++) {
        desc.epilogue = cases[i].epilogue;
        assert_null(xd_gemm_dispatch_desc(&desc, NULL));
        expect_text(xd_last_error(), cases[i].message);
    }
    desc.epilogue = (xd_epilogue_t){.activation = XD_ACTIVATION_RELU};
    assert_null(xd_syrk_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "SYR2K take none");
    desc.placement = XD_PLACEMENT_DEVICE;
    desc.epilogue.map = shift;
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "no tier of a device");
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(every_combination_on_full_and_edge_tiles),
        WITH_REGISTRY(every_kind_of_product),
        WITH_REGISTRY(special_values),
        WITH_REGISTRY(batches_stacks_and_packed_operands),
        WITH_REGISTRY(only_the_values_in_use_tell_configs_apart),
        cmocka_unit_test(bad_epilogues_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
