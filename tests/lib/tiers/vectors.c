/* GEMV and the reductions: on the pinned CPU tier or, under a GPU's, on that device. */
#include "tests/support/gemm/pinned.h"

#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/typed.h"

#include <float.h>
#include <math.h>

/* Makes a strided vector: one element in each column, in reverse order if `inc` is negative. */
static matrix_t spread(const matrix_t *dense, int parts, int inc) {
    const int count = dense->rows / parts;
    matrix_t x = matrix_create(dense->type, parts, count, (int64_t)parts * abs(inc), AT_END);
    for (int64_t i = 0; i < count; i++)
        memcpy(matrix_at(&x, 0, inc < 0 ? count - 1 - i : i), matrix_at(dense, parts * i, 0),
               (size_t)parts * size_of(x.type));
    return x;
}

static mirror_t place(const matrix_t *x) {
    return on_gpu() ? mirror(x, subject().device, 1) : (mirror_t){NULL, x->data};
}

static void fetch(mirror_t placed, matrix_t *x) {
    if (on_gpu())
        unmirror(placed, x);
}

static void expect_tier(xd_data_t type, bool through_gemm) {
    char name[32];
    snprintf(name, sizeof name, "%s-f%d", subject().device == XD_PLACEMENT_CUDA ? "cuda" : "vulkan",
             8 * (int)size_of(lane_of(type)));
    assert_string_equal(xd_last_tier(), on_gpu() ? name : through_gemm ? pinned_tier() : "generic");
}

static int draw_inc(void) {
    static const int incs[] = {1, 1, 1, -1, 3, -2};
    return incs[random_between(0, COUNT(incs) - 1)];
}

static void conjugate(matrix_t *a, int parts) {
    for (int j = 0; j < a->cols && parts == 2; j++)
        for (int i = 1; i < a->rows; i += 2)
            matrix_set(a, i, j, -matrix_get(a, i, j));
}

/* Checks a GEMV as the matrix product op(A) x that `desc` describes, which has one column. */
static void check_product(xd_gemm_desc_t desc, int incy) {
    xd_gemm_shape_t *s = &desc.shape;
    const xd_data_t type = s->datatype;
    const int rows = s->m, steps = s->k;
    s->transb = 'N';
    s->ldb = steps;
    typed_t t = typed_create(desc, AT_END);
    const int parts = parts_of(type), incx = draw_inc();
    const bool multiplies = s->alpha != 0 || desc.alpha_imaginary != 0;
    if (s->beta == 0 && desc.beta_imaginary == 0)
        matrix_fill(&t.before, NAN);
    matrix_t x = spread(&t.b, parts, incx), y = spread(&t.before, parts, incy);
    matrix_t scalars = matrix_create(lane_of(type), 4, 1, 4, AT_END);
    for (int i = 0; i < 4; i++)
        matrix_set(&scalars, i, 0,
                   (double[]){s->alpha, desc.alpha_imaginary, s->beta, desc.beta_imaginary}[i]);
    const bool twice =
        s->transa == 'N' && random_between(0, 1); /* conjugated here, and by the call */
    if (twice)
        conjugate(&t.a, parts);
    const mirror_t placed[] = {place(&t.a), place(&x), place(&y)};
    OK(xd_gemv(subject().device, type, twice ? 'R' : s->transa, t.a.rows / parts, t.a.cols,
               scalars.data, multiplies ? placed[0].data : NULL, s->lda,
               multiplies ? placed[1].data : NULL, incx, matrix_at(&scalars, 2, 0), placed[2].data,
               incy));
    if (multiplies)
        expect_tier(type, parts == 1);
    fetch(placed[0], &t.a);
    if (twice)
        conjugate(&t.a, parts);
    fetch(placed[1], &x);
    fetch(placed[2], &y);
    assert_true(surroundings_intact(&y));
    for (int64_t i = 0; i < rows; i++)
        memcpy(matrix_at(&t.c, parts * i, 0), matrix_at(&y, 0, incy < 0 ? rows - 1 - i : i),
               (size_t)parts * size_of(y.type));
    expect_typed_right(&t, false);
    matrix_free(&x);
    matrix_free(&y);
    matrix_free(&scalars);
    typed_free(&t);
}

static void check_gemv(xd_data_t type, int rows, int steps) {
    const xd_gemm_desc_t desc = vary_desc(type, rows, 1, steps);
    check_product(desc, draw_inc());
}

/* A device builds a kernel for each type and layout. */
static xd_data_t type_number(int number) {
    return (xd_data_t)(on_gpu() && by_effort(1, 0, 0) ? XD_DATATYPE_C32 : number % 4);
}

TEST(small_gemvs) {
    for (int i = 0; i < by_effort(16, 120, 3000); i++) {
        const int rows = random_between(1, i % 3 ? 12 : 70);
        check_gemv(type_number(i), rows, random_between(1, i % 5 ? 20 : 90));
    }
}

/* With a real alpha and beta = 1, a few rows take a shorter path. */
TEST(tiny_complex_gemvs_that_only_add) {
    for (int i = 0; i < (on_gpu() ? 1 : by_effort(28, 280, 2800)); i++) {
        const xd_data_t type = i % 2 ? XD_DATATYPE_C64 : XD_DATATYPE_C32;
        xd_gemm_desc_t desc = vary_desc(type, 1 + i / 2 % 7, 1, random_between(1, 13));
        desc.shape.alpha = -0.7;
        desc.shape.beta = 1;
        desc.alpha_imaginary = desc.beta_imaginary = 0;
        check_product(desc, draw_inc());
    }
}

/* Such a matrix is transposed in pieces, and a y with gaps is copied in pieces. */
TEST(gemvs_with_many_short_rows) {
    for (int i = 0; i < by_effort(8, 40, 400); i++)
        check_gemv(type_number(i), random_between(40, 900), random_between(1, 9));
}

TEST(large_gemvs) {
    static const int sizes[][2] = {{2500, 21}, {3, 9001}, {290, 1100}};
    for (int i = 0; i < by_effort(3, 24, 240); i++)
        check_gemv(type_number(i), sizes[i % 3][0], sizes[i % 3][1]);
}

/* Beyond L1, complex columns are summed in groups of vectors, and these rows leave every rest. */
TEST(complex_gemvs_with_short_columns) {
    for (int rows = 9; rows < 110; rows += on_gpu() ? 70 : by_effort(13, 3, 1)) {
        for (xd_data_t type = XD_DATATYPE_C64; type <= XD_DATATYPE_C32; type++) {
            xd_gemm_desc_t desc = vary_desc(type, rows, 1, 4000 / rows + random_between(0, 8));
            desc.shape.transa = 'N';
            desc.shape.lda = rows + random_between(0, 1);
            check_product(desc, draw_inc());
        }
    }
}

/* The copy of y lies on the stack for the fewer rows, and on the heap for the more. */
TEST(large_gemvs_into_a_y_with_gaps) {
    for (int i = 0; i < by_effort(2, 4, 40); i++) {
        xd_gemm_desc_t desc = vary_desc(type_number(i / 2), i % 2 ? 700 : 150, 1, 120);
        desc.shape.transa = 'N';
        desc.shape.lda = desc.shape.m + 1;
        check_product(desc, 3);
    }
}

static double reduced(const matrix_t *x, const matrix_t *y) {
    const int incx = draw_inc(), incy = draw_inc();
    matrix_t spread_x = spread(x, 1, incx), spread_y = spread(y ? y : x, 1, incy),
             result = matrix_create(x->type, 1, 1, 1, AT_END);
    const mirror_t placed[] = {place(&spread_x), place(&spread_y)};
    OK(y ? xd_dot(subject().device, x->type, x->rows, placed[0].data, incx, placed[1].data, incy,
                  result.data)
         : xd_norm(subject().device, x->type, x->rows, placed[0].data, incx, result.data));
    expect_tier(x->type, false);
    fetch(placed[0], &spread_x);
    fetch(placed[1], &spread_y);
    const double value = matrix_get(&result, 0, 0);
    matrix_free(&spread_x);
    matrix_free(&spread_y);
    matrix_free(&result);
    return value;
}

static double unit_of(xd_data_t type) {
    return type == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON;
}

static const int lengths[] = {1, 2, 7, 16, 33, 255, 1024, 1025, 70001};

TEST(dot_products) {
    for (int i = 0; i < 2 * COUNT(lengths); i++) {
        matrix_t x = matrix_create((xd_data_t)(i % 2), lengths[i / 2], 1, 1, AT_END),
                 y = matrix_create(x.type, x.rows, 1, 1, AT_END);
        long double sum = 0, magnitude = 0;
        for (int j = 0; j < x.rows; j++) {
            sum += (long double)matrix_get(&x, j, 0) * matrix_get(&y, j, 0);
            magnitude += fabs(matrix_get(&x, j, 0) * matrix_get(&y, j, 0));
        }
        assert_true(fabsl(reduced(&x, &y) - sum) <= 4 * unit_of(x.type) * magnitude);
        matrix_free(&x);
        matrix_free(&y);
    }
}

/* For every scale but the first, the squares leave the type's range. Vulkan may flush the last
 * scale to zero. */
TEST(norms_neither_overflow_nor_underflow) {
    static const double scales[2][4] = {{1, 1e305, 1e-300, 1e-312}, {1, 1e36, 1e-30, 1e-40}};
    const int kinds = subject().device == XD_PLACEMENT_VULKAN ? 3 : 4;
    for (int i = 0; i < 2 * kinds * COUNT(lengths); i += by_effort(5, 1, 1)) {
        matrix_t x = matrix_create((xd_data_t)(i % 2), lengths[i / 2 / kinds], 1, 1, AT_END);
        long double squares = 0;
        for (int j = 0; j < x.rows; j++) {
            matrix_set(&x, j, 0, matrix_get(&x, j, 0) * scales[x.type][i / 2 % kinds]);
            squares += (long double)matrix_get(&x, j, 0) * matrix_get(&x, j, 0);
        }
        const double tiny = x.type == XD_DATATYPE_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN;
        assert_true(fabsl(reduced(&x, NULL) - sqrtl(squares)) <=
                    4 * unit_of(x.type) * sqrtl(squares) + tiny);
        matrix_free(&x);
    }
}

TEST(norms_of_special_values) {
    for (int type = 0; type < 2; type++) {
        matrix_t x = matrix_create((xd_data_t)type, 700, 1, 1, AT_END);
        const double largest = type == XD_DATATYPE_F64 ? DBL_MAX : FLT_MAX;
        matrix_fill(&x, -0.0);
        assert_true(reduced(&x, NULL) == 0);
        matrix_set(&x, 699, 0, -largest);
        assert_true(reduced(&x, NULL) == largest);
        matrix_set(&x, 600, 0, -INFINITY);
        assert_true(reduced(&x, NULL) == INFINITY);
        matrix_set(&x, 300, 0, NAN);
        assert_true(isnan(reduced(&x, NULL)));
        matrix_free(&x);
    }
}

TEST(empty_calls_succeed_and_bad_ones_touch_nothing) {
    const xd_placement_t where = subject().device;
    const xd_data_t f64 = XD_DATATYPE_F64;
    double a[4] = {1, 2, 3, 4}, y[2] = {5, 6}, result = 7;
    OK(xd_gemv(where, f64, 'N', 2, 0, NULL, NULL, 2, NULL, 1, NULL, y, 1));
    OK(xd_gemv(where, XD_DATATYPE_C32, 'c', 0, 2, NULL, NULL, 1, NULL, 1, NULL, NULL, -1));
    expect_error(xd_gemv(where, f64, 'N', -2, 2, NULL, a, 2, a, 1, NULL, y, 1), XD_ERROR_ARGUMENT,
                 "m is -2");
    expect_error(xd_gemv(where, f64, 'N', 2, -1, NULL, a, 2, a, 1, NULL, y, 1), XD_ERROR_ARGUMENT,
                 "n is -1");
    expect_error(xd_gemv(where, f64, 'X', 2, 2, NULL, a, 2, a, 1, NULL, y, 1), XD_ERROR_ARGUMENT,
                 "trans is 'X'");
    expect_error(xd_gemv(where, f64, 'T', 2, 2, NULL, a, 1, a, 1, NULL, y, 1), XD_ERROR_ARGUMENT,
                 "lda is 1");
    expect_error(xd_gemv(where, f64, 'N', 2, 2, NULL, a, 2, a, 1, NULL, y, 0), XD_ERROR_ARGUMENT,
                 "incy is 0");
    expect_error(xd_gemv(where, f64, 'N', 2, 2, NULL, a, 2, NULL, 1, NULL, y, 1), XD_ERROR_ARGUMENT,
                 "x is NULL");
    expect_error(xd_gemv(where, XD_DATATYPE_F16, 'N', 2, 2, NULL, a, 2, a, 1, NULL, y, 1),
                 XD_ERROR_ARGUMENT, "(f16)");
    expect_error(xd_dot(where, f64, 2, a, 1, NULL, 1, &result), XD_ERROR_ARGUMENT, "y is NULL");
    expect_error(xd_dot(where, XD_DATATYPE_C64, 1, a, 1, a, 1, &result), XD_ERROR_ARGUMENT,
                 "f64 or f32");
    expect_error(xd_norm(where, f64, -1, a, 1, &result), XD_ERROR_ARGUMENT, "n is -1");
    expect_error(xd_norm(where, f64, 2, a, 0, &result), XD_ERROR_ARGUMENT, "incx is 0");
    expect_error(xd_norm(where, f64, 2, a, 1, NULL), XD_ERROR_ARGUMENT, "result is NULL");
    if (on_gpu()) {
        char *buffer = xd_device_alloc(where, 64);
        expect_error(xd_norm(where, f64, 2, a, 1, &result), XD_ERROR_PLACEMENT, "x is ");
        expect_error(xd_dot(where, f64, 5, buffer, 1, buffer, -2, &result), XD_ERROR_ARGUMENT,
                     "past the end");
        expect_error(
            xd_gemv(where, f64, 'T', 2, 2, NULL, buffer, 2, buffer, 1, NULL, buffer + 24, 1),
            XD_ERROR_ARGUMENT, "a overlaps y");
        OK(xd_device_free(buffer));
    }
    assert_true(y[0] == 5 && y[1] == 6 && result == 7);
    OK(xd_norm(where, f64, 0, NULL, 1, &result));
    OK(xd_dot(where, f64, 0, NULL, 1, NULL, 1, y));
    assert_true(result == 0 && y[0] == 0);
}

static void check_on_small_stack(int number, void *unused) {
    (void)unused;
    for (int i = 0; i < 8; i++)
        check_gemv(type_number(number + i), 30, 1100);
}

TEST(small_stack) {
    run_on_small_stack(check_on_small_stack, NULL);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_stack),
        cmocka_unit_test(small_gemvs),
        cmocka_unit_test(tiny_complex_gemvs_that_only_add),
        cmocka_unit_test(gemvs_with_many_short_rows),
        cmocka_unit_test(large_gemvs),
        cmocka_unit_test(complex_gemvs_with_short_columns),
        cmocka_unit_test(large_gemvs_into_a_y_with_gaps),
        cmocka_unit_test(dot_products),
        cmocka_unit_test(norms_neither_overflow_nor_underflow),
        cmocka_unit_test(norms_of_special_values),
        cmocka_unit_test(empty_calls_succeed_and_bad_ones_touch_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
