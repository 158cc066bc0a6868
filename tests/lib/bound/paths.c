/* The ways in which a bound or prepacked operand runs when no tier is pinned all give the same
 * bits: before and after promotion, on threads, prefetched and streamed. */
#include "tests/lib/bound/fixture.h"
#include "tests/support/modes.h"

#include <fenv.h>
#include <float.h>

static void scale_matrix(matrix_t *x, double factor) {
    for (int j = 0; j < x->cols; j++)
        for (int i = 0; i < x->rows; i++)
            matrix_set(x, i, j, matrix_get(x, i, j) * (random_between(0, 7) ? factor : 0));
}

static matrix_t call_in_mode(bound_t *b, const xd_gemm_packed_t *packed, int flushing,
                             int rounding) {
    matrix_copy(&b->p.c, &b->p.before);
    set_flushing(flushing);
    fesetround(rounding);
    const xd_status_t status = xd_gemm_call_packed(packed, other_of(b)->data, b->p.c.data);
    fesetround(FE_TONEAREST);
    set_flushing(0);
    assert_int_equal(status, XD_OK);
    return matrix_clone(&b->p.c);
}

/* The cold operand has a registry of its own, in which it is used too seldom to get hot. Tuning may
 * take the other back to the generic kernel at any time, so the test counts the calls that ran on
 * generated code. */
TEST(promotion_changes_no_bit_in_any_mode) {
    NEED_LLVM();
    static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    const int rounds = by_effort(10, 30, 300);
    int generated = 0;
    for (int round = 0; round < rounds; round++) {
        bound_t b = random_bound();
        const double tiny = b.p.shape.datatype == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN;
        scale_matrix(other_of(&b), tiny * (round % 2 ? 4 : 0.5));
        scale_matrix(&b.p.before, 2 * tiny);
        xd_registry_t *registry = xd_registry_create();
        xd_gemm_packed_t *cold = bind_with(&b, 0, registry), *hot = bind_with(&b, 0, NULL);
        assert_int_equal(xd_gemm_promote_packed(hot), XD_OK);
        for (int mode = 0; mode < 4; mode++) {
            const int flushing = random_between(0, FLUSH_MODES - 1);
            matrix_t before = call_in_mode(&b, cold, flushing, roundings[mode]);
            assert_string_equal(xd_last_tier(), "generic");
            matrix_t after = call_in_mode(&b, hot, flushing, roundings[mode]);
            generated += strcmp(xd_last_tier(), "llvm") == 0;
            expect_same_bits(&before, &after);
            matrix_free(&before);
            matrix_free(&after);
        }
        xd_gemm_release_registry(registry);
        xd_gemm_release_packed(cold);
        xd_gemm_release_packed(hot);
        problem_free(&b.p);
    }
    assert_in_range(generated, 3 * rounds, 4 * rounds);
}

/* Each batch has a few megabytes, and so is prefetched and shared among threads. */
TEST(a_long_batch_equals_its_loop) {
    for (int round = 0; round < by_effort(8, 24, 200); round++) {
        bound_t b = random_bound();
        const xd_gemm_shape_t *s = &b.p.shape;
        xd_gemm_packed_t *packed = bind_with(&b, round % 3 ? 0 : XD_GEMM_FLAG_STREAM, NULL);
        if (round % 2)
            xd_gemm_promote_packed(packed);
        const int elements = (b.left ? s->n : s->m) * (s->k + (b.left ? s->m : s->n));
        expect_batch_as_loop(packed, s, b.left, 2 + 300000 / elements, 1, round % 5 ? 1 : 0,
                             round % 4 == 3 ? 3 : 0);
        xd_gemm_release_packed(packed);
        problem_free(&b.p);
    }
}

TEST(narrow_items_that_lie_like_one_run_as_one) {
    for (int round = 0; round < 24; round++) {
        const bool left = round % 2;
        const int width = 1 + round / 8;
        bound_t b =
            bound_create(shape_of(round / 4 % 2 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN",
                                  left ? 23 : width, left ? width : 23, 11, 0, 1, round / 2 % 2),
                         left, 25);
        xd_gemm_packed_t *packed = bind_with(&b, round % 3 ? 0 : XD_GEMM_FLAG_STREAM, NULL);
        expect_batch_as_loop(packed, &b.p.shape, left, random_between(16, 200), 1, 1, 0);
        xd_gemm_release_packed(packed);
        problem_free(&b.p);
    }
}

/* A matrix at the end of its pages is aligned to a cache line if its columns are whole lines. Only
 * the table's kernel streams, also for a dense operand that has been promoted. */
TEST(streaming_stores_change_no_bit) {
    for (int round = 0; round < by_effort(12, 48, 400); round++) {
        const bool left = round % 3 == 0, dense = round % 3 == 1, aligned = round % 4 != 0;
        const int rows = random_between(1, 30), cols = random_between(1, round % 5 ? 30 : 400);
        const int width = round % 6 == 5
                              ? 4000
                              : 16 * random_between(2, 12) + (aligned ? 0 : random_between(1, 15));
        const xd_gemm_shape_t shape =
            shape_of(round / 2 % 2 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN", left ? rows : width,
                     left ? width : rows, cols, 0, round % 7 ? 1 : -2, 0);
        bound_t b = bound_create(shape, left, dense ? 100 : 20);
        matrix_free(&b.p.c);
        b.p.c = matrix_clone(&b.p.before);
        xd_gemm_packed_t *packed = bind_with(&b, XD_GEMM_FLAG_STREAM, NULL);
        if (round % 8 == 1)
            xd_gemm_promote_packed(packed);
        bound_call(&b, packed);
        if (aligned && !left)
            assert_string_equal(xd_last_tier(), "generic");
        expect_dense_bits(&b);
        xd_gemm_release_packed(packed);
        problem_free(&b.p);
    }
}

TEST(work_past_the_cache_streams_by_itself) {
    NEED_LLVM();
    bound_t b = bound_create(shape_of(XD_DATATYPE_F64, "NN", 40, 24, 2, 0, 1, 0), false, 100);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    assert_false(xd_gemm_skips_zeros(packed));
    xd_gemm_promote_packed(packed);
    assert_string_equal(expect_batch_as_loop(packed, &b.p.shape, false, 100, 1, 1, 0), "llvm");
    assert_string_equal(expect_batch_as_loop(packed, &b.p.shape, false, 6400, 1, 1, 0), "generic");
    xd_gemm_release_packed(packed);
    problem_free(&b.p);
}

/* The large shapes are kept in the driver's panels. */
TEST(the_strided_call_takes_dense_and_prepacked_operands) {
    for (int round = 0; round < 16; round++) {
        const bool left = round % 2, large = round / 2 % 4 == 0;
        bound_t b = bound_create(large ? vary_shape(left ? 300 : 30, left ? 30 : 300, 300)
                                       : random_shape(30),
                                 left, 100);
        const xd_gemm_config_t *config = dispatch(b.p.shape, NULL);
        xd_gemm_packed_t *packed =
            round < 8 ? (left ? xd_gemm_pack_a : xd_gemm_pack_b)(config, fixed_of(&b)->data)
                      : bind_with(&b, 0, NULL);
        assert_false(xd_gemm_skips_zeros(packed));
        bound_call(&b, packed);
        expect_right(&b.p);
        for (int c_stride = -1; c_stride <= 1; c_stride++)
            for (int ntasks = 0; ntasks <= 2; ntasks += 2)
                expect_batch_as_loop(packed, &b.p.shape, left, c_stride > 0 ? 17 : 3, 1, c_stride,
                                     ntasks);
        xd_gemm_release_packed(packed);
        problem_free(&b.p);
    }
}

typedef struct {
    const bound_t *problem;
    const xd_gemm_packed_t *packed;
} shared_t;

static void call_often(int number, void *context) {
    const shared_t *shared = context;
    const bound_t *b = shared->problem;
    matrix_t c = matrix_clone(&b->p.before);
    (void)number;
    for (int i = 0; i < 300; i++) {
        assert_int_equal(xd_gemm_call_packed(shared->packed, b->p.a.data, c.data), XD_OK);
        expect_same_bits(&c, &b->p.c);
    }
    matrix_free(&c);
}

TEST(threads_share_an_operand_while_it_warms_up) {
    bound_t b = plain_bound(12, 9, 24, false);
    xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
    bound_call(&b, packed);
    run_threads(call_often, &(shared_t){&b, packed}, 4);
    xd_gemm_release_packed(packed);
    problem_free(&b.p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promotion_changes_no_bit_in_any_mode),
        cmocka_unit_test(a_long_batch_equals_its_loop),
        cmocka_unit_test(narrow_items_that_lie_like_one_run_as_one),
        cmocka_unit_test(streaming_stores_change_no_bit),
        cmocka_unit_test(work_past_the_cache_streams_by_itself),
        cmocka_unit_test(the_strided_call_takes_dense_and_prepacked_operands),
        cmocka_unit_test(threads_share_an_operand_while_it_warms_up),
    };
    if (!xd_isa()) {
        printf("SKIP bound paths: %s\n", xd_last_error());
        return 77;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
