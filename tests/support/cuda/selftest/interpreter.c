/* The stand-in's PTX interpreter: right kernels give right results, and wrong ones are caught. */
#include <fenv.h>
#include <math.h>
#include <string.h>

/* Before fixture.h, whose a, b and c its parameters would shadow. */
#include "tests/support/cuda/selftest/kernels/arithmetic.cu"

#include "tests/support/cuda/selftest/fixture.h"

DEVICE_TEST(arithmetic_matches_the_host) {
    enum { THREADS = 500 };
    word_t x[THREADS], y[THREADS], expected[THREADS * RESULTS];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < THREADS; i++)
            mix(x[i] = random_bits(), y[i] = random_bits(), &expected[i * RESULTS]);
        OK(cuMemcpyHtoD(call.a, x, sizeof x));
        OK(cuMemcpyHtoD(call.b, y, sizeof y));
        /* The caller's floating-point environment must not matter, nor change. */
        fesetround(FE_UPWARD);
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_ALL_EXCEPT);
        OK(run((kernel_t){ARITHMETIC, "arithmetic", 5, THREADS / 5, 1}, 0, NONE));
        assert_true(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT));
        fesetenv(FE_DFL_ENV);
        assert_memory_equal((const void *)c, expected, sizeof expected);
    }
}

DEVICE_TEST(bits_move_as_specified) {
    const uint32_t expected[] = {0xab,       0xffffffab, 0xfffffff8, 0x3899aabb,
                                 0xff002288, 0x11223388, 0x00112233, 0xffffffff,
                                 11,         8,          0xaabb8899};
    OK(run((kernel_t){ARITHMETIC, "move_bits", 1, 1, 1}, 0, NONE));
    assert_memory_equal(c, expected, sizeof expected);
}

DEVICE_TEST(lanes_exchange_registers) {
    uint32_t expected[32][3];
    for (uint32_t lane = 0; lane < 32; lane++) {
        expected[lane][0] = (lane / 8 * 8 + 3) * (lane / 8 * 8 + 3);
        expected[lane][1] = (lane ^ 6) * (lane ^ 6);
        expected[lane][2] = 22U * 22 << 24;
    }
    OK(run((kernel_t){ARITHMETIC, "exchange", 1, 32, 1}, 0, NONE));
    assert_memory_equal(c, expected, sizeof expected);
}

DEVICE_TEST(halves_round_to_even) {
    const double given[] = {2049, 2051, -0.0, 65519, -65520, 0x1p-25, 0x3p-25, 0x7ffp-25, 1e30};
    const double expected[] = {2048, 2052, -0.0, 65504, -INFINITY, 0, 0x1p-23, 0x1p-14, INFINITY};
    OK(cuMemcpyHtoD(call.a, given, sizeof given));
    OK(run((kernel_t){ARITHMETIC, "round_to_half", 1, COUNT(given), 1}, 0, NONE));
    assert_memory_equal(c, expected, sizeof expected);
}

DEVICE_TEST(every_space_holds_its_values) {
    OK(run((kernel_t){MEMORY, "reverse", 1, 100, 1}, 0, NONE));
    for (int i = 0; i < 100; i++)
        assert_true(c[i] == a[99 - i]);
    assert_true(isnan(c[100]));
    OK(run((kernel_t){MEMORY, "reverse_halves", 1, 32, 1}, 0, NONE));
    for (int i = 0; i < 32; i++)
        assert_true(c[i] == a[i ^ 15]);
    OK(run((kernel_t){MEMORY, "reverse_async", 1, 32, 1}, 50, NONE));
    for (int i = 0; i < 64; i++)
        assert_true(c[63 - i] == (i < 50 ? a[i] : 0));
    OK(run((kernel_t){MEMORY, "spaces", 1, 32, 1}, 7, NONE));
    for (int i = 0; i < 32; i++)
        assert_true(c[i] == 2 * a[i] + 7);
    OK(cuMemsetD8Async(call.c, 0, 4, NULL));
    OK(run((kernel_t){MEMORY, "greatest", 2, 100, 1}, 0, NONE));
    assert_memory_equal(c, &(int){99 << 8 | 99}, sizeof(int));
}

DEVICE_TEST(a_load_may_bring_padding_that_nothing_reads) {
    OK(run((kernel_t){MEMORY, "widened", 1, 32, 1}, 0, NONE));
    assert_memory_equal(c, a, 32 * sizeof *c);
}

DEVICE_TEST(large_allocations_are_cheap) {
    const long before = process_status("VmRSS:");
    OK(cuMemAlloc(&call.a, (size_t)5 << 31));
    for (size_t i = 0; i < 5; i++)
        OK(cuMemcpyHtoD(call.a + (i << 31), &a[i], sizeof *a));
    OK(run((kernel_t){MEMORY, "gather", 1, 5, 1}, 1 << 28, NONE));
    assert_memory_equal(c, a, 5 * sizeof *a);
    assert_true(process_status("VmRSS:") - before < 50000);
}

static void multiply(int number __attribute__((unused)), void *unused __attribute__((unused))) {
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuCtxSetCurrent(context));
    OK(run((kernel_t){ROW_ROW, "blocked", SIDE / 64, 16, 16}, SIDE, NONE));
    assert_true(is_product(SIDE, SIDE, SIDE));
    assert_int_equal(stand_in_counters().fmas, SIDE * ELEMENTS);
    for (int rows = 8; rows <= 16; rows += 8)
        for (int wrong = 0; wrong < 2; wrong++) {
            OK(run((kernel_t){ROW_ROW, "mma", 1, 32, 1}, rows, wrong ? WRONG_ORDER : NONE));
            assert_int_equal(is_product(16, 8, 4), !wrong);
            assert_int_equal(stand_in_counters().tensor_fmas, 16 * 8 * 4);
        }
    for (int module = ROW_ROW; module <= COL_COL; module++) {
        OK(run((kernel_t){module, "wmma", 1, 32, 1}, 32, NONE));
        assert_true(is_product(16, 16, 16));
    }
}

DEVICE_TEST(products_are_right_on_a_small_stack) {
    run_on_small_stack(multiply, NULL);
}

static const struct planted {
    kernel_t kernel;
    int n;
    fault_t fault;
    unsigned shift; /* of a, in bytes */
    int code;
    const char *text;
} *planted,
    plants[] = {
        {{MEMORY, "gather", 1, 32, 1},
         1,
         NONE,
         sizeof a - 31 * sizeof *a,
         700,
         "bounds: global read"},
        {{MEMORY, "gather", 1, 32, 1}, 1, NONE, 4, 716, "misaligned: global"},
        {{MEMORY, "greatest", 1, 32, 1}, 0, NONE, 0, 719, "uninitialised: global"},
        {{MEMORY, "greatest", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another thread's write"},
        {{MEMORY, "greatest", 1, 64, 1}, 0, WARP_BARRIER, 0, 719, "write: shared atomic"},
        {{MEMORY, "collide", 2, 32, 1}, 0, NONE, 0, 719, "race of blocks"},
        {{MEMORY, "spaces", 1, 32, 1}, 16, NONE, 0, 700, "out of bounds: local"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, OVERRUN, 0, 700, "out of bounds: shared write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, NO_STORE, 0, 719, "thread (58, 0, 0)"},
        {{MEMORY, "reverse", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another thread's write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, WARP_BARRIER, 0, 719, "no barrier after its write"},
        {{MEMORY, "reverse", 1, 64, 1}, 0, EARLY_REUSE, 0, 719, "race with another thread's read"},
        {{MEMORY, "widened", 1, 32, 1}, 0, NO_STORE, 0, 719, "uninitialised, or no barrier"},
        {{MEMORY, "transpose", 1, 32, 32}, 34, NONE, 0, 700, "out of bounds: shared write"},
        {{MEMORY, "diverge", 1, 64, 1}, 16, NONE, 0, 719, "divergent barrier: only lanes 0xffff"},
        {{MEMORY, "diverge", 1, 64, 1}, 32, NONE, 0, 719, "divergent barrier: warp 1"},
        {{MEMORY, "reverse_halves", 1, 32, 1}, 0, NO_BARRIER, 0, 719, "race with another"},
        {{MEMORY, "reverse_halves", 1, 32, 1}, 0, UNSET_REGISTER, 0, 719, "uninitialised register"},
        {{MEMORY, "reverse_async", 1, 32, 1}, 64, LATE_WAIT, 0, 719, "not been waited for"},
        {{MEMORY, "reverse_async", 1, 32, 1}, 64, NO_BARRIER, 0, 719, "race with another"},
        {{ROW_ROW, "mma", 1, 32, 1}, 16, DIVERGENT, 0, 715, "divergent mma"},
        {{ARITHMETIC, "exchange", 1, 32, 1}, 0, DIVERGENT, 0, 715, "divergent exchange"},
        {{ROW_ROW, "wmma", 1, 32, 1}, 24, NONE, 0, 716, "misaligned: wmma"},
};

static void run_planted(void) {
    call.a += planted->shift;
    EXPECT(run(planted->kernel, planted->n, planted->fault), planted->code, planted->text);
    assert_int_equal(cuMemAlloc(&call.a, 8), planted->code);
}

TEST(planted_faults_are_caught_and_stick) {
    for (planted = plants; planted < plants + COUNT(plants); planted++)
        assert_int_equal(count_lines_with(on_device(run_planted, NULL), "PTX line"), 1);
}

DEVICE_TEST(counters_show_the_traffic) {
    for (int stride = 1; stride <= 4; stride *= 2) {
        OK(run((kernel_t){MEMORY, "gather", 3, 64, 1}, stride, NONE));
        const stand_in_counters_t counted = stand_in_counters();
        assert_true(counted.launches == 1 && counted.blocks == 3);
        assert_true(counted.bytes_loaded == 3 * 64 * 8 && counted.bytes_stored == 3 * 64 * 8);
        assert_true(counted.sectors_loaded == 48 * stride && counted.sectors_stored == 48);
    }
    for (int padding = 0; padding < 2; padding++) {
        OK(run((kernel_t){MEMORY, "transpose", 1, 32, 32}, 32 + padding, NONE));
        const stand_in_counters_t counted = stand_in_counters();
        assert_int_equal(counted.bank_conflicts, padding ? 0 : 64 * 15);
        assert_int_equal(counted.wavefronts, 2 * 64 + counted.bank_conflicts);
    }
    /* 8 lines of wmma.load fall in half the banks, or at twice the pitch in a quarter. */
    OK(run((kernel_t){ROW_ROW, "wmma", 1, 32, 1}, 16, NONE));
    assert_int_equal(stand_in_counters().bank_conflicts, 8);
    OK(run((kernel_t){ROW_ROW, "wmma", 1, 32, 1}, 32, NONE));
    assert_int_equal(stand_in_counters().bank_conflicts, 24);
    assert_int_equal(stand_in_counters().wmma_store_conflicts, 8);
}

int test_interpreter(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_matches_the_host),
        cmocka_unit_test(bits_move_as_specified),
        cmocka_unit_test(lanes_exchange_registers),
        cmocka_unit_test(halves_round_to_even),
        cmocka_unit_test(every_space_holds_its_values),
        cmocka_unit_test(a_load_may_bring_padding_that_nothing_reads),
        cmocka_unit_test(large_allocations_are_cheap),
        cmocka_unit_test(products_are_right_on_a_small_stack),
        cmocka_unit_test(planted_faults_are_caught_and_stick),
        cmocka_unit_test(counters_show_the_traffic),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
