/* A program compiled with real providers, as a user's is. Its argument is the tier that they give.
 * real_providers.sh builds it once for each, and the Meson build for the system's BLAS. */
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/syrk.h"

static const char *tier;

static void expect_close(const problem_t *p) {
    for (int j = 0; j < p->shape.n; j++)
        for (int i = 0; i < p->shape.m; i++)
            assert_true(oracle_accepts(oracle_precise(p, i, j), matrix_get(&p->c, i, j)));
}

static void run_gemms(void) {
    static const char *const transposes[] = {"NN", "NT", "TN", "TT"};
    xd_gemm_backend_t backend;
    xd_gemm_backend_init(&backend);
    backend.jit_destroy = NULL; /* as a program written for LIBXS leaves it */
    xd_registry_t *registry = xd_registry_create();
    for (int i = 0; i < 32; i++) {
        const bool scaled = i >= 16 && strcmp(tier, "libxsmm") != 0;
        const int m = random_between(2, 30), n = random_between(2, 30), k = random_between(2, 30);
        problem_t p = problem_create(shape_of((xd_data_t)(i % 2), transposes[i / 2 % 4], m, n, k,
                                              i % 3, scaled ? -0.5 : 1, i / 8 % 2),
                                     SHIFTED);
        xd_gemm_config_t *config = getenv("XD_GEMM_BACKEND")
                                       ? dispatch(p.shape, registry)
                                       : xd_gemm_dispatch_rt(&p.shape, NULL, &backend, registry);
        assert_int_equal(xd_gemm_promote(config), XD_OK);
        assert_string_equal(xd_gemm_tier(config), tier);
        for (int released = 0; released < 1 + i % 3 % 2; released++) {
            if (released)
                xd_gemm_release(config);
            problem_call(&p, config);
            expect_close(&p);
        }
        problem_free(&p);
    }
    xd_gemm_release_registry(registry);
}

TEST(gemm_through_dispatch_rt) {
    in_child(run_gemms, NULL);
}

TEST(gemm_through_the_setting) {
    in_child(run_gemms, "XD_GEMM_BACKEND=1", NULL);
}

/* Small integers, so that every order of summation gives the same bits. */
static void run_syrks(void) {
    for (int i = 0; i < 16; i++) {
        const int n = i < 8 ? 300 : 5; /* wider than a tile of any ISA, and narrower */
        syrk_problem_t u = syrk_problem_create(
            shape_of((xd_data_t)(i % 2), i / 2 % 2 ? "NT" : "TN", n, n, 9, 1, 2, 0), 1 + i / 4 % 2,
            "UL"[i % 3 % 2], SHIFTED);
        for (int e = 0; e < n * 9; e++) {
            matrix_set(&u.p.a, e % u.p.a.rows, e / u.p.a.rows, random_between(1, 9));
            matrix_set(&u.p.b, e % u.p.b.rows, e / u.p.b.rows, random_between(1, 9));
        }
        const xd_gemm_config_t *config = syrk_problem_dispatch(&u, NULL);
        assert_string_equal(xd_gemm_tier(config), i < 8 ? "blas" : "generic");
        syrk_problem_call(&u, config, i % 3);
        expect_syrk_right(&u);
        syrk_problem_free(&u);
    }
    xd_gemm_desc_t desc = desc_of(plain_shape(300, 300, 9), XD_PLACEMENT_HOST);
    for (int full = 0; full < 2; full++) {
        desc.accuracy = full ? XD_ACCURACY_FULL : XD_ACCURACY_REPRODUCIBLE;
        assert_string_equal(xd_gemm_tier(xd_syrk_dispatch_desc(&desc, NULL)), "generic");
    }
}

TEST(wide_syrks_go_to_the_blas_if_asked) {
    NEED_TRACE();
    const char *trace =
        in_child(run_syrks, "XD_SYRK_BLAS=1", "XD_SYRK_PRINT=2", "XD_GEMM_JIT_MAX=0", NULL);
    assert_int_equal(count_lines_with(trace, "n=300 k=9 tier=blas"), 4);
}

int main(int argc, char **argv) {
    tier = argc > 1 ? argv[1] : "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_through_dispatch_rt),
        cmocka_unit_test(gemm_through_the_setting),
        cmocka_unit_test(wide_syrks_go_to_the_blas_if_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
