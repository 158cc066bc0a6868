/* The arguments of solves, and their life in a registry. Each case runs in a child process, which
 * reads the settings afresh. */
#include "tests/lib/solve/fixture.h"

#include <limits.h>

static xd_solve_desc_t plain(xd_solve_op_t op, int n, int nrhs) {
    return (xd_solve_desc_t){
        sizeof(xd_solve_desc_t), op, XD_DATATYPE_F64, n, nrhs, n, n, 'L', 'N', 'N', .side = 'L'};
}

static void expect_refusal(xd_solve_desc_t desc, const char *part) {
    assert_null(xd_solve_dispatch(&desc, NULL));
    expect_text(xd_last_error(), part);
}

static void refuse_descriptors(void) {
    const xd_solve_desc_t good = plain(XD_SOLVE_TRSM, 4, 6);
    xd_solve_desc_t d;
    assert_null(xd_solve_dispatch(NULL, NULL));
    expect_text(xd_last_error(), "desc is NULL");
    d = good, d.size = 0, expect_refusal(d, "desc->size is 0");
    d = good, d.op = XD_SOLVE_TRSM + 1, expect_refusal(d, "op is 8"); // NOLINT(*EnumCastOutOfRange)
    d = good, d.datatype = XD_DATATYPE_C64, expect_refusal(d, "(c64)");
    d = good, d.datatype = XD_DATATYPE_C32, expect_refusal(d, "no complex type");
    d = good, d.datatype = XD_DATATYPE_F16, expect_refusal(d, "(f16)");
    d = good, d.n = -1, expect_refusal(d, "n is -1");
    d = good, d.nrhs = -2, expect_refusal(d, "nrhs is -2");
    d = good, d.lda = 3, expect_refusal(d, "lda is 3");
    d = good, d.ldb = 3, expect_refusal(d, "ldb is 3");
    d = good, d.side = 'R', expect_refusal(d, "at least nrhs, which is 6");
    d = good, d.uplo = 'X', expect_refusal(d, "uplo is 'X'");
    d = good, d.trans = 'X', expect_refusal(d, "trans is 'X'");
    d = good, d.diag = ' ', expect_refusal(d, "diag is");
    d = good, d.side = 'U', expect_refusal(d, "side is 'U'");
    d = plain(XD_SOLVE_GETRF, 4, 0), d.uplo = d.trans = d.diag = d.side = ' ';
    assert_non_null(xd_solve_dispatch(&d, NULL)); /* it takes none of these letters */
    struct {
        xd_solve_desc_t desc;
        int64_t option;
    } later = {good, 0};
    later.desc.size = sizeof later;
    assert_ptr_equal(xd_solve_dispatch(&later.desc, NULL), xd_solve_dispatch(&good, NULL));
    later.option = 1;
    assert_null(xd_solve_dispatch(&later.desc, NULL));
    expect_text(xd_last_error(), "does not know");
}

static void share_configs(void) {
    xd_solve_desc_t d = plain(XD_SOLVE_GETRS, 4, 1);
    const xd_solve_config_t *config = xd_solve_dispatch(&d, NULL);
    assert_non_null(config);
    d.uplo = 'u', d.trans = d.diag = d.side = 0;
    assert_ptr_equal(xd_solve_dispatch(&d, NULL), config);
    d.trans = 'c';
    const xd_solve_config_t *transposed = xd_solve_dispatch(&d, NULL);
    assert_ptr_not_equal(transposed, config);
    d.trans = 'T';
    assert_ptr_equal(xd_solve_dispatch(&d, NULL), transposed);
    d = plain(XD_SOLVE_POTRF, 4, 1);
    config = xd_solve_dispatch(&d, NULL);
    d.nrhs = d.ldb = 0;
    assert_ptr_equal(xd_solve_dispatch(&d, NULL), config);
}

static void refuse_calls(void) {
    solves_t s = solves_create(plain(XD_SOLVE_GESV, 4, 2), 40, false), before = solves_clone(&s);
    const xd_solve_config_t *c = solves_config(&s, NULL);
    void *a = s.a.data, *b = s.b.data;
    const xd_status_t bad = XD_ERROR_ARGUMENT;
    expect_error(xd_solve_call(NULL, a, s.ipiv, b, s.info), bad, "config is NULL");
    expect_error(xd_solve_call(c, NULL, s.ipiv, b, s.info), bad, "a is NULL");
    expect_error(xd_solve_call(c, a, NULL, b, s.info), bad, "ipiv is NULL");
    expect_error(xd_solve_call(c, a, s.ipiv, NULL, s.info), bad, "b is NULL");
    expect_error(xd_solve_call(c, a, s.ipiv, b, NULL), bad, "info is NULL");
    expect_error(xd_solve_strided(a, 16, s.ipiv, b, 8, s.info, 9, NULL), bad, "config is NULL");
    expect_error(xd_solve_strided(a, 16, s.ipiv, b, 8, NULL, 9, c), bad, "info is NULL");
    expect_error(xd_solve_strided(a, 16, s.ipiv, b, 8, s.info, -9, c), bad, "batchsize is -9");
    expect_error(xd_solve_strided(a, 0, s.ipiv, b, 8, s.info, 1, c), bad, "stride_a is 0");
    expect_error(xd_solve_strided(a, 15, s.ipiv, b, 8, s.info, 9, c), bad, "stride_a is 15");
    expect_error(xd_solve_strided(a, 16, s.ipiv, b, 0, s.info, 9, c), bad, "stride_b is 0");
    expect_error(xd_solve_strided(a, 16, s.ipiv, b, -4, s.info, 9, c), bad, "stride_b is -4");
    expect_error(xd_solve_strided_task(a, 16, s.ipiv, b, 8, s.info, 9, c, 2, 2), bad, "tid is 2");
    expect_error(xd_solve_strided_task(a, 16, s.ipiv, b, 8, s.info, 9, c, 0, 0), bad,
                 "ntasks is 0");
    expect_error(xd_solve_promote(NULL), bad, "config is NULL");
    assert_string_equal(xd_solve_tier(NULL), "");
    assert_null(xd_solve_listing(&s.desc, XD_LISTING_PTX));
    expect_same_solves(&s, &before, "refused");
    solves_free(&s);
    solves_free(&before);
}

static void refuse_pivots(void) {
    static const int wrong[] = {0, 5, -1, INT_MIN, INT_MAX};
    solves_t s = solves_create(plain(XD_SOLVE_GETRS, 4, 2), 40, false);
    const xd_solve_config_t *c = solves_config(&s, NULL);
    for (int i = 0; i < COUNT(wrong); i++) {
        s.ipiv[158] = wrong[i];
        solves_t before = solves_clone(&s);
        expect_error(
            xd_solve_strided(s.a.data, s.stride_a, s.ipiv, s.b.data, s.stride_b, s.info, 40, c),
            XD_ERROR_ARGUMENT, "ipiv[158], a pivot of item 39");
        expect_error(
            xd_solve_strided(s.a.data, 0, s.ipiv + 156, s.b.data, s.stride_b, s.info, 40, c),
            XD_ERROR_ARGUMENT, "ipiv[2]");
        expect_error(xd_solve_strided_task(s.a.data, s.stride_a, s.ipiv, s.b.data, s.stride_b,
                                           s.info, 40, c, 1, 2),
                     XD_ERROR_ARGUMENT, "ipiv[158]");
        expect_error(xd_solve_call(c, s.a.data, s.ipiv + 156, s.b.data, s.info), XD_ERROR_ARGUMENT,
                     "ipiv[2]");
        expect_same_solves(&s, &before, "refused");
        solves_free(&before);
    }
    solves_free(&s);
}

static void run_empty_and_interleaved(void) {
    int info[2] = {UNSET, UNSET}, ipiv[2];
    for (int op = 0; op < OPS; op++) {
        xd_solve_desc_t d = plain((xd_solve_op_t)op, 0, 3);
        d.lda = d.ldb = 1;
        const xd_solve_config_t *config = xd_solve_dispatch(&d, NULL);
        assert_int_equal(xd_solve_call(config, NULL, NULL, NULL, NULL), XD_OK);
        assert_int_equal(xd_solve_strided(NULL, 0, NULL, NULL, 0, info, 2, config), XD_OK);
        assert_true(info[0] == 0 && info[1] == 0);
        info[1] = UNSET;
        d = plain((xd_solve_op_t)op, 3, 3);
        assert_int_equal(
            xd_solve_strided(NULL, 0, NULL, NULL, 0, NULL, 0, xd_solve_dispatch(&d, NULL)), XD_OK);
    }
    /* As in LAPACK, a GESV without right-hand sides still factors. */
    double a[8] = {1, 2, 0, 4};
    xd_solve_desc_t d = plain(XD_SOLVE_GESV, 2, 0);
    assert_int_equal(xd_solve_call(xd_solve_dispatch(&d, NULL), a, ipiv, NULL, info), XD_OK);
    assert_true(a[0] == 2 && a[1] == 0.5 && a[3] == -2 && ipiv[0] == 2);
    /* Two items, one above the other within the leading dimension. */
    memcpy(a, (double[]){2, 0, 4, 0, 0, 2, 0, 8}, sizeof a);
    d = plain(XD_SOLVE_INVERSE, 2, 0), d.lda = 4;
    assert_int_equal(xd_solve_strided(a, 2, NULL, NULL, 0, info, 2, xd_solve_dispatch(&d, NULL)),
                     XD_OK);
    assert_true(a[0] == 0.5 && a[2] == 0.25 && a[5] == 0.5 && a[7] == 0.125);
}

TEST(arguments) {
    static void (*const bodies[])(void) = {refuse_descriptors, share_configs, refuse_calls,
                                           refuse_pivots, run_empty_and_interleaved};
    for (int i = 0; i < COUNT(bodies); i++)
        in_child(bodies[i], NULL);
}

static void run_and_compare(int number, void *context) {
    const solves_t *given = context;
    solves_t s = solves_clone(&given[0]);
    (number % 2 ? run_singly : run_strided)(&s, solves_config(&s, NULL));
    expect_same_solves(&s, &given[1], "while it is promoted");
    solves_free(&s);
}

/* Threads race to dispatch and to make it hot. */
static void become_hot(void) {
    solves_t s[2] = {solves_create(plain(XD_SOLVE_GESV, 3, 1), 50, false)};
    s[1] = solves_clone(&s[0]);
    run_mirror(&s[1]);
    for (int i = 0; i < 3; i++)
        run_threads(run_and_compare, s, 4);
    xd_registry_wait(NULL);
    run_and_compare(0, s);
    run_and_compare(1, s);
    const char *expected = getenv("EXPECTED_TIER");
    assert_string_equal(xd_last_tier(), expected ? expected : "llvm");
    assert_string_equal(xd_solve_tier(solves_config(s, NULL)), xd_last_tier());
    solves_free(&s[0]);
    solves_free(&s[1]);
}

TEST(hot_solves_are_promoted_and_traced) {
    NEED_LLVM();
    NEED_TRACE();
    const char *trace = in_child(become_hot, "XD_GEMM_PRINT=1", NULL);
    expect_text(trace, "event=dispatch kind=gesv type=f64 n=3 nrhs=1 ld=3,3 uplo=L trans=N");
    expect_text(trace, "form=batch tier=llvm items=50");
    assert_int_equal(count_lines_with(trace, "event=promote kind=gesv"), 2);
    const char *summary = in_child(become_hot, "XD_GEMM_PRINT=0", NULL);
    expect_text(summary, "form=batch tier=llvm calls=350 ");
    expect_text(summary, "form=single tier=llvm calls=350 ");
}

TEST(kernels_come_from_the_disk_cache) {
    NEED_LLVM();
    NEED_TRACE();
    if (!XD_CACHE)
        SKIP("xd was built without the cache");
    char setting[] = "XD_CACHE_DIR=/tmp/xd-solves-XXXXXX";
    char *folder = mkdtemp(strchr(setting, '/'));
    assert_non_null(folder);
    expect_text(in_child(become_hot, "XD_CACHE=1", setting, "XD_GEMM_PRINT=0", NULL),
                "loaded=0 compiled=2");
    expect_text(in_child(become_hot, "XD_CACHE=1", setting, "XD_GEMM_PRINT=0", NULL),
                "loaded=2 compiled=0");
    remove_tree(folder);
}

TEST(without_a_generated_kernel_the_generic_one_runs) {
    static const char *const settings[] = {"XD_GEMM_JIT_MAX=0", "XD_GEMM_BACKEND=generic",
                                           "XD_MODULE_PATH=/nonexistent"};
    for (int i = 0; i < COUNT(settings); i++)
        in_child(become_hot, settings[i], "EXPECTED_TIER=generic", NULL);
}

static void run_long_batch(void) {
    solves_t s = solves_create(plain(XD_SOLVE_GETRF, 16, 0), 1000, false);
    const long before = process_status("Threads:");
    const xd_solve_config_t *config = solves_config(&s, NULL);
    run_tasks(&s, config, 1);
    assert_int_equal(process_status("Threads:"), before);
    run_strided(&s, config);
    assert_true(process_status("Threads:") > before);
    solves_free(&s);
}

TEST(a_long_batch_uses_threads_and_a_task_does_not) {
    if (!XD_THREADS)
        SKIP("xd was built without threads");
    in_child(run_long_batch, "XD_GEMM_BACKEND=generic", NULL);
}

static void stay_generic(void) {
    const xd_solve_desc_t d = plain(XD_SOLVE_GETRF, 20, 0);
    const xd_solve_config_t *config = xd_solve_dispatch(&d, NULL);
    xd_explanation_t e;
    assert_int_equal(xd_solve_promote(config), XD_OK);
    assert_string_equal(xd_solve_tier(config), "generic");
    assert_int_equal(xd_solve_explain(&d, &e), XD_OK);
    expect_text(e.gates[0].reason, "single call would be too long");
    expect_text(e.gates[1].reason, "batch would be too long");
}

static void refuse_pin(void) {
    expect_refusal(plain(XD_SOLVE_GETRF, 20, 0), "cannot be honoured");
}

TEST(long_kernels_are_declined_and_pins_fail_loudly) {
    in_child(refuse_pin, "XD_REQUIRE_TIER=llvm", NULL);
    in_child(refuse_pin, "XD_REQUIRE_TIER=cuda-f64", NULL);
    NEED_LLVM();
    in_child(stay_generic, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments),
        cmocka_unit_test(hot_solves_are_promoted_and_traced),
        cmocka_unit_test(kernels_come_from_the_disk_cache),
        cmocka_unit_test(without_a_generated_kernel_the_generic_one_runs),
        cmocka_unit_test(a_long_batch_uses_threads_and_a_task_does_not),
        cmocka_unit_test(long_kernels_are_declined_and_pins_fail_loudly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
