/* A bound operand from its binding to its release: the arguments, the registry, the trace, the disk
 * cache and the memory. Each test runs xd in a child, with settings of its own. */
#include "tests/lib/bound/fixture.h"

#include <malloc.h>
#include <math.h>

static void refuse_bad_arguments(void) {
    bound_t b = plain_bound(6, 6, 6, true);
    const xd_gemm_config_t *config = dispatch(b.p.shape, NULL);
    assert_null(xd_gemm_bind_a(NULL, b.p.a.data));
    expect_text(xd_last_error(), "config is NULL");
    assert_null(xd_gemm_bind_b(config, NULL));
    expect_text(xd_last_error(), "b is NULL");
    xd_gemm_packed_t *forms[] = {bind_with(&b, 0, NULL), xd_gemm_pack_a(config, b.p.a.data)};
    const void *x = b.p.b.data;
    void *c = b.p.c.data;
    matrix_protect(&b.p.c, false);
    for (int i = 0; i < COUNT(forms); i++) {
        const xd_gemm_packed_t *p = forms[i];
        expect_error(xd_gemm_call_packed(p, NULL, c), XD_ERROR_ARGUMENT, "other is NULL");
        expect_error(xd_gemm_call_packed(p, x, NULL), XD_ERROR_ARGUMENT, "c is NULL");
        expect_error(xd_gemm_strided_packed(p, NULL, 0, c, 36, 2), XD_ERROR_ARGUMENT,
                     "other is NULL");
        expect_error(xd_gemm_strided_packed(p, x, 0, NULL, 36, 2), XD_ERROR_ARGUMENT, "c is NULL");
        expect_error(xd_gemm_strided_packed(p, x, 0, c, 5, 2), XD_ERROR_ARGUMENT,
                     "identical or disjoint");
        expect_error(xd_gemm_strided_packed(p, x, INT64_MAX, c, 36, 3), XD_ERROR_ARGUMENT,
                     "stride_other is");
        expect_error(xd_gemm_strided_packed(p, x, 0, c, 0, INT64_MIN), XD_ERROR_ARGUMENT,
                     "batchsize");
        expect_error(xd_gemm_strided_packed_task(p, x, 0, c, 0, 1, 2, 2), XD_ERROR_ARGUMENT,
                     "tid is 2");
        assert_int_equal(xd_gemm_strided_packed(p, NULL, 0, NULL, 0, 0), XD_OK);
        xd_gemm_release_packed(forms[i]);
    }
    expect_error(xd_gemm_strided_packed(NULL, x, 0, c, 0, 1), XD_ERROR_ARGUMENT, "packed is NULL");
    expect_error(xd_gemm_promote_packed(NULL), XD_ERROR_ARGUMENT, "packed is NULL");
    expect_error(xd_gemm_explain_packed(NULL, &(xd_explanation_t){.count = 0}), XD_ERROR_ARGUMENT,
                 "packed is NULL");
    assert_string_equal(xd_gemm_tier_packed(NULL), "");
    assert_null(xd_gemm_listing_packed(NULL, XD_LISTING_IR));
    assert_false(xd_gemm_skips_zeros(NULL));
}

TEST(bad_arguments_are_named_and_leave_c_alone) {
    in_child(refuse_bad_arguments, NULL);
}

static bool skips(xd_data_t type, int n, double alpha, const void *a) {
    const float narrow = (float)alpha;
    const xd_gemm_config_t *config =
        xd_gemm_dispatch(type, 'N', 'N', 3, n, 3, 3, 3, 3,
                         type == XD_DATATYPE_F64 ? (const void *)&alpha : &narrow, NULL, NULL);
    xd_gemm_packed_t *packed = xd_gemm_bind_a(config, a);
    assert_non_null(packed);
    const bool skipped = xd_gemm_skips_zeros(packed);
    xd_gemm_release_packed(packed);
    return skipped;
}

static void decide_what_is_sparse(void) {
    for (int n = 1; n <= 1000; n *= 10) {
        assert_true(skips(XD_DATATYPE_F64, n, 1, (double[9]){1, -0.0, NAN, 1, 1}));
        assert_false(skips(XD_DATATYPE_F64, n, 1, (double[9]){1, 1e-320, NAN, 1, 1}));
    }
    assert_true(skips(XD_DATATYPE_F32, 5, 2, (float[9]){1}));
    assert_false(skips(XD_DATATYPE_F64, 5, 0, NULL));
    const float a[18] = {0, 1}, b[6] = {2, 3};
    float c[6];
    xd_gemm_packed_t *packed = xd_gemm_bind_a(
        xd_gemm_dispatch(XD_DATATYPE_C32, 'N', 'N', 3, 1, 3, 3, 3, 3, NULL, NULL, NULL), a);
    assert_false(xd_gemm_skips_zeros(packed));
    assert_int_equal(xd_gemm_strided_packed(packed, b, 0, c, 0, 2), XD_OK);
    assert_true(c[0] == -3 && c[1] == 2 && c[2] == 0);
    xd_gemm_release_packed(packed);
}

TEST(the_type_and_the_matrix_decide_whether_zeros_are_skipped) {
    in_child(decide_what_is_sparse, NULL);
}

/* Two operands with equal contents share a slot, and a third has another value. */
static void use_three_operands(void) {
    bound_t b = plain_bound(20, 10, 40, false);
    xd_gemm_packed_t *packed[3] = {bind_with(&b, 0, NULL), bind_with(&b, 0, NULL)};
    matrix_set(&b.p.b, 0, 0, 7);
    packed[2] = bind_with(&b, 0, NULL);
    for (int i = 0; i < 3000; i++)
        bound_call(&b, packed[i % 3]);
    expect_dense_bits(&b);
    for (int i = 0; i < COUNT(packed); i++)
        xd_gemm_release_packed(packed[i]);
}

TEST(the_trace_and_the_summary_show_it) {
    NEED_TRACE();
    const char *summary =
        in_child(use_three_operands, "XD_GEMM_PRINT=0", "XD_GEMM_JIT_WARMUP=1", NULL);
    assert_int_equal(
        count_lines_with(summary, "event=shape op=bound_b type=f64 trans=NN sizes=40x20x10 "), 2);
    assert_int_equal(count_lines_with(summary, " calls=2000 "), 1);
    assert_int_equal(count_lines_with(summary, " calls=1000 "), 1);
    const char *trace = in_child(use_three_operands, "XD_GEMM_PRINT=1", NULL);
    assert_int_equal(count_lines_with(trace, "event=bind op=bound_b"), 3);
}

static void warm_up_by_calls(void) {
    bound_t b = plain_bound(30, 30, 9, true);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    assert_string_equal(xd_gemm_tier_packed(packed), "generic");
    for (int i = 0; i < 20; i++)
        bound_call(&b, packed);
    xd_registry_wait(NULL);
    assert_string_equal(xd_gemm_tier_packed(packed), "llvm");
    xd_gemm_release_packed(packed);
}

static void promote_and_count(void) {
    bound_t b = plain_bound(30, 30, 9, true);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    xd_gemm_promote_packed(packed);
    bound_call(&b, packed);
    assert_string_equal(xd_last_tier(), "llvm");
    expect_dense_bits(&b);
    xd_cache_info_t cache;
    xd_cache_info(&cache);
    fprintf(stderr, "compiled %d, loaded %d\n", (int)cache.compiled, (int)cache.loaded);
    xd_gemm_release_packed(packed);
}

TEST(calls_promote_it_and_the_disk_cache_keeps_its_kernel) {
    NEED_LLVM();
    in_child(warm_up_by_calls, NULL);
    if (!XD_CACHE)
        SKIP("xd was built without the cache");
    char setting[] = "XD_CACHE_DIR=/tmp/xd-bound-XXXXXX";
    const char *folder = mkdtemp(strchr(setting, '/'));
    assert_non_null(folder);
    expect_text(in_child(promote_and_count, "XD_CACHE=1", setting, NULL), "compiled 1, loaded 0");
    expect_text(in_child(promote_and_count, "XD_CACHE=1", setting, NULL), "compiled 0, loaded 1");
    remove_tree(folder);
}

static void stay_generic(void) {
    bound_t b = plain_bound(30, 30, 9, true);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    assert_int_equal(xd_gemm_promote_packed(packed), XD_OK);
    bound_call(&b, packed);
    assert_string_equal(xd_last_tier(), "generic");
    expect_dense_bits(&b);
    xd_gemm_release_packed(packed);
}

TEST(it_runs_without_a_compiler) {
    in_child(stay_generic, "XD_MODULE_PATH=/nonexistent", NULL);
    in_child(stay_generic, "XD_GEMM_JIT_MAX=0", NULL);
}

static void explain_and_list(void) {
    bound_t b = plain_bound(20, 10, 16, false), huge = plain_bound(200, 200, 16, false);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    xd_explanation_t e;
    assert_int_equal(xd_gemm_explain_packed(packed, &e), XD_OK);
    assert_true(e.count == 1 && e.gates[0].passed);
    expect_text(e.gates[0].plan, "vectors along the rows");
    char *code = xd_gemm_listing_packed(packed, XD_LISTING_IR);
    expect_text(code, "define");
    free(code);
    assert_null(xd_gemm_listing_packed(packed, XD_LISTING_PTX));
    expect_text(xd_last_error(), "only on the CPU");
    xd_gemm_release_packed(packed);
    packed = bind_with(&huge, 0, NULL);
    assert_int_equal(xd_gemm_explain_packed(packed, &e), XD_OK);
    expect_text(e.gates[0].reason, "over 4096 nonzeros");
    xd_gemm_release_packed(packed);
}

static void refuse_what_the_pin_cannot_run(void) {
    bound_t b = bound_create(shape_of(XD_DATATYPE_F64, "NN", 8, 200, 200, 0, 1, 0), false, 20);
    assert_null(xd_gemm_bind_b(dispatch(b.p.shape, NULL), b.p.b.data));
    expect_text(xd_last_error(),
                "XD_REQUIRE_TIER=llvm cannot be honoured: an operand with over 4096");
}

TEST(it_is_explained_and_a_pin_is_honoured) {
    NEED_LLVM();
    in_child(explain_and_list, NULL);
    in_child(refuse_what_the_pin_cannot_run, "XD_REQUIRE_TIER=llvm", NULL);
}

/* A band of three diagonals, on which each result is exact. */
static void run_large_operator(void) {
    enum { N = 5000, WIDTH = 10 };
    float *band = calloc((size_t)N * N, sizeof *band);
    static float x[N * WIDTH], y[N * WIDTH];
    assert_non_null(band);
    for (int64_t i = 1; i < N - 1; i++)
        for (int64_t j = -1; j <= 1; j++)
            band[i + (i + j) * N] = j ? 1 : -2;
    for (int i = 0; i < N * WIDTH; i++)
        x[i] = (float)(i % N % 1000 * (i % N % 1000));
    xd_gemm_packed_t *packed = xd_gemm_bind_a(
        xd_gemm_dispatch(XD_DATATYPE_F32, 'N', 'N', N, WIDTH, N, N, N, N, NULL, NULL, NULL), band);
    assert_true(xd_gemm_skips_zeros(packed));
    assert_int_equal(xd_gemm_promote_packed(packed), XD_OK);
    assert_int_equal(xd_gemm_call_packed(packed, x, y), XD_OK);
    for (int i = 0; i < N * WIDTH; i++)
        assert_true(y[i] == (i % N == 0 || i % N == N - 1 ? 0 : x[i - 1] - 2 * x[i] + x[i + 1]));
    xd_gemm_release_packed(packed);
    free(band);
}

TEST(an_operator_may_be_5000_square) {
    in_child(run_large_operator, NULL);
}

/* Each operand has other values, and gets hot. They leave room for one that is promoted by a call.
 */
static void bind_without_end(void) {
    bound_t b = plain_bound(4, 4, 8, false);
    xd_registry_t *registry = xd_registry_create();
    size_t settled = 0;
    for (int i = 0; i < 6000; i++) {
        if (i == 2000)
            xd_registry_wait(registry);
        settled = i == 2000 ? mallinfo2().uordblks : settled;
        matrix_set(&b.p.b, 0, 0, 1 + i);
        xd_gemm_packed_t *packed = bind_with(&b, 0, registry);
        assert_int_equal(xd_gemm_strided_packed(packed, b.p.a.data, 0, b.p.c.data, 0, 10), XD_OK);
        xd_gemm_release_packed(packed);
    }
    assert_in_range(mallinfo2().uordblks, 1, settled + 16384);
    expect_dense_bits(&b);
    matrix_set(&b.p.b, 0, 0, -1);
    xd_gemm_packed_t *last = bind_with(&b, 0, registry);
    xd_gemm_promote_packed(last);
    assert_string_equal(xd_gemm_tier_packed(last), XD_LLVM ? "llvm" : "generic");
    xd_gemm_release_registry(registry);
    xd_gemm_release_packed(last);
}

TEST(binding_without_end_takes_bounded_memory) {
    if (is_sanitised())
        SKIP("a sanitiser has an allocator of its own");
    in_child(bind_without_end, NULL);
}

/* The build is queued when the operand goes, and another with its contents gets the kernel. */
static void release_before_the_build(void) {
    bound_t b = plain_bound(30, 30, 9, true);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    assert_int_equal(xd_gemm_strided_packed(packed, b.p.b.data, 0, b.p.c.data, 0, 20), XD_OK);
    xd_gemm_release_packed(packed);
    xd_registry_wait(NULL);
    packed = bind_with(&b, 0, NULL);
    for (int i = 0; i < 10; i++)
        bound_call(&b, packed);
    assert_string_equal(xd_last_tier(), "llvm");
    expect_dense_bits(&b);
    xd_gemm_release_packed(packed);
}

TEST(its_kernel_outlasts_it) {
    NEED_LLVM();
    in_child(release_before_the_build, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_named_and_leave_c_alone),
        cmocka_unit_test(the_type_and_the_matrix_decide_whether_zeros_are_skipped),
        cmocka_unit_test(the_trace_and_the_summary_show_it),
        cmocka_unit_test(calls_promote_it_and_the_disk_cache_keeps_its_kernel),
        cmocka_unit_test(it_runs_without_a_compiler),
        cmocka_unit_test(it_is_explained_and_a_pin_is_honoured),
        cmocka_unit_test(an_operator_may_be_5000_square),
        cmocka_unit_test(binding_without_end_takes_bounded_memory),
        cmocka_unit_test(its_kernel_outlasts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
