/* SYRK and SYR2K, on the tier that XD_REQUIRE_TIER names. */
#include "tests/support/gemm/syrk.h"
#include "tests/support/gemm/pinned.h"

#include <fenv.h>
#include <math.h>

static const xd_gemm_config_t *config_of(const syrk_problem_t *u, xd_registry_t *registry) {
    const xd_gemm_config_t *config = syrk_problem_dispatch(u, registry);
    assert_string_equal(xd_gemm_tier(config), u->p.shape.k ? pinned_tier() : "generic");
    return config;
}

/* Checks both triangles, against guard pages on either side. */
static void check(xd_gemm_shape_t shape, int terms, xd_registry_t *registry) {
    for (int upper = 0; upper < 2; upper++) {
        syrk_problem_t u =
            syrk_problem_create(shape, terms, "lU"[upper], upper ? AT_END : AT_START);
        const xd_gemm_config_t *config = config_of(&u, registry);
        feclearexcept(FE_ALL_EXCEPT);
        syrk_problem_call(&u, config, 0);
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
        assert_string_equal(xd_last_tier(), pinned_tier());
        expect_syrk_right(&u);
        syrk_problem_free(&u);
    }
}

TEST(every_size_across_the_tiles_edges) {
    const int step =
        strcmp(pinned_tier(), "generic") == 0 ? by_effort(5, 1, 1) : by_effort(17, 4, 1);
    for (int n = 1; n <= 140; n += n < 4 ? 1 : random_between(1, step))
        check(vary_shape(n, n, random_between(1, 20)), random_between(1, 2), *state);
}

TEST(deep_and_large_syrks) {
    static const int sizes[][2] = {{1, 40},    {17, 256}, {9, 600},   {65, 257},
                                   {201, 530}, {700, 40}, {2150, 260}};
    for (int i = 0; i < by_effort(5, 6 * 2, 7 * 4); i++) {
        const int *size = sizes[i % by_effort(5, 6, 7)];
        check(vary_shape(size[0], size[0], size[1]), random_between(1, 2), *state);
    }
}

/* On both sides of each limit of a thin update, and of its GEMM's blocks of k. */
TEST(thin_syrks) {
    static const int depths[] = {256, 257, 1024, 1031, 2500};
    for (int i = 0; i < by_effort(10, 40, 400); i++) {
        const int n = (int[]){1, 2, 3, 16, 17, random_between(4, 15)}[i % 6];
        check(vary_shape(n, n, depths[i % COUNT(depths)]), random_between(1, 2), *state);
    }
}

TEST(tasks_give_the_serial_bits) {
    static const int sizes[][2] = {{100, 30}, {3, 5}, {150, 300}, {40, 0}};
    for (int i = 0; i < COUNT(sizes) * by_effort(1, 2, 8); i++) {
        xd_gemm_shape_t shape = vary_shape(sizes[i % 4][0], sizes[i % 4][0], sizes[i % 4][1]);
        shape.beta = i == 0 ? 1 : shape.beta;
        syrk_problem_t u =
            syrk_problem_create(shape, 1 + i / 2 % 2, "UL"[random_between(0, 1)], SHIFTED);
        const xd_gemm_config_t *config = config_of(&u, *state);
        syrk_problem_call(&u, config, 1);
        expect_syrk_right(&u);
        matrix_t serial = matrix_clone(&u.p.c);
        for (int ntasks = 2; ntasks <= 11; ntasks += 3) {
            syrk_problem_call(&u, config, ntasks);
            expect_same_bits(&u.p.c, &serial);
        }
        matrix_free(&serial);
        syrk_problem_free(&u);
    }
}

TEST(zero_scalars_read_nothing) {
    for (int i = 0; i < 8; i++) {
        const int terms = 1 + i % 2;
        syrk_problem_t u =
            syrk_problem_create(shape_of(XD_DATATYPE_F64, "NT", 5, 5, 5, 0, i < 4, i < 6 ? 0 : 2),
                                terms, "LU"[i / 2 % 2], AT_END);
        const xd_gemm_config_t *config = config_of(&u, *state);
        for (int e = 0; e < 25 && u.p.shape.beta == 0; e++)
            if (syrk_problem_holds(&u, e % 5, e / 5))
                matrix_set(&u.p.before, e % 5, e / 5, NAN);
        matrix_protect(&u.p.a, i < 4);
        matrix_protect(&u.p.b, i < 4 && terms == 2);
        syrk_problem_call(&u, config, 0);
        expect_syrk_right(&u);
        syrk_problem_free(&u);
    }
    double c[4] = {1, 2, 3, 4};
    assert_int_equal(
        xd_syrk(xd_syrk_dispatch(XD_DATATYPE_F64, 2, 0, 2, 2, *state), 'L', 1, 3, NULL, c), XD_OK);
    assert_memory_equal(c, ((double[]){3, 6, 3, 12}), sizeof c);
    assert_int_equal(
        xd_syrk(xd_syrk_dispatch(XD_DATATYPE_F32, 0, 9, 1, 1, *state), 'U', 1, 3, NULL, NULL),
        XD_OK);
}

TEST(zeros_raise_no_flag) {
    syrk_problem_t u =
        syrk_problem_create(shape_of(XD_DATATYPE_F64, "NT", 33, 33, 33, 0, 1, 0), 1, 'L', AT_END);
    const xd_gemm_config_t *config = config_of(&u, *state);
    matrix_fill(&u.p.a, 0);
    for (int ntasks = 0; ntasks < 2; ntasks++) {
        feclearexcept(FE_ALL_EXCEPT);
        syrk_problem_call(&u, config, ntasks);
        assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
        expect_syrk_right(&u);
    }
    syrk_problem_free(&u);
}

static void check_deep_syrk(int number, void *registry) {
    (void)number;
    check(shape_of(XD_DATATYPE_F64, "TN", 40, 40, 256, 0, 1, 1), 2, registry);
}

TEST(small_stack) {
    run_on_small_stack(check_deep_syrk, *state);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(every_size_across_the_tiles_edges),
        WITH_REGISTRY(deep_and_large_syrks),
        WITH_REGISTRY(thin_syrks),
        WITH_REGISTRY(tasks_give_the_serial_bits),
        WITH_REGISTRY(zero_scalars_read_nothing),
        WITH_REGISTRY(zeros_raise_no_flag),
        WITH_REGISTRY(small_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
