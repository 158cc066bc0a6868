/* The environment variables and the trace. Each case runs in a fresh process. */
#include "tests/support/gemm/syrk.h"

/* Reports the tier after each of a dispatch and twelve calls, by its first letter. */
static void watch_tiers(bool wait) {
    char tiers[14] = "";
    const xd_gemm_config_t *config = dispatch(plain_shape(23, 23, 23), NULL);
    for (int i = 0; i < 13; i++) {
        if (i > 0)
            expect_config_right(config);
        if (wait)
            xd_registry_wait(NULL);
        tiers[i] = xd_gemm_tier(config)[0];
    }
    fprintf(stderr, "tiers %s\n", tiers);
}

static void use_and_wait(void) {
    watch_tiers(true);
}

static void use(void) {
    watch_tiers(false);
}

static const char usual[] = "tiers gggggggllllll\n", never[] = "tiers ggggggggggggg\n",
                  at_once[] = "tiers lllllllllllll\n";

TEST(silent_by_default) {
    assert_string_equal(in_child(use_and_wait, NULL), XD_LLVM ? usual : never);
}

TEST(warm_up_and_waiting) {
    NEED_LLVM();
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_JIT_WARMUP= 3 ", NULL),
                        "tiers gglllllllllll\n");
    assert_string_equal(in_child(use, "XD_GEMM_JIT_WARMUP=0", NULL), at_once);
    assert_string_equal(in_child(use, "XD_GEMM_JIT_WARMUP=1", NULL), at_once);
    assert_string_equal(in_child(use, "XD_GEMM_JIT_ASYNC=0", NULL), usual);
}

static void use_254_times(void) {
    for (int uses = 1; uses <= 254; uses++)
        assert_string_equal(xd_gemm_tier(dispatch(plain_shape(2, 2, 2), NULL)),
                            uses < 254 ? "generic" : "llvm");
}

TEST(warm_up_is_clamped) {
    NEED_LLVM();
    in_child(use_254_times, "XD_GEMM_JIT_WARMUP=99999999999999", "XD_GEMM_JIT_ASYNC=0", NULL);
}

/* The intensity of the shape is 23 / 12. */
TEST(the_gate_moves) {
    NEED_LLVM();
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_JIT_MAX=0", NULL), never);
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_JIT_MAX=1.9", NULL), never);
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_JIT_MAX=1.92", NULL), usual);
}

TEST(the_chain_starts_at_the_backend) {
    NEED_LLVM();
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_BACKEND=4", NULL), never);
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_BACKEND=Generic", NULL), never);
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_BACKEND=llvm", NULL), usual);
    assert_string_equal(in_child(use_and_wait, "XD_GEMM_BACKEND=2", NULL), usual);
}

TEST(a_malformed_value_gets_one_line_and_the_default) {
    if (!XD_TRACE)
        SKIP_PART("XD_GEMM_PRINT needs tracing");
    static char *const settings[] = {
        "XD_GEMM_JIT_WARMUP=-1", "XD_GEMM_JIT_WARMUP=2x", "XD_GEMM_JIT_WARMUP=2.5",
        "XD_GEMM_JIT_MAX=nan",   "XD_GEMM_JIT_MAX=0,5",   "XD_GEMM_JIT_MAX=.",
        "XD_GEMM_JIT_ASYNC=2",   "XD_GEMM_BACKEND=5",     "XD_GEMM_BACKEND=fast",
        "XD_NUM_THREADS=0",      "XD_GPU_DEVICE=first",   "XD_GEMM_GPU_THRESHOLD=1e6",
        "XD_VK_F64=off",         "XD_GEMM_PRINT=yes"};
    for (int i = 0; i < COUNT(settings) - !XD_TRACE; i++) {
        const char *errors = in_child(use_and_wait, settings[i], NULL);
        expect_text(errors, settings[i]);
        expect_text(errors, XD_LLVM ? usual : never);
        assert_int_equal(count_lines_with(errors, " "), 2);
    }
}

TEST(a_pin_skips_the_warm_up_and_the_gate) {
    NEED_LLVM();
    assert_string_equal(in_child(use, "XD_REQUIRE_TIER=llvm", "XD_GEMM_JIT_MAX=0", NULL), at_once);
    assert_string_equal(in_child(use_and_wait, "XD_REQUIRE_TIER=generic", NULL), never);
}

static void be_refused(void) {
    double x = 3, c = 5;
    const xd_gemm_desc_t desc = {sizeof desc, .shape = plain_shape(1, 1, 1)};
    xd_gemm_config_t copy;
    for (int turn = 0; turn < 2; turn++) {
        assert_null(
            xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', 1, 1, 1, 1, 1, 1, NULL, NULL, NULL));
        assert_false(xd_gemm_dispatch_cpy(&copy, XD_DATATYPE_F64, 'N', 'N', 1, 1, 1, 1, 1, 1, NULL,
                                          NULL, NULL));
        assert_int_equal(
            xd_gemm_stack(&x, &x, &c, &(xd_gemm_item_t){1, 1, 1, 0, 0, 0}, 1, &desc, NULL),
            XD_ERROR_UNAVAILABLE);
        assert_int_equal(xd_dgemm('N', 'N', 1, 1, 1, 1, &x, 1, &x, 1, 0, &c, 1),
                         XD_ERROR_UNAVAILABLE);
    }
    assert_true(c == 5);
    fputs(xd_last_error(), stderr);
}

TEST(a_pin_that_cannot_be_honoured_fails) {
    expect_text(in_child(be_refused, "XD_REQUIRE_TIER=lvm", NULL), "XD_REQUIRE_TIER=lvm");
    expect_text(in_child(be_refused, "XD_REQUIRE_TIER=cuda-f64", "CUDA_VISIBLE_DEVICES=", NULL),
                "XD_REQUIRE_TIER=cuda-f64");
    expect_text(in_child(be_refused, "XD_REQUIRE_ISA=avx3", NULL), "XD_REQUIRE_ISA=avx3");
    expect_text(in_child(be_refused, "XD_REQUIRE_TIER=llvm", "XD_MODULE_PATH=/nonexistent", NULL),
                XD_LLVM ? "XD_MODULE_PATH=/nonexistent" : "without LLVM");
#ifdef __x86_64__
    expect_text(in_child(be_refused, "XD_REQUIRE_ISA=neon", NULL), "this CPU lacks it");
#endif
}

TEST(the_trace_shows_every_nth_use_and_each_promotion) {
    NEED_LLVM();
    NEED_TRACE();
    const char *trace = in_child(use_and_wait, "XD_GEMM_PRINT=1", "PMI_RANK=3", NULL);
    assert_int_equal(count_lines_with(trace, "XD INFO[3]: "), 14);
    assert_int_equal(count_lines_with(trace, "mnk=23x23x23"), 14);
    assert_int_equal(count_lines_with(trace, "event=dispatch"), 1);
    assert_int_equal(count_lines_with(trace, "event=promote"), 1);
    assert_in_range(count_lines_with(trace, "tier=llvm"), 6, 7);
    trace = in_child(use_and_wait, "XD_GEMM_PRINT=4", NULL);
    assert_int_equal(count_lines_with(trace, "event=call"), 3);
    assert_int_equal(count_lines_with(trace, "event=promote"), 1);
}

TEST(the_trace_gives_reasons) {
    NEED_LLVM();
    NEED_TRACE();
    const char *trace = in_child(use_and_wait, "XD_GEMM_PRINT=99", "XD_GEMM_JIT_MAX=1", NULL);
    assert_int_equal(count_lines_with(trace, "XD INFO["), 1);
    expect_text(trace, "tier=generic refused_by=llvm reason=\"intensity 1.9 is not below");
    trace = in_child(use_and_wait, "XD_GEMM_PRINT=99", "XD_MODULE_PATH=/nonexistent", NULL);
    expect_text(trace, "no LLVM module");
    expect_text(trace, never);
    trace = in_child(use_and_wait, "XD_GEMM_PRINT=99", "XD_MODULE_PATH=" STALE_MODULE_FOLDER, NULL);
    expect_text(trace, "is not the LLVM module of xd");
    expect_text(trace, never);
}

static void run_syrks(void) {
    for (int i = 0; i < 4; i++) {
        const int n = i % 2 ? 150 : 30;
        syrk_problem_t u = syrk_problem_create(vary_shape(n, n, i % 2 ? 600 : 7), 1 + i / 2,
                                               "UL"[i % 3 % 2], AT_END);
        syrk_problem_call(&u, syrk_problem_dispatch(&u, NULL), i);
        expect_syrk_right(&u);
        syrk_problem_free(&u);
    }
}

/* Once a SYRK's tiles are promoted, its calls run no tile on the generic kernel. */
static void promote_syrk(void) {
    for (int n = 20; n < 140; n += 59) {
        syrk_problem_t u = syrk_problem_create(shape_of(XD_DATATYPE_F64, "NT", n, n, 300, 1, 1, 1),
                                               2, 'U', AT_END);
        const xd_gemm_config_t *config = syrk_problem_dispatch(&u, NULL);
        xd_gemm_promote(config);
        syrk_problem_call(&u, config, 0);
        syrk_problem_free(&u);
    }
}

TEST(block_sizes_change_no_bit) {
    static char *const sizes[][3] = {{"XD_GEMM_BM=1", "XD_GEMM_BN=1", "XD_GEMM_BK=1"},
                                     {"XD_GEMM_BM=7", "XD_GEMM_BN=10", "XD_GEMM_BK=300"},
                                     {"XD_GEMM_BM=1024", "XD_GEMM_BN=1024", "XD_GEMM_BK=1024"},
                                     {"XD_GEMM_BM=24", "XD_GEMM_BN=48", "XD_GEMM_BK=128"}};
    for (int i = 0; i < COUNT(sizes); i++)
        assert_string_equal(
            in_child(run_syrks, sizes[i][0], sizes[i][1], sizes[i][2], "XD_SYRK_BLAS=1", NULL), "");
}

TEST(the_trace_shows_a_syrks_tiles) {
    NEED_LLVM();
    NEED_TRACE();
    const char *trace =
        in_child(promote_syrk, "XD_GEMM_BM=24", "XD_GEMM_BN=48", "XD_GEMM_PRINT=1", NULL);
    expect_text(trace, "mnk=24x48x256");
    expect_text(trace, "mnk=18x42x44");
    for (const char *call = trace; (call = strstr(call, "event=call")); call++)
        assert_memory_equal(strstr(call, "tier="), "tier=llvm", 9);
}

static void use_many_ways(void) {
    use_and_wait();
    double x[4] = {0}, c[4] = {0};
    xd_gemm_config_t copy;
    for (int i = 0; i < 3; i++)
        xd_dgemm('N', 'N', 2, 2, 1, 1, x, 2, x, 1, 0, c, 2);
    xd_registry_t *registry = xd_registry_create();
    for (int i = 0; i < 1000; i++)
        xd_gemm_dispatch_cpy(&copy, XD_DATATYPE_F64, 'N', 'N', 2, 2, 2, 2, 2, 2, &(double){i + 2},
                             NULL, registry);
    xd_gemm_release_registry(registry);
}

TEST(the_summary_comes_at_teardown) {
    NEED_LLVM();
    NEED_TRACE();
    const char *summary = in_child(use_many_ways, "XD_GEMM_PRINT=0", NULL);
    expect_text(summary, "configs=0 slots=1 "); /* a thousand alphas in copies */
    expect_text(summary, "configs=1 slots=1 warmup_slots=1/");
    expect_text(summary, "cold_calls=3\n");
    expect_text(summary, "tier=llvm shapes=1\n");
    expect_text(summary,
                "mnk=23x23x23 ld=23,23,23 alpha=1 beta=1 tier=llvm calls=12 flops=292008 ");
    assert_int_equal(count_lines_with(summary, "event=call"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silent_by_default),
        cmocka_unit_test(warm_up_and_waiting),
        cmocka_unit_test(warm_up_is_clamped),
        cmocka_unit_test(the_gate_moves),
        cmocka_unit_test(the_chain_starts_at_the_backend),
        cmocka_unit_test(a_malformed_value_gets_one_line_and_the_default),
        cmocka_unit_test(a_pin_skips_the_warm_up_and_the_gate),
        cmocka_unit_test(a_pin_that_cannot_be_honoured_fails),
        cmocka_unit_test(the_trace_shows_every_nth_use_and_each_promotion),
        cmocka_unit_test(the_trace_gives_reasons),
        cmocka_unit_test(block_sizes_change_no_bit),
        cmocka_unit_test(the_trace_shows_a_syrks_tiles),
        cmocka_unit_test(the_summary_comes_at_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
