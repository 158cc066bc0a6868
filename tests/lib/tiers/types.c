/* Products of the types other than f32 and f64, on the tier that XD_REQUIRE_TIER names. XD_TEST_DOT
 * names the dot-product instruction under test, and narrows the suite to its type. */
#include "tests/support/gemm/pinned.h"

#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/typed.h"

#include <fenv.h>
#include <math.h>

enum { SKIPPED = 77 };

static xd_data_t types[] = {XD_DATATYPE_F16, XD_DATATYPE_BF16, XD_DATATYPE_I8, XD_DATATYPE_C64,
                            XD_DATATYPE_C32};
static int type_count = COUNT(types);

static xd_data_t next_type(void) {
    static int turn;
    return types[turn++ % type_count];
}

static bool is_tested(xd_data_t type) {
    for (int i = 0; i < type_count; i++)
        if (types[i] == type)
            return true;
    return false;
}

/* The length of a sweep that has `usual` cases for each type on the generic kernel. */
static int rounds(int usual) {
    const int all = usual * type_count;
    if (on_gpu())
        return by_effort(1, type_count, all / 8 + type_count);
    const int cost = strcmp(pinned_tier(), "generic") == 0 ? 1 : 2;
    return type_count + by_effort(all / 6 / cost, all / cost, 8 * all);
}

static const xd_gemm_config_t *pinned(const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    const xd_gemm_config_t *config = dispatch_desc(*desc, registry);
    assert_string_equal(xd_gemm_tier(config), pinned_tier());
    return config;
}

static void run_and_check(typed_t *t, xd_registry_t *registry) {
    const xd_gemm_config_t *config = pinned(&t->desc, registry);
    typed_call(t, config);
    if (on_gpu())
        assert_string_equal(xd_last_tier(), pinned_tier());
    expect_typed_right(t, !on_gpu() && strcmp(xd_gemm_dot(config), "vdpbf16ps") != 0);
}

static void check(xd_gemm_desc_t desc, xd_registry_t *registry) {
    const bool large = (double)desc.shape.m * desc.shape.n * desc.shape.k > 1e5;
    for (placement_t placement = AT_END; placement <= (large ? AT_END : SHIFTED); placement++) {
        typed_t t = typed_create(desc, placement);
        if (desc.shape.beta == 0 && desc.beta_imaginary == 0 && t.c.type != XD_DATATYPE_I32)
            matrix_fill(&t.before, NAN);
        const bool needed = desc.shape.alpha != 0 || desc.alpha_imaginary != 0;
        matrix_protect(&t.a, needed);
        matrix_protect(&t.b, needed);
        run_and_check(&t, registry);
        feclearexcept(FE_ALL_EXCEPT);
        typed_call(&t, pinned(&desc, registry));
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
        typed_free(&t);
    }
}

static xd_gemm_desc_t random_desc(xd_data_t type, int most) {
    const int m = random_between(1, most), n = random_between(1, most);
    return vary_desc(type, m, n, random_between(1, most));
}

/* Across every kind of block edge, and the edge of what one generated function takes. */
static xd_gemm_desc_t large_desc(xd_data_t type) {
    static const int sizes[][3] = {{131, 127, 141}, {70, 9, 1101},  {1, 700, 263},
                                   {1300, 1, 530},  {33, 70, 71},   {530, 200, 19},
                                   {9, 1100, 1027}, {600, 13, 1031}};
    const int *size = sizes[random_between(0, COUNT(sizes) - 1)];
    return vary_desc(type, size[0], size[1], size[2]);
}

TEST(small_shapes) {
    for (int i = 0; i < rounds(60); i++)
        check(random_desc(next_type(), i % 3 ? 9 * (i % 3) : 70), *state);
}

TEST(large_shapes) {
    for (int i = 0; i < rounds(5); i++)
        check(large_desc(next_type()), *state);
}

/* A generated function runs all blocks of k itself, each with the imaginary part of alpha, and only
 * the first with beta. */
TEST(long_complex_shapes) {
    for (int i = 0; i < rounds(8) && is_tested(XD_DATATYPE_C64); i++) {
        const int m = random_between(1, i % 3 ? 40 : 2), n = random_between(1, i % 4 ? 12 : 30);
        const int k = i % 5 ? random_between(97, 600) : 128 * random_between(1, 4);
        check(vary_desc(i % 2 ? XD_DATATYPE_C64 : XD_DATATYPE_C32, m, n, k), *state);
    }
}

/* From 48 steps on, these are summed in short blocks. */
TEST(complex_shapes_with_few_elements) {
    for (int i = 0; i < rounds(12) && is_tested(XD_DATATYPE_C64); i++) {
        const int n = 1 + i / 2 % 2, k = random_between(47, i % 3 ? 66 : 400);
        check(vary_desc(i % 2 ? XD_DATATYPE_C64 : XD_DATATYPE_C32, random_between(1, 4 / n), n, k),
              *state);
    }
}

/* The generic kernel transposes such an A in its registers. */
TEST(complex_shapes_with_few_columns) {
    for (int i = 0; i < rounds(8) && is_tested(XD_DATATYPE_C64); i++) {
        const int m = random_between(1, 60), k = random_between(1, i % 4 < 2 ? 20 : 300);
        const char trans[] = {"TC"[random_between(0, 1)], "NTC"[random_between(0, 2)], 0};
        check(typed_desc(i % 2 ? XD_DATATYPE_C64 : XD_DATATYPE_C32, trans, m, random_between(1, 2),
                         k, random_between(0, 2)),
              *state);
    }
}

TEST(empty_products) {
    for (int i = 0; i < rounds(3); i++) {
        const xd_data_t type = next_type();
        check(vary_desc(type, i % 2 ? 5 : 37, 3, 0), *state);
        const xd_gemm_desc_t empty = vary_desc(type, i % 2, 1 - i % 2, 300);
        OK(xd_gemm_call(pinned(&empty, *state), NULL, NULL, NULL));
    }
}

/* vpmaddubsw would saturate on these, and a sum in i16 or f32 would lose them. */
TEST(the_extremes_of_i8_are_exact) {
    static const int values[][2] = {{-128, -128}, {-128, 127}, {127, -128}, {127, 127}};
    for (int i = 0; i < 2 * COUNT(values) && is_tested(XD_DATATYPE_I8); i++) {
        const int k = i < COUNT(values) ? 23 : 131071;
        typed_t t =
            typed_create(typed_desc(XD_DATATYPE_I8, i % 2 ? "NN" : "TT", 9, 2, k, 0), AT_END);
        matrix_fill(&t.a, values[i % 4][0]);
        matrix_fill(&t.b, values[i % 4][1]);
        typed_call(&t, pinned(&t.desc, *state));
        for (int row = 0; row < 9; row++)
            assert_true(matrix_get(&t.c, row, 1) ==
                        (double)k * values[i % 4][0] * values[i % 4][1]);
        typed_free(&t);
    }
}

/* C = (x, y) (1, 1)' for every half x, and a y that makes ties and their neighbours. */
static void check_every_half(xd_data_t type, xd_registry_t *registry) {
    enum { ALL = 1 << 16, ROWS = 67 };
    xd_gemm_desc_t desc = typed_desc(type, "NN", ROWS, 1, 2, 0);
    desc.accuracy = XD_ACCURACY_REPRODUCIBLE;
    desc.output = narrow_output(type);
    const xd_gemm_config_t *config = pinned(&desc, registry);
    typed_t t = typed_create(desc, AT_END);
    matrix_fill(&t.b, 1);
    for (int first = 0; first < ALL; first += ROWS * by_effort(7, 1, 1)) {
        for (int i = 0; i < ROWS; i++) {
            const uint16_t bits = (uint16_t)(first + i);
            const double unit = half_value(type, bits | 1) - half_value(type, bits & 0xfffe);
            memcpy(matrix_at(&t.a, i, 0), &bits, sizeof bits);
            matrix_set(&t.a, i, 1, isfinite(unit) ? unit * random_between(31, 33) / 64 : 0);
        }
        typed_call(&t, config);
        for (int i = 0; i < ROWS; i++) {
            const double sum =
                rounded(XD_DATATYPE_F32, 0 + matrix_get(&t.a, i, 0) + matrix_get(&t.a, i, 1));
            assert_true(same_bits(matrix_get(&t.c, i, 0), rounded(type, sum)));
        }
    }
    typed_free(&t);
}

TEST(halves_widen_exactly_and_narrow_to_nearest) {
    check_every_half(XD_DATATYPE_F16, *state);
    check_every_half(XD_DATATYPE_BF16, *state);
}

TEST(special_values_propagate) {
    for (int i = 0; i < rounds(4); i++) {
        const xd_data_t type = next_type();
        if (type == XD_DATATYPE_I8 || (type == XD_DATATYPE_BF16 && on_gpu()))
            continue;
        typed_t t = typed_create(random_desc(type, 20), AT_END);
        matrix_set(&t.a, 0, 0, NAN);
        matrix_set(&t.b, t.b.rows - 1, t.b.cols - 1, -INFINITY);
        run_and_check(&t, *state);
        typed_free(&t);
    }
}

typedef struct {
    matrix_t bias, scale;
} values_t;

static void negate_diagonal(void *element, int row, int column, void *context) {
    matrix_t one = {*(const xd_data_t *)context, 1, 1, 1, element, NULL, 0};
    if (row == column)
        matrix_set(&one, 0, 0, matrix_get(&one, 0, 0) > 0 ? 0 : 1);
}

static values_t add_steps(xd_gemm_desc_t *desc, xd_data_t *c_type) {
    const xd_gemm_shape_t *s = &desc->shape;
    const bool integer = s->datatype == XD_DATATYPE_I8;
    const int parts = parts_of(s->datatype), kind = random_between(0, 2),
              scale_kind = random_between(0, 2);
    const int counts[] = {1, s->m, s->n};
    values_t v = {matrix_create(lane_of(s->datatype), parts * counts[kind], 1, 1, AT_END),
                  matrix_create(XD_DATATYPE_F32, counts[scale_kind], 1, 1, AT_END)};
    desc->output = on_gpu() || random_between(0, 3) ? narrow_output(s->datatype) : XD_OUTPUT_SUMS;
    *c_type = stored_type(desc, 2);
    if (on_gpu())
        return v;
    static const xd_activation_t activations[] = {XD_ACTIVATION_NONE, XD_ACTIVATION_RELU,
                                                  XD_ACTIVATION_CLAMP, XD_ACTIVATION_LEAKY_RELU};
    desc->epilogue = (xd_epilogue_t){(xd_bias_t)kind,
                                     activations[random_between(0, parts == 2 ? 0 : 3 - integer)],
                                     kind ? v.bias.data : NULL,
                                     0.25,
                                     integer ? -9000 : -0.5,
                                     integer ? 20000 : 0.75,
                                     random_between(0, 3) ? NULL : negate_diagonal,
                                     c_type};
    if (integer && desc->output) {
        for (int i = 0; i < v.scale.rows; i++) /* powers of two make ties */
            matrix_set(&v.scale, i, 0,
                       i % 7 == 6             ? NAN
                       : random_between(0, 1) ? 0x1p-7
                                              : matrix_get(&v.scale, i, 0) / 99);
        desc->shape.beta = 0;
        desc->requantisation = (xd_requantisation_t){v.scale.data, (xd_bias_t)scale_kind,
                                                     random_between(0, 255) -
                                                         (desc->output == XD_OUTPUT_I8 ? 128 : 0)};
    }
    return v;
}

/* Applies the epilogue to the sum x at (row, col). The two parts of a complex element count as two
 * rows. */
static double after_epilogue(const xd_gemm_desc_t *desc, const values_t *v, double x, int row,
                             int col) {
    const xd_epilogue_t *e = &desc->epilogue;
    const int parts = parts_of(desc->shape.datatype);
    if (e->bias_kind) {
        x += matrix_get(&v->bias, e->bias_kind == XD_BIAS_BY_ROW ? row : col * parts + row % parts,
                        0);
        x = v->bias.type == XD_DATATYPE_I32 ? (int32_t)(int64_t)x : rounded(v->bias.type, x);
    }
    if (e->activation == XD_ACTIVATION_RELU || e->activation == XD_ACTIVATION_LEAKY_RELU)
        x = x > 0 ? x : e->activation == XD_ACTIVATION_RELU ? 0 : x * e->slope;
    if (e->activation == XD_ACTIVATION_CLAMP)
        x = fmin(fmax(x, e->low), e->high);
    const xd_requantisation_t *r = &desc->requantisation;
    if (!r->scale)
        return x;
    const int at[] = {0, row, col}, least = desc->output == XD_OUTPUT_I8 ? -128 : 0;
    x = rounded(XD_DATATYPE_F32, rounded(XD_DATATYPE_F32, x) * r->scale[at[r->scale_kind]]);
    return fmin(fmax(nearbyint(x) + r->zero_point, least), least + 255);
}

static void check_fused(xd_gemm_desc_t desc, xd_registry_t *registry) {
    xd_data_t c_type;
    values_t v = add_steps(&desc, &c_type);
    xd_gemm_desc_t bare = {sizeof bare, desc.shape, desc.accuracy,
                           .alpha_imaginary = desc.alpha_imaginary,
                           .beta_imaginary = desc.beta_imaginary};
    typed_t t = typed_create(desc, AT_END);
    matrix_t sums = matrix_create(stored_type(&bare, 2), t.c.rows, t.c.cols, t.c.ld, AT_END),
             expected = matrix_clone(&t.c);
    for (int j = 0; j < sums.cols; j++)
        for (int i = 0; i < sums.rows; i++)
            matrix_set(&sums, i, j, matrix_get(&t.before, i, j));
    OK(xd_gemm_call(pinned(&bare, registry), t.a.data, t.b.data, sums.data));
    const int parts = parts_of(desc.shape.datatype);
    for (int j = 0; j < sums.cols; j++)
        for (int i = 0; i < sums.rows; i++) {
            matrix_set(&expected, i, j, after_epilogue(&desc, &v, matrix_get(&sums, i, j), i, j));
            if (desc.epilogue.map && i % parts == 0)
                negate_diagonal(matrix_at(&expected, i, j), i / parts, j, &c_type);
        }
    typed_call(&t, pinned(&desc, registry));
    expect_same_bits(&t.c, &expected);
    matrix_t *const all[] = {&sums, &expected, &v.bias, &v.scale};
    for (int i = 0; i < COUNT(all); i++)
        matrix_free(all[i]);
    typed_free(&t);
}

TEST(a_fused_epilogue_equals_a_separate_one) {
    for (int i = 0; i < rounds(30); i++)
        check_fused(random_desc(next_type(), i % 3 ? 9 * (i % 3) : 50), *state);
    for (int i = 0; i < rounds(3); i++)
        check_fused(large_desc(next_type()), *state);
}

enum { ITEMS = 6 };
typedef enum { LOOP, POINTERS, INDICES, STRIDES, TASKS, STACK, PACKED_A, PACKED_B, FORMS } form_t;

/* The pools have one block in each column. */
static void run_form(form_t form, const xd_gemm_desc_t *desc, const matrix_t pools[3],
                     xd_registry_t *registry) {
    const xd_gemm_config_t *config = pinned(desc, registry);
    const xd_gemm_shape_t *s = &desc->shape;
    void *at[3][ITEMS], *a = pools[0].data, *b = pools[1].data, *c = pools[2].data;
    int index[3][ITEMS];
    xd_gemm_item_t items[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        for (int x = 0; x < 3; x++) {
            at[x][i] = matrix_at(&pools[x], 0, i);
            index[x][i] = i * pools[x].rows / parts_of(s->datatype);
        }
        items[i] = (xd_gemm_item_t){s->m, s->n, s->k, index[0][i], index[1][i], index[2][i]};
        if (form == LOOP)
            OK(xd_gemm_call(config, at[0][i], at[1][i], at[2][i]));
        if (form < PACKED_A)
            continue;
        xd_gemm_packed_t *packed =
            form == PACKED_A ? xd_gemm_pack_a(config, at[0][i]) : xd_gemm_pack_b(config, at[1][i]);
        OK(xd_gemm_call_packed(packed, at[form == PACKED_A][i], at[2][i]));
        xd_gemm_release_packed(packed);
    }
    if (form == POINTERS)
        OK(xd_gemm_batch((const void **)at[0], (const void **)at[1], at[2], ITEMS, config));
    if (form == INDICES)
        OK(xd_gemm_index(a, index[0], b, index[1], c, index[2], sizeof(int), 0, ITEMS, config));
    if (form == STRIDES)
        OK(xd_gemm_strided(a, index[0][1], b, index[1][1], c, index[2][1], ITEMS, config));
    for (int tid = 0; form == TASKS && tid < 3; tid++)
        OK(xd_gemm_strided_task(a, index[0][1], b, index[1][1], c, index[2][1], ITEMS, config, tid,
                                3));
    if (form == STACK)
        OK(xd_gemm_stack(a, b, c, items, ITEMS, desc, registry));
}

TEST(every_form_of_batch_equals_its_loop) {
    for (int i = 0; i < rounds(5); i++) {
        const xd_data_t type = next_type();
        xd_gemm_desc_t desc = random_between(0, 3) || on_gpu() ? random_desc(type, 24)
                                                               : vary_desc(type, 41, 29, 1100);
        xd_gemm_shape_t *s = &desc.shape;
        s->lda = s->transa == 'N' ? s->m : s->k;
        s->ldb = s->transb == 'N' ? s->k : s->n;
        s->ldc = s->m;
        xd_data_t c_type;
        values_t v = add_steps(&desc, &c_type);
        const int sizes[] = {s->m * s->k, s->k * s->n, s->m * s->n};
        matrix_t pools[3];
        for (int x = 0; x < 3; x++)
            pools[x] = matrix_create(stored_type(&desc, x), parts_of(type) * sizes[x], ITEMS,
                                     (int64_t)parts_of(type) * sizes[x], AT_END);
        matrix_t before = matrix_clone(&pools[2]);
        run_form(LOOP, &desc, pools, *state);
        matrix_t looped = matrix_clone(&pools[2]);
        for (form_t form = POINTERS; form < (on_gpu() ? TASKS : FORMS); form++) {
            matrix_copy(&pools[2], &before);
            run_form(form, &desc, pools, *state);
            expect_same_bits(&pools[2], &looped);
        }
        matrix_t *const all[] = {pools, pools + 1, pools + 2, &before, &looped, &v.bias, &v.scale};
        for (int x = 0; x < COUNT(all); x++)
            matrix_free(all[x]);
    }
}

TEST(operands_may_stay_on_the_device) {
    for (int i = 0; i < rounds(2); i++) {
        xd_gemm_desc_t desc = random_desc(next_type(), 40);
        desc.output = i % 3 ? XD_OUTPUT_SUMS : narrow_output(desc.shape.datatype);
        typed_t t = typed_create(desc, AT_END);
        typed_call(&t, pinned(&desc, *state));
        desc.placement = subject().device;
        problem_t p = {desc.shape, t.a, t.b, matrix_clone(&t.c), t.before};
        problem_call_on(&p, pinned(&desc, *state), desc.placement, 1);
        expect_same_bits(&p.c, &t.c);
        matrix_free(&p.c);
        typed_free(&t);
    }
}

static void check_deep_shapes(int number, void *registry) {
    (void)number;
    for (int i = 0; i < type_count; i++) {
        check(typed_desc(types[i], "TT", 30, 20, 128, 0), registry);
        check(typed_desc(types[i], "TT", 30, 20, 1300, 0), registry);
    }
}

TEST(small_stack) {
    run_on_small_stack(check_deep_shapes, *state);
}

static void require_dot(const char *name) {
    types[0] = strstr(name, "bf16") ? XD_DATATYPE_BF16 : XD_DATATYPE_I8;
    type_count = 1;
    if (strcmp(xd_gemm_dot(dispatch_desc(typed_desc(types[0], "NN", 1, 1, 1, 0), NULL)), name) !=
        0) {
        printf("SKIP %s on %s: this CPU lacks it, so it is only compiled\n", name, xd_isa());
        exit(SKIPPED);
    }
}

int main(void) {
    require_pins();
    const char *dot = getenv("XD_TEST_DOT");
    if (dot)
        require_dot(dot);
    const struct CMUnitTest gpu_tests[] = {
        WITH_REGISTRY(small_shapes),
        WITH_REGISTRY(large_shapes),
        WITH_REGISTRY(empty_products),
        WITH_REGISTRY(special_values_propagate),
        WITH_REGISTRY(a_fused_epilogue_equals_a_separate_one),
        WITH_REGISTRY(every_form_of_batch_equals_its_loop),
        WITH_REGISTRY(operands_may_stay_on_the_device),
    };
    if (on_gpu()) {
        type_count = 2;
        return cmocka_run_group_tests(gpu_tests, NULL, NULL);
    }
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(small_stack),
        WITH_REGISTRY(small_shapes),
        WITH_REGISTRY(large_shapes),
        WITH_REGISTRY(long_complex_shapes),
        WITH_REGISTRY(complex_shapes_with_few_columns),
        WITH_REGISTRY(complex_shapes_with_few_elements),
        WITH_REGISTRY(empty_products),
        WITH_REGISTRY(the_extremes_of_i8_are_exact),
        WITH_REGISTRY(halves_widen_exactly_and_narrow_to_nearest),
        WITH_REGISTRY(special_values_propagate),
        WITH_REGISTRY(a_fused_epilogue_equals_a_separate_one),
        WITH_REGISTRY(every_form_of_batch_equals_its_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
