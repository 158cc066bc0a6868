/* What every tier must do. XD_REQUIRE_TIER names the one under test. */
#include "tests/support/gemm/pinned.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static const xd_data_t types[] = {XD_DATATYPE_F64, XD_DATATYPE_F32};
static const char *const transposes[] = {"NN", "NT", "TN", "TT"};
enum { FORMS = 8 };

/* One of the eight pairings of a type and transposes. */
static xd_gemm_shape_t form(int number, int m, int n, int k, double alpha, double beta) {
    return shape_of(types[number % 2], transposes[number / 2 % 4], m, n, k, 0, alpha, beta);
}

/* Runs the shape with a guard page after each operand, then with one before each, and then
 * misaligned. */
static void check(xd_gemm_shape_t shape, xd_registry_t *registry) {
    const xd_gemm_config_t *config = dispatch_pinned(shape, registry);
    const bool large = (double)shape.m * shape.n * shape.k > 1e6;
    for (placement_t placement = AT_END; placement <= (large ? AT_START : SHIFTED); placement++) {
        problem_t p = problem_create(shape, placement);
        matrix_protect(&p.a, true);
        matrix_protect(&p.b, true);
        feclearexcept(FE_ALL_EXCEPT);
        problem_call(&p, config);
        /* Computing with the signalling NaNs between the columns would raise an exception. */
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
        expect_right(&p);
        problem_free(&p);
    }
}

/* Whether a sweep should run this case. A generated kernel takes milliseconds to build, and a GPU's
 * a large part of a second, so their sweeps are sampled. */
static bool sampled(int light, int usual) {
    if (on_gpu())
        return random_between(1, by_effort(64, 32, 3) * light) == 1;
    const bool generic = strcmp(pinned_tier(), "generic") == 0;
    return random_between(1, by_effort(generic ? usual : 2 * light, generic ? 1 : usual, 1)) == 1;
}

TEST(every_row_remainder) {
    /* Past two of the tallest tiles: 64 rows of f32 in AVX-512. */
    for (int m = 1; m <= 133; m++)
        for (int f = 0; f < FORMS; f++)
            if (sampled(m <= 18 ? 4 : 24, m <= 18 ? 1 : 4))
                check(form(f, m, random_between(2, 14), random_between(1, 11), 1, 1), *state);
}

TEST(every_tile_edge) {
    for (int m = 1; m <= 26; m++)
        for (int n = 1; n <= 26; n++)
            if (sampled(20, 3))
                check(vary_shape(m, n, random_between(1, 13)), *state);
}

TEST(every_depth_remainder) {
    static const int depths[] = {1,  2,  3,  4,  5,  6,   7,   8,   9,   10,  11, 12,
                                 13, 15, 16, 17, 31, 255, 256, 257, 511, 512, 513};
    for (int i = 0; i < COUNT(depths); i++)
        for (int f = 0; f < FORMS; f++)
            if (sampled(8, 2))
                check(form(f, random_between(2, 40), random_between(2, 9), depths[i], -1, 0.5),
                      *state);
}

TEST(rows_columns_and_dot_products) {
    static const int depths[] = {1, 7, 8, 9, 15, 16, 17, 22, 29, 47, 100, 1024, 1030, 2100};
    for (int i = 0; i < COUNT(depths); i++)
        for (int length = 1; length <= 19; length += length < 6 ? 1 : 13)
            for (int turn = 0; turn < 8; turn++)
                if (sampled(20, 4))
                    check(turn % 2 ? vary_shape(1, length, depths[i])
                                   : vary_shape(length, 1, depths[i]),
                          *state);
}

/* On both sides of each limit in docs/numerics.md, with every remainder of a tile of dot products.
 */
TEST(dot_products_with_several_columns) {
    static const int sizes[] = {2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 32, 33, 48, 49},
                     depths[] = {28,  37,  63,  64,  71,  95,   96,   127, 128,
                                 139, 191, 192, 256, 257, 1024, 1030, 2100};
    for (int i = 0; i < (on_gpu() ? by_effort(1, 2, 10) : by_effort(12, 80, 1000)); i++) {
        const int m = sizes[random_between(0, COUNT(sizes) - 1)];
        const int n = sizes[random_between(0, COUNT(sizes) - 1)];
        check(shape_of(types[i % 2], "TN", m, n, depths[i % COUNT(depths)], i % 3, i % 5 ? 1 : -0.7,
                       i % 3 * 0.5),
              *state);
    }
    for (int i = 0; i < (on_gpu() ? 1 : by_effort(4, 2 * COUNT(depths), 200)); i++)
        check(vary_shape(1 + i % 2, 2 - i % 2, depths[i % COUNT(depths)]), *state);
}

/* With AVX2, A is then packed for xd_straddles_beyond_l1. */
TEST(columns_of_a_that_straddle_cache_lines) {
    for (int i = 0; i < (on_gpu() ? 1 : by_effort(4, 8, 100)); i++)
        check(shape_of(i % 2 ? XD_DATATYPE_F64 : XD_DATATYPE_F32, i / 2 % 2 ? "NT" : "NN",
                       45 + 2 * random_between(0, 8), random_between(24, 40),
                       random_between(230, 256), 0, i % 5 ? 1 : -0.7, i % 3 * 0.5),
              *state);
}

/* The sizes lie on both sides of those from which the rows of A are gathered. */
TEST(dot_products_of_gathered_rows) {
    static const int widths[] = {2, 3, 4, 5, 6, 12, 13, 31, 32, 43, 290},
                     depths[] = {96, 1030, 24, 64, 95, 23, 63, 139, 515, 1024, 2100};
    for (int i = 0; i < (on_gpu() ? by_effort(1, 2, 10) : by_effort(8, 88, 1500)); i++) {
        const int m = random_between(2, i % 2 ? 5 : 7);
        const int n = widths[random_between(0, COUNT(widths) - 1)];
        check(shape_of(i % 2 ? XD_DATATYPE_F64 : XD_DATATYPE_F32, "NN", m, n,
                       depths[i / 2 % COUNT(depths)], i % 3, i % 5 ? 1 : -0.7, i % 3 * 0.5),
              *state);
    }
}

/* These exceed 1 MB, so that xd_streams_rows holds. Their rows leave every rest of a strip. */
TEST(long_rows_of_dot_products_beyond_l2) {
    for (int i = 0; i < (on_gpu() ? 1 : by_effort(2, 8, 60)); i++) {
        const int m = 13 + i % 29, n = 1 + i / 2 % 4;
        check(shape_of(types[i % 2], "TN", m, n, 280000 / m + random_between(0, 20), i % 3,
                       i % 5 ? 1 : -0.7, i % 3 * 0.5),
              *state);
    }
}

TEST(a_streamed_row_with_gaps) {
    for (int i = 0; i < by_effort(2, 6, 60); i++)
        check(shape_of(types[i % 2], "NT", 1, random_between(330, 400), random_between(50, 60), 3,
                       i % 5 ? 1 : -0.7, i % 3 * 0.5),
              *state);
}

TEST(all_scalars) {
    static const double scalars[] = {0, 1, -1, 0.3};
    for (int i = 0; i < 16 * 2; i++)
        for (int m = 1; m <= 13; m += 12)
            if (sampled(3, 1))
                check(shape_of(types[i / 16], m == 1 ? "NT" : "TN", m, 7, 9, 2, scalars[i % 4],
                               scalars[i / 4 % 4]),
                      *state);
}

TEST(random_shapes) {
    for (int i = 0; i < (on_gpu() ? by_effort(1, 3, 20) : by_effort(20, 150, 2000)); i++)
        check(random_shape(i % 4 ? 40 : 130), *state);
}

/* Across every kind of block edge, on threads, and with code and stack that stay small. */
TEST(large_shapes) {
    static const int sizes[][3] = {{16, 16, 8192},  {131, 127, 140}, {3001, 1, 43},  {1, 2900, 45},
                                   {700, 3, 301},   {63, 4, 300},    {64, 4, 256},   {2, 1900, 530},
                                   {613, 590, 1},   {530, 270, 33},  {1500, 9, 270}, {70, 1, 3000},
                                   {260, 215, 520}, {2300, 205, 260}};
    const int usual = on_gpu() ? COUNT(sizes) - 2 : COUNT(sizes);
    for (int i = 0; i < by_effort(COUNT(sizes) - 2, usual, COUNT(sizes)); i++)
        for (int f = 0; f < FORMS; f++)
            if (random_between(1, on_gpu() ? by_effort(96, 48, 8) : by_effort(12, 2, 1)) == 1)
                check(shape_of(types[f % 2], transposes[f / 2], sizes[i][0], sizes[i][1],
                               sizes[i][2], random_between(0, 1) * 3, f % 3 ? 1 : -0.7,
                               random_between(0, 2) * 0.5),
                      *state);
}

/* On both sides of each limit of the short blocks for few sums. */
TEST(few_sums_with_a_long_k) {
    static const int sizes[][3] = {{8, 5, 128},  {8, 6, 128},  {9, 5, 130},  {4, 2, 127},
                                   {16, 1, 300}, {17, 1, 300}, {1, 16, 161}, {1, 17, 161}};
    for (int i = 0; i < COUNT(sizes); i++)
        for (int f = 0; f < FORMS; f++)
            if (random_between(1, on_gpu() ? by_effort(32, 16, 2) : by_effort(4, 1, 1)) == 1)
                check(form(f, sizes[i][0], sizes[i][1], sizes[i][2], f % 3 ? 1 : -0.7, i % 3 * 0.5),
                      *state);
}

static const int special_sizes[][3] = {{5, 5, 5},  {3, 3, 3},    {2, 2, 2}, {1, 9, 21},
                                       {9, 1, 21}, {21, 6, 300}, {6, 2, 4}, {1, 1, 19}};

/* Calls `body` on each of a few shapes that take different paths, in each form. */
static void for_special_shapes(xd_registry_t *registry, double alpha, double beta,
                               void (*body)(problem_t *, const xd_gemm_config_t *)) {
    for (int i = 0; i < COUNT(special_sizes) * FORMS; i++) {
        const int *size = special_sizes[i / FORMS];
        if (i >= (on_gpu() ? 1 : 2) && !sampled(6, 1))
            continue;
        problem_t p = problem_create(form(i, size[0], size[1], size[2], alpha, beta), AT_END);
        body(&p, dispatch_pinned(p.shape, registry));
        problem_free(&p);
    }
}

static void poison_c(problem_t *p, const xd_gemm_config_t *config) {
    matrix_fill(&p->before, NAN);
    problem_call(p, config);
    expect_right(p);
}

TEST(beta_zero_never_reads_c) {
    for_special_shapes(*state, 1, 0, poison_c);
    for_special_shapes(*state, 0, 0, poison_c);
}

static void hide_a_and_b(problem_t *p, const xd_gemm_config_t *config) {
    matrix_fill(&p->a, NAN);
    matrix_protect(&p->a, false);
    matrix_protect(&p->b, false);
    problem_call(p, config);
    expect_right(p);
}

TEST(alpha_zero_never_reads_a_or_b) {
    for_special_shapes(*state, 0, 0.5, hide_a_and_b);
}

TEST(empty_products_need_no_data) {
    for (int f = 0; f < 3; f++) {
        problem_t p = problem_create(form(f, 7, 3, 0, NAN, f * 0.5), AT_END);
        assert_int_equal(xd_gemm_call(dispatch_pinned(p.shape, *state), NULL, NULL, p.c.data),
                         XD_OK);
        expect_right(&p);
        problem_free(&p);
        const xd_gemm_shape_t empty = form(f, f, f == 0 ? 4 : 0, 300, 1, 0);
        assert_int_equal(xd_gemm_call(dispatch_pinned(empty, *state), NULL, NULL, NULL), XD_OK);
    }
}

/* A tier with subject().picky declines values that it cannot scale, and leaves C alone. */
static void check_special_call(problem_t *p, const xd_gemm_config_t *config) {
    if (!subject().picky) {
        problem_call(p, config);
        expect_right(p);
        return;
    }
    matrix_copy(&p->c, &p->before);
    expect_error(xd_gemm_call(config, p->a.data, p->b.data, p->c.data), XD_ERROR_UNAVAILABLE,
                 "an infinity, a NaN");
    expect_same_bits(&p->c, &p->before);
}

/* A lane of zeros, or of leftovers, would meet the infinity and raise FE_INVALID. */
static void put_infinity(problem_t *p, const xd_gemm_config_t *config) {
    for (int turn = 0; turn < 4; turn++) {
        matrix_t *x = turn % 2 ? &p->a : &p->b;
        matrix_fill(&p->a, 1);
        matrix_fill(&p->b, 1);
        matrix_set(x, turn < 2 ? 0 : x->rows - 1, turn < 2 ? 0 : x->cols - 1, INFINITY);
        matrix_copy(&p->c, &p->before);
        feclearexcept(FE_ALL_EXCEPT);
        xd_gemm_call(config, p->a.data, p->b.data, p->c.data);
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
        check_special_call(p, config);
    }
}

/* A spare lane that added this to itself would raise FE_OVERFLOW. */
static void put_huge_value(problem_t *p, const xd_gemm_config_t *config) {
    matrix_fill(&p->b, 1);
    matrix_fill(&p->a, 0);
    matrix_set(&p->a, p->a.rows - 1, p->a.cols - 1, p->a.type == XD_DATATYPE_F64 ? 1e308 : 3e38);
    feclearexcept(FE_ALL_EXCEPT);
    problem_call(p, config);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
    expect_right(p);
}

TEST(no_exception_from_spare_lanes) {
    for_special_shapes(*state, 1, 1, put_infinity);
    for_special_shapes(*state, 1, 1, put_huge_value);
}

/* With AVX-512, these rows fill only a part of a vector, and a generated kernel masks the rest. */
TEST(no_exception_from_masked_lanes) {
    static const int sizes[][3] = {{3, 50, 4}, {5, 17, 12}, {7, 4, 40}, {13, 6, 300}};
    if (emulates_vectors())
        SKIP("an emulated mask does not hold back an exception");
    for (int i = 0; i < (on_gpu() ? 1 : 2 * COUNT(sizes)); i++) {
        const int *size = sizes[i / 2];
        problem_t p = problem_create(shape_of(i % 2 ? XD_DATATYPE_F32 : XD_DATATYPE_F64, "NN",
                                              size[0], size[1], size[2], 0, 1, i % 3 > 0),
                                     AT_END);
        put_infinity(&p, dispatch_pinned(p.shape, *state));
        problem_free(&p);
    }
}

static void put_special_values(problem_t *p, const xd_gemm_config_t *config) {
    const double tiny = p->a.type == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN;
    matrix_set(&p->a, 0, 0, NAN);
    matrix_set(&p->b, p->b.rows - 1, p->b.cols - 1, -INFINITY);
    check_special_call(p, config);
    matrix_fill(&p->a, tiny); /* every product underflows to -0 */
    matrix_fill(&p->b, -tiny);
    problem_call(p, config);
    expect_right(p);
}

TEST(special_values_propagate) {
    for_special_shapes(*state, 1, 0, put_special_values);
}

TEST(offsets_have_64_bits) {
    if (is_sanitised())
        SKIP_PART("with a sanitiser, only the first shape is run");
    for (int i = 0; i < 3 * 4; i++) {
        xd_gemm_shape_t shape = form(2 * i + i / 4 % 2, i < 8 ? 4 : 1, 3, i < 8 ? 4 : 17, 1, 1);
        shape.ldc = (1 << 28) + 8;
        shape.lda += i % 2 ? 1 << 28 : 0;
        shape.ldb += i % 3 ? 1 << 28 : 0;
        if (i == 0 || (!is_sanitised() && sampled(3, 1)))
            check(shape, *state);
    }
}

/* As a blocked factorisation passes them: C -= A B, all within one array. Each column takes two
 * pages, and the one with no part of C is read-only: another thread may own those rows, so even
 * writing back what they held is a fault. */
TEST(interleaved_sub_blocks) {
    enum { CUT = 11, N = 7 };
    const xd_data_t type = subject_type(XD_DATATYPE_F64);
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const int ld = (int)(2 * page / size_of(type)), m = ld / 2 - 3;
    matrix_t all = matrix_create(type, CUT + m, CUT + N, ld, AT_END);
    matrix_t expected = matrix_clone(&all);
    for (int col = 0; col < all.cols; col++)
        assert_int_equal(mprotect(matrix_at(&all, all.rows - ld, col), page, PROT_READ), 0);
    const xd_gemm_shape_t shape = {type, 'N', 'N', m, N, CUT, ld, ld, ld, -1, 1};
    problem_t p = problem_create(shape, AT_END);
    matrix_copy(&p.a, &(matrix_t){type, m, CUT, ld, matrix_at(&all, CUT, 0), NULL, 0});
    matrix_copy(&p.b, &(matrix_t){type, CUT, N, ld, matrix_at(&all, 0, CUT), NULL, 0});
    matrix_t corner = {type, m, N, ld, matrix_at(&expected, CUT, CUT), NULL, 0};
    matrix_copy(&p.before, &corner);
    const xd_gemm_config_t *config = dispatch_pinned(shape, *state);
    problem_call(&p, config);
    expect_right(&p);
    matrix_copy(&corner, &p.c);

    assert_int_equal(xd_gemm_call(config, matrix_at(&all, CUT, 0), matrix_at(&all, 0, CUT),
                                  matrix_at(&all, CUT, CUT)),
                     XD_OK);
    expect_same_bits(&all, &expected);
    matrix_free(&all);
    matrix_free(&expected);
    problem_free(&p);
}

TEST(one_shot_calls) {
    for (int i = 0; i < (on_gpu() ? 1 : by_effort(6, 30, 200)); i++) {
        problem_t p = problem_create(random_shape(30), AT_END);
        subject_t tier = subject();
        tier.exact &= !on_gpu(); /* such a call has the default accuracy */
        for (int turn = 0; turn < 2; turn++) {
            problem_one_shot(&p);
            assert_string_equal(xd_last_tier(), pinned_tier());
            expect_right_as(&p, tier);
        }
        problem_free(&p);
    }
}

static void check_deep_shapes(int number, void *registry) {
    (void)number;
    check(form(4, 40, 40, 256, 1, 1), registry);
    if (!on_gpu()) /* a GPU call's stack does not depend on the shape */
        check(form(5, 300, 20, 900, 1, 0), registry);
    check(shape_of(XD_DATATYPE_F64, "NT", 1, 1, 1024, 3, 1, 1), registry);
    check(shape_of(XD_DATATYPE_F64, "NN", 1, 30, 1024, 3, 1, 1), registry);
}

TEST(small_stack) {
    run_on_small_stack(check_deep_shapes, *state);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(small_stack), /* first, so that it is the one to load LLVM */
        WITH_REGISTRY(every_row_remainder),
        WITH_REGISTRY(every_tile_edge),
        WITH_REGISTRY(every_depth_remainder),
        WITH_REGISTRY(rows_columns_and_dot_products),
        WITH_REGISTRY(dot_products_with_several_columns),
        WITH_REGISTRY(columns_of_a_that_straddle_cache_lines),
        WITH_REGISTRY(dot_products_of_gathered_rows),
        WITH_REGISTRY(long_rows_of_dot_products_beyond_l2),
        WITH_REGISTRY(a_streamed_row_with_gaps),
        WITH_REGISTRY(all_scalars),
        WITH_REGISTRY(random_shapes),
        WITH_REGISTRY(large_shapes),
        WITH_REGISTRY(few_sums_with_a_long_k),
        WITH_REGISTRY(beta_zero_never_reads_c),
        WITH_REGISTRY(alpha_zero_never_reads_a_or_b),
        WITH_REGISTRY(empty_products_need_no_data),
        WITH_REGISTRY(no_exception_from_spare_lanes),
        WITH_REGISTRY(no_exception_from_masked_lanes),
        WITH_REGISTRY(special_values_propagate),
        WITH_REGISTRY(offsets_have_64_bits),
        WITH_REGISTRY(interleaved_sub_blocks),
        cmocka_unit_test(one_shot_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
