/* Bound operands on the CUDA device give the values that they give on the CPU, and touch nothing
 * else. */
#include "tests/lib/bound/fixture.h"
#include "tests/support/gemm/mirror.h"

#include <math.h>

#define F64 XD_DATATYPE_F64
#define F32 XD_DATATYPE_F32

static const xd_gemm_config_t *placed_config(xd_gemm_shape_t shape) {
    const xd_gemm_desc_t desc = {sizeof desc, shape, XD_ACCURACY_REPRODUCIBLE,
                                 .placement = XD_PLACEMENT_CUDA};
    return dispatch_desc(desc, NULL);
}

/* Binds the operand from the host, or from a copy on the device that is gone before any call. */
static xd_gemm_packed_t *bind_placed(bound_t *b, bool from_device) {
    const mirror_t copy = mirror(fixed_of(b), XD_PLACEMENT_CUDA, 0);
    xd_gemm_packed_t *packed = (b->left ? xd_gemm_bind_a : xd_gemm_bind_b)(
        placed_config(b->p.shape), from_device ? copy.data : fixed_of(b)->data);
    OK(packed ? XD_OK : XD_ERROR_UNAVAILABLE);
    OK(xd_device_free(copy.buffer));
    return packed;
}

/* Blocks like `one`, side by side. */
static matrix_t blocks_like(const matrix_t *one, int count) {
    return matrix_create(one->type, one->rows, one->cols * count, one->ld, AT_END);
}

static void expect_same_values(const matrix_t *c, const matrix_t *expected) {
    assert_true(surroundings_intact(c));
    for (int j = 0; j < c->cols; j++)
        for (int i = 0; i < c->rows; i++) {
            const double got = matrix_get(c, i, j), wanted = matrix_get(expected, i, j);
            if (isnan(wanted) ? !isnan(got) : got != wanted)
                fail_msg("C(%d, %d) of %d x %d is %a, and not %a", i, j, c->rows, c->cols, got,
                         wanted);
        }
}

/* Runs a batch on both. `c_step` counts blocks: 1, 0 or -1. The other operand has an infinity,
 * which a skipped zero must not spread, and with beta = 0 C starts as NaN. */
static void check_batch(bound_t *b, const xd_gemm_packed_t *on_cpu, const xd_gemm_packed_t *on_gpu,
                        int count, int c_step) {
    matrix_t other = blocks_like(other_of(b), count), c = blocks_like(&b->p.c, count);
    matrix_set(&other, other.rows / 2, other.cols / 2, INFINITY);
    if (b->p.shape.beta == 0)
        matrix_fill(&c, NAN);
    matrix_t expected = matrix_clone(&c);
    const int64_t stride = other.ld * other_of(b)->cols, block = c.ld * b->p.c.cols;
    const size_t first = c_step < 0 ? (size_t)((count - 1) * block) * size_of(c.type) : 0;
    OK(xd_gemm_strided_packed(on_cpu, other.data, stride, (char *)expected.data + first,
                              c_step * block, count));
    const mirror_t x = mirror(&other, XD_PLACEMENT_CUDA, 1), y = mirror(&c, XD_PLACEMENT_CUDA, 1);
    if (count == 1)
        OK(xd_gemm_call_packed(on_gpu, x.data, y.data));
    else if (c_step > 0)
        OK(xd_gemm_strided_packed(on_gpu, x.data, stride, y.data, block, count));
    for (int tid = 0; count > 1 && c_step <= 0 && tid < 2; tid++)
        OK(xd_gemm_strided_packed_task(on_gpu, x.data, stride, y.data + first, c_step * block,
                                       count, tid, 2));
    assert_string_equal(xd_last_tier(), c.type == F64 ? "cuda-f64" : "cuda-f32");
    assert_string_equal(xd_gemm_tier_packed(on_gpu), xd_last_tier());
    unmirror(y, &c);
    OK(xd_device_free(x.buffer));
    expect_same_values(&c, &expected);
    matrix_free(&other);
    matrix_free(&c);
    matrix_free(&expected);
}

/* `plan` is part of what xd_gemm_explain_packed must say. It frees `b`. */
static void check_bound(bound_t b, const char *plan) {
    static int turn;
    xd_gemm_packed_t *on_cpu = bind_with(&b, 0, NULL), *on_gpu = bind_placed(&b, turn++ % 2);
    xd_explanation_t e;
    OK(xd_gemm_explain_packed(on_gpu, &e));
    expect_text(e.gates[0].plan, plan);
    OK(xd_gemm_promote_packed(on_gpu));
    assert_int_equal(xd_gemm_skips_zeros(on_gpu), xd_gemm_skips_zeros(on_cpu));
    check_batch(&b, on_cpu, on_gpu, 1, 1);
    check_batch(&b, on_cpu, on_gpu, 7, 1);
    check_batch(&b, on_cpu, on_gpu, 3, turn % 2 - 1);
    xd_gemm_release_packed(on_cpu);
    xd_gemm_release_packed(on_gpu);
    problem_free(&b.p);
}

/* Each config costs a compile too, so the cases share a few. With A bound, the columns of the data
 * and of C are contiguous, unless B is transposed; with B bound, it is their rows. */
static xd_gemm_shape_t small_shape(void) {
    return shape_of(F64, "NN", 19, 21, 11, 1, 0.7, 0);
}

static xd_gemm_shape_t deep_shape(void) {
    return shape_of(F32, "NT", 11, 37, 261, 2, -1.5, 0.3);
}

/* Its elements are summed in several lanes. */
static xd_gemm_shape_t dotted_shape(void) {
    return shape_of(F32, "TN", 3, 5, 1100, 1, 1, 1);
}

TEST(sparse_operands_are_compiled_in) {
    check_bound(bound_create(small_shape(), false, 20), "compiled in; groups of 7 rows");
    check_bound(bound_create(deep_shape(), true, 3), "the data and C in shared");
}

TEST(dense_operands_run_from_a_table) {
    check_bound(bound_create(small_shape(), true, 90), "a dense table");
    if (by_effort(0, 1, 1))
        check_bound(bound_create(deep_shape(), true, 100), "a dense table");
}

/* The first has too many nonzeros to compile and too many columns for shared memory, and the second
 * has partial sums. */
TEST(other_sparse_operands_run_from_a_table) {
    check_bound(bound_create(shape_of(F64, "NT", 5, 15, 1000, 1, 2, -1), false, 32),
                "a sparse table; groups of 1 rows, 32 columns to a block of 256 threads; nothing");
    check_bound(bound_create(dotted_shape(), true, 10), "a sparse table");
}

TEST(other_dense_operands_run_on_the_gemm) {
    check_bound(bound_create(dotted_shape(), false, 90), "FMA on tiles");
    if (by_effort(0, 0, 1))
        check_bound(bound_create(shape_of(F64, "NN", 67, 5, 65, 1, 1, 1), true, 90),
                    "FMA on tiles");
}

/* Its bias goes by the rows of C, which are the rows of Y with A bound, and its columns with B. */
TEST(an_epilogue_is_fused) {
    for (int left = 0; left <= by_effort(0, 0, 1); left++) {
        bound_t b = bound_create(shape_of(F32, "NN", 5, 3, 4, 1, 1, 0.5), left, 30);
        matrix_t bias = matrix_create(F32, 5, 1, 5, AT_END);
        const mirror_t placed = mirror(&bias, XD_PLACEMENT_CUDA, 0);
        xd_gemm_desc_t desc = {
            sizeof desc, b.p.shape, XD_ACCURACY_REPRODUCIBLE,
            .epilogue = {XD_BIAS_BY_ROW, XD_ACTIVATION_CLAMP, bias.data, .low = -0.5, .high = 0.7}};
        xd_gemm_packed_t *packed[2];
        for (int i = 0; i < 2; i++) {
            packed[i] = (left ? xd_gemm_bind_a : xd_gemm_bind_b)(dispatch_desc(desc, NULL),
                                                                 fixed_of(&b)->data);
            assert_true(xd_gemm_skips_zeros(packed[i]));
            desc.placement = XD_PLACEMENT_CUDA;
            desc.epilogue.bias = placed.data;
        }
        check_batch(&b, packed[0], packed[1], 30, 1);
        check_batch(&b, packed[0], packed[1], 2, 0);
        xd_gemm_release_packed(packed[0]);
        xd_gemm_release_packed(packed[1]);
        OK(xd_device_free(placed.buffer));
        matrix_free(&bias);
        problem_free(&b.p);
    }
}

TEST(random_operands) {
    for (int i = 0; i < by_effort(0, 0, 16); i++)
        check_bound(random_bound(), "groups of");
    check_bound(bound_create(small_shape(), true, random_between(0, 30)), "compiled in");
}

TEST(bad_operands_are_refused_and_nothing_is_written) {
    bound_t b = bound_create(small_shape(), false, 0);
    xd_gemm_packed_t *packed = bind_placed(&b, false);
    const mirror_t a = mirror(&b.p.a, XD_PLACEMENT_CUDA, 0),
                   c = mirror(&b.p.c, XD_PLACEMENT_CUDA, 0);
    expect_error(xd_gemm_call_packed(packed, b.p.a.data, c.data), XD_ERROR_PLACEMENT,
                 "other is 0x");
    expect_error(xd_gemm_call_packed(packed, a.data, b.p.c.data), XD_ERROR_PLACEMENT, "c is 0x");
    expect_error(xd_gemm_call_packed(packed, a.data, NULL), XD_ERROR_ARGUMENT, "c is NULL");
    expect_error(xd_gemm_call_packed(packed, c.data, c.data), XD_ERROR_ARGUMENT, "overlaps");
    expect_error(xd_gemm_strided_packed(packed, a.data, 1, c.data, 0, 2), XD_ERROR_ARGUMENT,
                 "8 bytes past the end");
    assert_null(xd_gemm_bind_b(placed_config(small_shape()), a.data + sizeof(double)));
    expect_text(xd_last_error(), "past the end");
    unmirror(c, &b.p.c);
    expect_same_bits(&b.p.c, &b.p.before);
    OK(xd_device_free(a.buffer));
    xd_gemm_release_packed(packed);
    problem_free(&b.p);
}

int main(void) {
    if (xd_device_wait(XD_PLACEMENT_CUDA) != XD_OK) {
        printf("SKIP operators on CUDA: %s\n", xd_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_operands_are_compiled_in),
        cmocka_unit_test(dense_operands_run_from_a_table),
        cmocka_unit_test(other_sparse_operands_run_from_a_table),
        cmocka_unit_test(other_dense_operands_run_on_the_gemm),
        cmocka_unit_test(an_epilogue_is_fused),
        cmocka_unit_test(random_operands),
        cmocka_unit_test(bad_operands_are_refused_and_nothing_is_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
