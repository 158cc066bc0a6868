/* How FFTs get to a GPU, and how they and GEMV meet bad kernels, small limits and faults. */
#include "tests/jit/gpu/fixture/fixture.h"
#include "tests/jit/gpu/fixture/inject.h"

#include <math.h>

enum { LENGTH = 8192 };

static int length;
static const char *expected_tier;

/* The FFT of an impulse at 0 is flat. */
static const char *transform_an_impulse(void) {
    static float x[2 * LENGTH];
    memset(x, 0, sizeof x);
    x[1] = 3;
    OK(xd_fft_f32(length, x, x));
    for (int i = 0; i < 2 * length; i++)
        assert_true(x[i] == i % 2 * 3.0);
    return xd_last_tier();
}

static void heat_an_fft(void) {
    for (int i = 0; i < 7; i++)
        assert_string_equal(transform_an_impulse(), "generic");
    transform_an_impulse();
    xd_registry_wait(NULL);
    assert_string_equal(transform_an_impulse(), expected_tier);
}

static const char *route_an_fft(int n, double gpu_time, const char *tier) {
    length = n;
    fixture.tick[false] = gpu_time;
    fixture.tick[true] = 10;
    expected_tier = tier;
    return in_fixture(heat_an_fft, NULL, NULL);
}

TEST(an_fft_moves_only_if_it_is_large_and_faster) {
    expect_text(route_an_fft(LENGTH, 9, either("cuda-f32", "vulkan-f32")),
                "event=promote type=c32 trans=FT mnk=8192x1x14");
    expect_text(route_an_fft(LENGTH, 11, "generic"), "slower than the CPU");
    assert_null(strstr(route_an_fft(LENGTH / 2, 9, "generic"), "event=refuse"));
}

static void fail_ffts(void) {
    xd_reason_t reason;
    assert_true(xd_device_open(tested_device(), &reason));
    heat_an_fft();
    for (int nth = 1; nth < 30; nth += by_effort(13, 4, 1)) {
        inject(nth, nth % 2 ? NO_MEMORY : FAILURE);
        assert_true(strcmp(transform_an_impulse(), expected_tier) == 0 || injected());
    }
}

TEST(a_failed_fft_falls_back) {
    length = LENGTH;
    fixture.tick[false] = 1;
    fixture.tick[true] = 2;
    expected_tier = either("cuda-f32", "vulkan-f32");
    expect_text(in_fixture(fail_ffts, NULL, NULL), "event=refuse type=c32 trans=FT");
}

static void use_a_bad_gemv(void) {
    float result = 7, *x = xd_device_alloc(tested_placement(), sizeof *x);
    expect_error(xd_norm(tested_placement(), XD_DATATYPE_F32, 1, x, 1, &result),
                 XD_ERROR_UNAVAILABLE, "the probe");
    assert_true(result == 7);
    OK(xd_device_free(x));
}

TEST(the_probes_reject_bad_kernels) {
    fixture.bad_shader = either("fft.cu", "fft.spv");
    expect_text(route_an_fft(LENGTH, 9, "generic"), "the probe did not get");
    fixture.bad_shader = either("gemv.cu", "gemv32");
    in_fixture(use_a_bad_gemv, NULL, NULL);
    fixture.bad_shader = NULL;
}

/* A(i, j) = i + j and x = (1, 2, ...), backwards. Small integers keep every sum exact. */
static void multiply_within_a_small_range(void) {
    enum { M = 50, N = 40, X_AT = M * N, Y_AT = X_AT + 9 * M };
    static float all[Y_AT + 9 * M];
    const xd_placement_t where = tested_placement();
    float *device = xd_device_alloc(where, sizeof all), result;
    tested_device()->limits.range = 600;
    for (int transposed = 0; transposed < 2; transposed++) {
        const int rows = transposed ? N : M, steps = transposed ? M : N;
        for (int j = 0; j < N; j++)
            for (int i = 0; i < M; i++)
                all[i + j * M] = (float)(i + j);
        for (size_t i = 0; i < M; i++)
            all[X_AT + 9 * i] = all[Y_AT + 9 * i] = (float)steps - (float)i;
        OK(xd_device_write(device, all, sizeof all));
        OK(xd_gemv(where, XD_DATATYPE_F32, "NT"[transposed], M, N, NULL, device, M, device + X_AT,
                   -9, &(float){2}, device + Y_AT, 9));
        OK(xd_device_read(all, device, sizeof all));
        const double sum = steps * (steps + 1) / 2.0, squares = sum * (2 * steps + 1) / 3;
        for (int i = 0; i < rows; i++)
            assert_true(all[Y_AT + 9 * i] == squares + (i - 1) * sum + 2 * (steps - i));
        OK(xd_norm(where, XD_DATATYPE_F32, steps, device + X_AT, 9, &result));
        assert_true(result == (float)sqrt(squares));
    }
    OK(xd_device_free(device));
}

TEST(a_gemv_is_cut_to_the_limits) {
    in_fixture(multiply_within_a_small_range, NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_fft_moves_only_if_it_is_large_and_faster),
        cmocka_unit_test(a_failed_fft_falls_back), cmocka_unit_test(a_gemv_is_cut_to_the_limits),
        cmocka_unit_test(the_probes_reject_bad_kernels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
