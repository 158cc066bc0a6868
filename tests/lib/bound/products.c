/* The results of bound operands, on the tier that XD_REQUIRE_TIER names. */
#include "tests/lib/bound/fixture.h"
#include "tests/support/gemm/pinned.h"

#include <fenv.h>
#include <math.h>

static void expect_subject_ran(const xd_gemm_packed_t *packed) {
    assert_true(xd_gemm_skips_zeros(packed));
    assert_string_equal(xd_gemm_tier_packed(packed), subject().tier);
    assert_string_equal(xd_last_tier(), subject().tier);
}

static void release(bound_t *b, xd_gemm_packed_t *packed) {
    xd_gemm_release_packed(packed);
    problem_free(&b->p);
}

/* Generated kernels take far longer to make than to test. */
static int rounds(int usual) {
    const int count = by_effort(usual / 4, usual, 8 * usual);
    return strcmp(subject().tier, "llvm") == 0 ? count : 6 * count;
}

TEST(a_bound_operand_gives_the_bits_of_the_dense_call) {
    for (int i = 0; i < rounds(48); i++) {
        bound_t b = random_bound();
        matrix_t kept = matrix_clone(fixed_of(&b));
        xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
        matrix_fill(fixed_of(&b), NAN);
        matrix_protect(other_of(&b), true);
        if (b.p.shape.beta == 0)
            matrix_fill(&b.p.before, NAN);
        matrix_copy(&b.p.c, &b.p.before);
        feclearexcept(FE_ALL_EXCEPT);
        assert_int_equal(xd_gemm_call_packed(packed, other_of(&b)->data, b.p.c.data), XD_OK);
        assert_false(fetestexcept(FE_INVALID | FE_OVERFLOW));
        expect_subject_ran(packed);
        matrix_copy(fixed_of(&b), &kept);
        expect_dense_bits(&b);
        if (i % 2)
            expect_batch_as_loop(packed, &b.p.shape, b.left, random_between(1, 20),
                                 random_between(-1, 2), random_between(-1, 2),
                                 random_between(0, 3));
        matrix_free(&kept);
        release(&b, packed);
    }
}

/* Element (i, x) of C, with i a row of the bound matrix. */
static double result_at(const bound_t *b, int i, int x) {
    return matrix_get(&b->p.c, b->left ? i : x, b->left ? x : i);
}

TEST(an_infinity_reaches_only_the_rows_that_have_a_nonzero_for_it) {
    for (int round = 0; round < rounds(8); round++) {
        const int rows = random_between(8, 40), cols = random_between(4, 30),
                  width = random_between(2, 20);
        bound_t b = plain_bound(rows, cols, width, round % 2);
        const int p = random_between(0, cols - 1), x = random_between(0, width - 1);
        matrix_set(other_of(&b), b.left ? p : x, b.left ? x : p, INFINITY);
        xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
        feclearexcept(FE_ALL_EXCEPT);
        bound_call(&b, packed);
        assert_false(fetestexcept(FE_INVALID));
        expect_subject_ran(packed);
        for (int i = 0; i < rows; i++) {
            const double value = matrix_get(fixed_of(&b), b.left ? i : p, b.left ? p : i);
            for (int j = 0; j < width; j++)
                assert_true(j == x && value != 0 ? result_at(&b, i, j) == value * INFINITY
                                                 : isfinite(result_at(&b, i, j)));
        }
        release(&b, packed);
    }
}

TEST(an_operator_may_be_zero_or_hold_an_infinity_or_a_nan) {
    for (int round = 0; round < 4; round++) {
        const bool left = round % 2, odd = round / 2;
        bound_t b = bound_create(shape_of(XD_DATATYPE_F32, "NN", 19, 19, 7, 1, 2, 0.5), left, 0);
        matrix_fill(other_of(&b), 1);
        matrix_fill(&b.p.before, 6);
        if (odd) {
            matrix_set(fixed_of(&b), 3, 3, NAN);
            matrix_set(fixed_of(&b), 5, 5, -INFINITY);
        }
        xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
        bound_call(&b, packed);
        expect_subject_ran(packed);
        for (int i = 0; i < 19; i++)
            for (int x = 0; x < 19; x++)
                assert_true(odd && i == 3 ? isnan(result_at(&b, i, x))
                                          : result_at(&b, i, x) == (odd && i == 5 ? -INFINITY : 3));
        release(&b, packed);
    }
}

static void add_place(void *element, int row, int column, void *context) {
    (void)context;
    *(double *)element += row + 100 * column;
}

TEST(an_epilogue_follows_each_item) {
    static const double bias[20] = {1, -2, 3, -4, 5, -6, 7};
    for (int round = 0; round < 4; round++) {
        bound_t b = plain_bound(17, 12, round < 2 ? 11 : 1, round % 2);
        xd_gemm_desc_t desc = desc_of(b.p.shape, XD_PLACEMENT_HOST);
        desc.epilogue = (xd_epilogue_t){XD_BIAS_BY_ROW, XD_ACTIVATION_RELU, bias, .map = add_place};
        const xd_gemm_config_t *config = dispatch_desc(desc, NULL);
        xd_gemm_packed_t *packed =
            (b.left ? xd_gemm_bind_a : xd_gemm_bind_b)(config, fixed_of(&b)->data);
        bound_call(&b, packed);
        expect_subject_ran(packed);
        matrix_t bound = matrix_clone(&b.p.c);
        problem_call(&b.p, config);
        expect_same_bits(&bound, &b.p.c);
        expect_batch_as_loop(packed, &b.p.shape, b.left, 20, 1, 1, 0);
        matrix_free(&bound);
        release(&b, packed);
    }
}

/* So many rows of X and Y are copied that they do not fit the stack. */
static void run_tall_operator(int number, void *context) {
    (void)number, (void)context;
    for (int rows = 150; rows < 400; rows += 200) {
        bound_t b = bound_create(shape_of(XD_DATATYPE_F64, "NN", rows, 21, 300, 0, 1, 1), true, 1);
        xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
        bound_call(&b, packed);
        expect_subject_ran(packed);
        expect_dense_bits(&b);
        release(&b, packed);
    }
}

TEST(copies_of_any_size_fit_a_small_stack) {
    run_on_small_stack(run_tall_operator, NULL);
}

TEST(leading_dimensions_may_pass_two_gigabytes_in_all) {
    for (int left = 0; left < 2; left++) {
        xd_gemm_shape_t shape = shape_of(XD_DATATYPE_F64, "NN", 9, 9, 9, 0, 1, 1);
        shape.lda = shape.ldb = shape.ldc = 1 << 27;
        bound_t b = bound_create(shape, left, 30);
        xd_gemm_packed_t *packed = bind_with(&b, 0, NULL);
        bound_call(&b, packed);
        expect_subject_ran(packed);
        expect_dense_bits(&b);
        release(&b, packed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bound_operand_gives_the_bits_of_the_dense_call),
        cmocka_unit_test(an_infinity_reaches_only_the_rows_that_have_a_nonzero_for_it),
        cmocka_unit_test(an_operator_may_be_zero_or_hold_an_infinity_or_a_nan),
        cmocka_unit_test(an_epilogue_follows_each_item),
        cmocka_unit_test(copies_of_any_size_fit_a_small_stack),
        cmocka_unit_test(leading_dimensions_may_pass_two_gigabytes_in_all),
    };
    require_pins();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
