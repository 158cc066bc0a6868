/* What dispatch makes of its arguments, and how bad ones are refused. */
#include "tests/support/gemm/problem.h"

#include <limits.h>

#define F64 XD_DATATYPE_F64

static const double ones[64] = {1, 1, 1, 1, 1, 1, 1, 1};
static double c[64];

static void expect_refusal(xd_status_t status, const char *part) {
    static const double zeros[64];
    expect_error(status, XD_ERROR_ARGUMENT, part);
    assert_memory_equal(c, zeros, sizeof c);
}

static const struct {
    xd_gemm_shape_t shape;
    const char *message;
} bad_shapes[] = {
    {{F64, 'N', 'N', 5, 5, 5, 2, 5, 5, 1, 1}, "lda is 2, but must be at least 5"},
    {{F64, 'T', 'N', 2, 5, 5, 2, 5, 5, 1, 1}, "lda is 2, but must be at least 5"},
    {{F64, 'N', 'N', 5, 2, 5, 5, 4, 5, 1, 1}, "ldb is 4"},
    {{F64, 'N', 'T', 5, 6, 5, 5, 5, 5, 1, 1}, "ldb is 5, but must be at least 6"},
    {{F64, 'N', 'N', 5, 5, 5, 5, 5, -5, 1, 1}, "ldc is -5"},
    {{F64, 'N', 'N', 0, 5, 5, 0, 5, 1, 1, 1}, "lda is 0, but must be at least 1"},
    {{F64, 'N', 'N', -3, 5, 5, 5, 5, 5, 1, 1}, "m is -3"},
    {{F64, 'N', 'N', 5, -1, 5, 5, 5, 5, 1, 1}, "n is -1"},
    {{F64, 'N', 'N', 5, 5, INT_MIN, 5, 5, 5, 1, 1}, "k is -2147483648"},
    {{F64, 'X', 'N', 5, 5, 5, 5, 5, 5, 1, 1}, "transa is 'X'"},
    {{F64, 'N', 'x', 5, 5, 5, 5, 5, 5, 1, 1}, "transb is 'x'"},
    {{F64, 'N', 0, 5, 5, 5, 5, 5, 5, 1, 1}, "transb is the byte 0"},
    {{F64, 'N', 'N', 5, INT_MAX, 5, 5, 5, INT_MAX, 1, 1}, "ldc is 2147483647, so that the extent"},
    {{XD_DATATYPE_U8, 'N', 'N', 5, 5, 5, 5, 5, 5, 1, 1}, "datatype is 7"},
    {{(xd_data_t)256, 'N', 'N', 5, 5, 5, 5, 5, 5, 1, 1}, "datatype is 256"},
};

TEST(bad_shapes_are_refused_by_every_door) {
    xd_gemm_promote(dispatch(plain_shape(5, 5, 5), NULL)); /* a near miss must not hit it */
    for (int i = 0; i < COUNT(bad_shapes); i++) {
        const xd_gemm_shape_t s = bad_shapes[i].shape;
        const char *message = bad_shapes[i].message;
        const xd_gemm_desc_t desc = {sizeof desc, .shape = s};
        xd_gemm_config_t copy = {.flags = 99};
        assert_null(xd_gemm_dispatch(s.datatype, s.transa, s.transb, s.m, s.n, s.k, s.lda, s.ldb,
                                     s.ldc, ones, ones, NULL));
        expect_text(xd_last_error(), message);
        assert_false(xd_gemm_dispatch_cpy(&copy, s.datatype, s.transa, s.transb, s.m, s.n, s.k,
                                          s.lda, s.ldb, s.ldc, ones, ones, NULL));
        assert_null(xd_gemm_dispatch_desc(&desc, NULL));
        assert_false(xd_gemm_dispatch_desc_cpy(&copy, &desc, NULL));
        assert_int_equal(copy.flags, 99);
        if (s.datatype == F64)
            expect_refusal(xd_dgemm(s.transa, s.transb, s.m, s.n, s.k, 1, ones, s.lda, ones, s.ldb,
                                    1, c, s.ldc),
                           message);
    }
}

TEST(missing_data_is_refused) {
    const xd_gemm_config_t *config = dispatch(plain_shape(2, 2, 2), NULL), empty = {.flags = 0};
    xd_gemm_config_t copy;
    for (int settled = 0; settled < 2; settled++, xd_gemm_promote(config)) {
        expect_refusal(xd_gemm_call(config, NULL, ones, c), "a is NULL");
        expect_refusal(xd_gemm_call(config, ones, NULL, c), "b is NULL");
        expect_refusal(xd_gemm_call(config, ones, ones, NULL), "c is NULL");
        expect_refusal(xd_dgemm('N', 'N', 2, 2, 2, 1, ones, 2, NULL, 2, 1, c, 2), "b is NULL");
    }
    expect_refusal(xd_gemm_call(NULL, ones, ones, c), "config is NULL");
    expect_refusal(xd_gemm_call(&empty, ones, ones, c), "config is empty");
    expect_refusal(xd_gemm_promote(NULL), "config is NULL");
    assert_string_equal(xd_gemm_tier(&empty), "");
    assert_false(xd_gemm_config_cpy(&copy, NULL));
    expect_text(xd_last_error(), "cached is NULL");
    assert_false(xd_gemm_config_cpy(NULL, config));
    assert_false(xd_gemm_dispatch_cpy(NULL, F64, 'N', 'N', 2, 2, 2, 2, 2, 2, ones, ones, NULL));
    expect_text(xd_last_error(), "config is NULL");
    xd_gemm_release(NULL);
    xd_gemm_release_registry(NULL);
}

TEST(bad_batches_are_refused_before_any_item_runs) {
    const xd_gemm_config_t *config = dispatch(plain_shape(2, 2, 2), NULL);
    const void *in[] = {ones, ones, ones}, *holed[] = {ones, ones, NULL};
    void *out[] = {c, c, c};
    const int at[] = {0, 0, 0};
    expect_refusal(xd_gemm_batch(in, holed, out, 3, config), "b[2] is NULL");
    expect_refusal(xd_gemm_batch(NULL, in, out, 3, config), "a is NULL");
    expect_refusal(xd_gemm_batch(in, in, out, 3, NULL), "config is NULL");
    expect_refusal(xd_gemm_batch_task(in, in, out, 3, config, 2, 2), "tid is 2");
    expect_refusal(xd_gemm_index_task(ones, at, ones, at, c, at, 4, 0, 3, config, -1, 2),
                   "tid is -1");
    expect_refusal(xd_gemm_strided_task(ones, 0, ones, 0, c, 0, 3, config, 0, 0), "ntasks is 0");
    expect_refusal(xd_gemm_index(ones, at, ones, at, c, NULL, 4, 0, 3, config), "stride_c is NULL");
    expect_refusal(xd_gemm_index(ones, at, NULL, at, c, at, 4, 0, 3, config), "b is NULL");
    expect_refusal(xd_gemm_index(ones, at, ones, at, c, at, 1, 0, 3, config), "index_stride is 1");
    expect_refusal(xd_gemm_strided(ones, INT64_MAX / 9, ones, 0, c, 4, 3, config), "stride_a is");
    expect_refusal(xd_gemm_strided(ones, 0, ones, INT64_MIN, c, 4, 2, config), "overflows");
    expect_refusal(xd_gemm_strided(ones, 0, ones, 0, c, 4, INT64_MIN, config), "batchsize is");
    expect_refusal(xd_gemm_strided(ones, 0, ones, 0, c, 3, 2, config), "stride_c is 3");
}

TEST(interleaved_blocks_of_c_are_disjoint) {
    const xd_gemm_shape_t shape = {F64, 'N', 'N', 2, 2, 1, 2, 1, 6, 1, 1};
    double out[12] = {0};
    assert_int_equal(xd_gemm_strided(ones, 0, ones, 0, out, 2, 3, dispatch(shape, NULL)), XD_OK);
    for (int i = 0; i < 12; i++)
        assert_true(out[i] == 1);
    expect_refusal(xd_gemm_strided(ones, 0, ones, 0, c, 2, 4, dispatch(shape, NULL)),
                   "stride_c is 2");
}

TEST(bad_stacks_are_refused_before_any_item_runs) {
    xd_gemm_desc_t desc = {sizeof desc, .shape = plain_shape(0, 0, 0)};
    xd_gemm_item_t items[] = {{2, 2, 2, 0, 0, 0}, {2, -2, 2, 0, 0, 0}};
    expect_refusal(xd_gemm_stack(ones, ones, c, items, 2, &desc, NULL), "items[1]: n is -2");
    items[1] = (xd_gemm_item_t){2, 2, 2, 0, -1, 0};
    expect_refusal(xd_gemm_stack(ones, ones, c, items, 2, &desc, NULL),
                   "items[1]: the offset b is -1");
    items[1] = (xd_gemm_item_t){2, 2, 2, 0, 0, INT64_MAX / 8};
    expect_refusal(xd_gemm_stack(ones, ones, c, items, 2, &desc, NULL), "overflows");
    expect_refusal(xd_gemm_stack(NULL, ones, c, items, 1, &desc, NULL), "items[0]: a is NULL");
    expect_refusal(xd_gemm_stack(ones, ones, c, NULL, 1, &desc, NULL), "items is NULL");
    expect_refusal(xd_gemm_stack(ones, ones, c, items, -1, &desc, NULL), "count is -1");
    expect_refusal(xd_gemm_stack_task(ones, ones, c, items, 1, &desc, NULL, 3, 3), "tid is 3");
    desc.shape.transa = '?';
    expect_refusal(xd_gemm_stack(ones, ones, c, items, 1, &desc, NULL), "transa is '?'");
}

TEST(bad_packing_is_refused) {
    const xd_gemm_config_t *config = dispatch(plain_shape(2, 2, 2), NULL);
    assert_null(xd_gemm_pack_a(NULL, ones));
    assert_null(xd_gemm_pack_b(config, NULL));
    expect_text(xd_last_error(), "b is NULL");
    xd_gemm_packed_t *packed = xd_gemm_pack_a(config, ones);
    expect_refusal(xd_gemm_call_packed(NULL, ones, c), "packed is NULL");
    expect_refusal(xd_gemm_call_packed(packed, NULL, c), "other is NULL");
    expect_refusal(xd_gemm_call_packed(packed, ones, NULL), "c is NULL");
    xd_gemm_release_packed(packed);
    xd_gemm_release_packed(NULL);
}

TEST(bad_syrks_are_refused) {
    const xd_gemm_config_t *config = xd_syr2k_dispatch(F64, 2, 2, 2, 2, 2, NULL);
    xd_gemm_config_t copy = {.flags = 99};
    assert_ptr_equal(config, xd_syr2k_dispatch_rt(F64, 2, 2, 2, 2, 2, NULL, NULL));
    assert_null(xd_syrk_dispatch(F64, -3, 2, 2, 2, NULL));
    expect_text(xd_last_error(), "n is -3");
    assert_false(xd_syrk_dispatch_cpy(&copy, F64, 5, 2, 2, 5, NULL));
    expect_text(xd_last_error(), "lda is 2, but must be at least 5");
    assert_false(xd_syr2k_dispatch_cpy(&copy, F64, 5, 2, 5, 4, 5, NULL));
    expect_text(xd_last_error(), "ldb is 4");
    assert_int_equal(copy.flags, 99);
    assert_null(xd_syrk_dispatch_desc(
        &(xd_gemm_desc_t){sizeof(xd_gemm_desc_t), .shape = bad_shapes[9].shape}, NULL));
    expect_text(xd_last_error(), "transa is 'X'");
    expect_refusal(xd_syrk(config, 'X', 1, 1, ones, c), "uplo is 'X'");
    expect_refusal(xd_syrk(config, 'U', 1, 1, NULL, c), "a is NULL");
    expect_refusal(xd_syr2k(config, 'U', 1, 1, ones, NULL, c), "b is NULL");
    expect_refusal(xd_syrk(NULL, 'U', 1, 1, ones, c), "config is NULL");
    expect_refusal(xd_syrk_task(config, 'U', 1, 1, ones, c, 2, 2), "tid is 2");
    expect_refusal(xd_syrk(dispatch(plain_shape(2, 2, 2), NULL), 'U', 1, 1, ones, c),
                   "config is a GEMM's");
    expect_refusal(xd_gemm_call(config, ones, ones, c), "config is a SYRK's");
    expect_refusal(xd_gemm_strided(ones, 0, ones, 0, c, 0, 1, config), "config is a SYRK's");
}

TEST(descriptors_of_other_releases) {
    struct {
        xd_gemm_desc_t desc;
        int later_option[8];
    } newer = {{sizeof newer, .shape = plain_shape(3, 3, 3)}, {0}};
    assert_ptr_equal(xd_gemm_dispatch_desc(&newer.desc, NULL),
                     dispatch(plain_shape(3, 3, 3), NULL));
    newer.later_option[7] = 1;
    assert_null(xd_gemm_dispatch_desc(&newer.desc, NULL));
    expect_text(xd_last_error(), "does not know");
    newer.desc.size = 0;
    assert_null(xd_gemm_dispatch_desc(&newer.desc, NULL));
    expect_text(xd_last_error(), "desc->size is 0");
    assert_null(xd_gemm_dispatch_desc(NULL, NULL));
}

/* A descriptor of the first release ends with its shape. Here an unmapped page follows it. */
TEST(options_are_read_within_the_size) {
    enum { FIRST_SIZE = 56 };
    matrix_t page = matrix_create(F64, FIRST_SIZE / 8, 1, FIRST_SIZE / 8, AT_END);
    xd_gemm_desc_t desc = {FIRST_SIZE, .shape = plain_shape(3, 3, 3)};
    memcpy(page.data, &desc, FIRST_SIZE);
    assert_ptr_equal(xd_gemm_dispatch_desc(page.data, NULL), dispatch(desc.shape, NULL));
    matrix_free(&page);

    desc.size = sizeof desc;
    desc.accuracy = XD_ACCURACY_REPRODUCIBLE;
    assert_ptr_not_equal(dispatch_desc(desc, NULL), dispatch(desc.shape, NULL));
    expect_config_right(dispatch_desc(desc, NULL));
    desc.placement = XD_PLACEMENT_CUDA;
    assert_null(xd_syrk_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "only operands on the host");
    memset(&desc.placement, 0xff, sizeof desc.placement);
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "placement is -1");
    memcpy(&desc.accuracy, &(int){XD_ACCURACY_FULL + 1}, sizeof desc.accuracy);
    assert_null(xd_gemm_dispatch_desc(&desc, NULL));
    expect_text(xd_last_error(), "accuracy is 4");
}

TEST(spellings_of_one_shape_share_a_config) {
    const double one = 1, zero = 0, minus_zero = -0.0;
    const xd_gemm_config_t *config =
        xd_gemm_dispatch(F64, 'N', 'T', 3, 4, 5, 3, 4, 3, &one, &zero, NULL);
    for (int settled = 0; settled < 2; settled++, xd_gemm_promote(config)) {
        assert_ptr_equal(config,
                         xd_gemm_dispatch(F64, 'n', 't', 3, 4, 5, 3, 4, 3, NULL, NULL, NULL));
        assert_ptr_equal(
            config, xd_gemm_dispatch(F64, 'n', 'c', 3, 4, 5, 3, 4, 3, &one, &minus_zero, NULL));
        assert_ptr_equal(config,
                         xd_gemm_dispatch(F64, 'N', 'C', 3, 4, 5, 3, 4, 3, NULL, &zero, NULL));
    }
    xd_gemm_desc_t desc;
    memset(&desc, 0, sizeof desc);
    desc.size = sizeof desc;
    desc.shape = config->shape;
    memset(&desc.shape.transb + 1, 0xff, 2); /* the padding */
    assert_ptr_equal(config, xd_gemm_dispatch_desc(&desc, NULL));
    desc.shape = (xd_gemm_shape_t){F64, 'n', 'c', 3, 4, 5, 3, 4, 3, 1, -0.0};
    assert_ptr_equal(config, xd_gemm_dispatch_desc(&desc, NULL));
    assert_ptr_not_equal(config,
                         xd_gemm_dispatch(F64, 'N', 'T', 3, 4, 5, 3, 4, 3, &one, &one, NULL));
}

TEST(scalars_are_rounded_to_the_type) {
    const float alpha = 0.1F, beta = 1;
    const xd_gemm_shape_t shape = {XD_DATATYPE_F32, 'N', 'N', 2, 2, 2, 2, 2, 2, 0.1, 1 + 1e-12};
    assert_ptr_equal(dispatch(shape, NULL), xd_gemm_dispatch(XD_DATATYPE_F32, 'N', 'N', 2, 2, 2, 2,
                                                             2, 2, &alpha, &beta, NULL));
}

TEST(a_copy_owns_its_flags_and_stays_callable) {
    xd_gemm_config_t *cached = dispatch(plain_shape(6, 5, 4), NULL), copy;
    assert_true(xd_gemm_config_cpy(&copy, cached));
    copy.flags |= XD_GEMM_FLAG_NOLOCK;
    assert_int_equal(cached->flags, XD_GEMM_FLAGS_DEFAULT);
    xd_gemm_release(&copy);
    xd_gemm_release(cached);
    expect_config_right(&copy);
    expect_config_right(cached);
}

static void fail_in_own_way(int number, void *context) {
    (void)context;
    char expected[32];
    assert_string_equal(xd_last_error(), "");
    assert_string_equal(xd_last_tier(), "");
    snprintf(expected, sizeof expected, "m is %d,", -1 - number);
    for (int i = 0; i < 1000; i++)
        expect_error(xd_sgemm('N', 'N', -1 - number, 1, 1, 1, NULL, 1, NULL, 1, 1, NULL, 1),
                     XD_ERROR_ARGUMENT, expected);
}

TEST(errors_are_per_thread) {
    run_threads(fail_in_own_way, NULL, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_shapes_are_refused_by_every_door),
        cmocka_unit_test(missing_data_is_refused),
        cmocka_unit_test(bad_batches_are_refused_before_any_item_runs),
        cmocka_unit_test(interleaved_blocks_of_c_are_disjoint),
        cmocka_unit_test(bad_stacks_are_refused_before_any_item_runs),
        cmocka_unit_test(bad_packing_is_refused),
        cmocka_unit_test(bad_syrks_are_refused),
        cmocka_unit_test(descriptors_of_other_releases),
        cmocka_unit_test(options_are_read_within_the_size),
        cmocka_unit_test(spellings_of_one_shape_share_a_config),
        cmocka_unit_test(scalars_are_rounded_to_the_type),
        cmocka_unit_test(a_copy_owns_its_flags_and_stays_callable),
        cmocka_unit_test(errors_are_per_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
