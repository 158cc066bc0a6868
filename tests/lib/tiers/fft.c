/* The FFT, on the CPU or on the pinned GPU tier. */
#include "tests/support/gemm/pinned.h"

#include "tests/support/gemm/mirror.h"

#include <complex.h>
#include <dlfcn.h>
#include <float.h>
#include <math.h>

static matrix_t signal_of(int n) {
    return matrix_create(XD_DATATYPE_F32, 2 * n, 1, 1, AT_END);
}

static void transform(const matrix_t *in, matrix_t *out) {
    OK(xd_fft_f32(in->rows / 2, in->data, out->data));
    assert_string_equal(xd_last_tier(), on_gpu() ? pinned_tier() : "generic");
    assert_true(surroundings_intact(out));
}

static long double complex number_at(const matrix_t *x, int64_t index) {
    return matrix_get(x, 2 * index, 0) + matrix_get(x, 2 * index + 1, 0) * I;
}

/* The error allowed in one element of the FFT of n numbers whose mean square is 2/3. */
static double allowed_error(int n) {
    return FLT_EPSILON * sqrt(n) * (4 + log2(n));
}

/* Checks some elements of an FFT of length n against the definition. */
static void check(int n) {
    matrix_t in = signal_of(n), out = signal_of(n);
    matrix_protect(&in, true);
    transform(&in, &out);
    const long double pi = acosl(-1);
    for (int64_t sample = 0; sample < (n <= 64 ? n : 2 + by_effort(2000, 50000, 500000) / n);
         sample++) {
        const int64_t k = n <= 64 ? sample : sample ? random_between(0, n - 1) : n - 1;
        const long double complex root = cexpl(-2 * pi * I * (long double)k / n);
        long double complex sum = 0;
        for (int64_t j = n - 1; j >= 0; j--)
            sum = sum * root + number_at(&in, j);
        if (!(cabsl(number_at(&out, k) - sum) <= allowed_error(n)))
            fail_msg("element %d of %d is off by %Lg", (int)k, n, cabsl(number_at(&out, k) - sum));
    }
    matrix_t same = matrix_clone(&in);
    transform(&same, &same);
    expect_same_bits(&same, &out);
    matrix_free(&in);
    matrix_free(&out);
    matrix_free(&same);
}

TEST(every_small_size) {
    for (int n = 1; n <= (on_gpu() ? by_effort(12, 40, 300) : by_effort(70, 300, 2100)); n++)
        check(n);
}

static const int sizes[] = {1000,  1009,  1024,  2048,   2187,    2 * 2401, 5040,
                            10007, 15625, 65536, 131071, 1 << 20, 1000003};

static int size_count(void) {
    return on_gpu() ? by_effort(3, 8, 10) : by_effort(8, 11, COUNT(sizes));
}

TEST(large_sizes) {
    for (int i = 0; i < size_count(); i++)
        check(sizes[i]);
}

TEST(it_agrees_with_fftw) {
    enum { FORWARD = -1, ESTIMATE = 64 };
    void *library = dlopen("libfftw3.so.3", RTLD_NOW);
    if (!library)
        SKIP("needs libfftw3-double3");
    void *(*plan_dft)(int, double complex *, double complex *, int, unsigned);
    void (*execute)(void *), (*destroy)(void *);
    void *const symbols[] = {dlsym(library, "fftw_plan_dft_1d"), dlsym(library, "fftw_execute"),
                             dlsym(library, "fftw_destroy_plan")};
    memcpy((void *)&plan_dft, (const void *)&symbols[0], sizeof plan_dft);
    memcpy((void *)&execute, (const void *)&symbols[1], sizeof execute);
    memcpy((void *)&destroy, (const void *)&symbols[2], sizeof destroy);
    for (int i = 0; i < size_count(); i++) {
        const int n = sizes[i];
        matrix_t x = signal_of(n), wide = matrix_create(XD_DATATYPE_F64, 2 * n, 1, 1, AT_START);
        void *plan = plan_dft(n, wide.data, wide.data, FORWARD, ESTIMATE);
        for (int j = 0; j < 2 * n; j++)
            matrix_set(&wide, j, 0, matrix_get(&x, j, 0));
        execute(plan);
        destroy(plan);
        transform(&x, &x);
        double squares = 0;
        for (int k = 0; k < n; k++) {
            const double error = (double)cabsl(number_at(&x, k) - number_at(&wide, k));
            assert_true(error <= allowed_error(n));
            squares += error * error;
        }
        assert_true(sqrt(squares / n / (2.0 / 3 * n)) <= 3 * FLT_EPSILON);
        matrix_free(&x);
        matrix_free(&wide);
    }
}

static void check_a_few(int number, void *unused) {
    (void)unused;
    for (int i = 0; i < 6; i++)
        check(17 + (number + i) % 3);
}

TEST(threads_have_their_own_plans) {
    run_threads(check_a_few, NULL, 6);
    run_on_small_stack(check_a_few, NULL);
}

TEST(bad_calls_touch_nothing) {
    float x[2] = {1, 2};
    OK(xd_fft_f32(0, NULL, NULL));
    expect_error(xd_fft_f32(-4, x, x), XD_ERROR_ARGUMENT, "n is -4");
    expect_error(xd_fft_f32(1, NULL, x), XD_ERROR_ARGUMENT, "in is NULL");
    expect_error(xd_fft_f32(1, x, NULL), XD_ERROR_ARGUMENT, "out is NULL");
    assert_true(x[0] == 1 && x[1] == 2);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size), cmocka_unit_test(large_sizes),
        cmocka_unit_test(it_agrees_with_fftw), cmocka_unit_test(threads_have_their_own_plans),
        cmocka_unit_test(bad_calls_touch_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
