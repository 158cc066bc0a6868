/* Providers and double dispatch, with fakes that count. Each case runs in a fresh process. */
#define __BLAS // NOLINT: the name by which programs say that they link a BLAS
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/syrk.h"

#include <stdatomic.h>

static struct {
    atomic_int creates, destroys, jit_calls, xsmm_dispatches, xsmm_calls, blas_calls;
    int create_status;
    bool xsmm_declines;
    xd_gemm_shape_t xsmm_shape;
} fake;

/* The fakes compute by the documented order, so that the usual checks apply. */
static void multiply(xd_gemm_shape_t s, const void *a, const void *b, void *c) {
    const bool ta = s.transa != 'N', tb = s.transb != 'N';
    const matrix_t out = {s.datatype, s.m, s.n, s.ldc, c, NULL, 0};
    problem_t p = {s,
                   {s.datatype, ta ? s.k : s.m, ta ? s.m : s.k, s.lda, (void *)a, NULL, 0},
                   {s.datatype, tb ? s.n : s.k, tb ? s.k : s.n, s.ldb, (void *)b, NULL, 0},
                   out,
                   out};
    for (int e = 0; e < s.m * s.n; e++)
        matrix_set(&p.c, e % s.m, e / s.m, oracle_ordered(&p, e % s.m, e / s.m));
}

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc) {
    fake.blas_calls++;
    multiply((xd_gemm_shape_t){XD_DATATYPE_F64, *transa, *transb, *m, *n, *k, *lda, *ldb, *ldc,
                               *alpha, *beta},
             a, b, c);
}

void sgemm_(const char *, const char *, const int *, const int *, const int *, const float *,
            const float *, const int *, const float *, const int *, const float *, float *,
            const int *);
void sgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
            const float *beta, float *c, const int *ldc) {
    fake.blas_calls++;
    multiply((xd_gemm_shape_t){XD_DATATYPE_F32, *transa, *transb, *m, *n, *k, *lda, *ldb, *ldc,
                               *alpha, *beta},
             a, b, c);
}

static int create(void **jitter, int layout, int transa, int transb, int m, int n, int k,
                  double alpha, int lda, int ldb, double beta, int ldc) {
    assert_int_equal(layout, 102);
    fake.creates++;
    xd_gemm_shape_t *shape = *jitter = fake.create_status == 2 ? NULL : malloc(sizeof *shape);
    if (shape)
        *shape = (xd_gemm_shape_t){XD_DATATYPE_F64,
                                   "NT"[transa - 111],
                                   "NT"[transb - 111],
                                   m,
                                   n,
                                   k,
                                   lda,
                                   ldb,
                                   ldc,
                                   alpha,
                                   beta};
    return fake.create_status;
}

static void jit_kernel(void *jitter, const double *a, const double *b, double *c) {
    fake.jit_calls++;
    multiply(*(const xd_gemm_shape_t *)jitter, a, b, c);
}

static void *get(void *jitter) {
    (void)jitter;
    return (union {
               xd_gemm_djit_t kernel;
               void *address;
           }){jit_kernel}
        .address;
}

static int destroy(void *jitter) {
    fake.destroys++;
    free(jitter);
    return 0;
}

static void xsmm_kernel(const void *param) {
    const xd_gemm_param_t *x = param;
    fake.xsmm_calls++;
    multiply(fake.xsmm_shape, x->a[0], x->b[0], x->c[0]);
}

static xd_gemm_xfn_t xsmm_dispatch(xd_xgemm_shape_t s, unsigned flags, unsigned prefetch) {
    assert_int_equal(prefetch, 0);
    fake.xsmm_dispatches++;
    fake.xsmm_shape = (xd_gemm_shape_t){(xd_data_t)s.comp_type,
                                        "NT"[flags & 1],
                                        "NT"[flags >> 1 & 1],
                                        s.m,
                                        s.n,
                                        s.k,
                                        s.lda,
                                        s.ldb,
                                        s.ldc,
                                        1,
                                        !(flags & 4)};
    return fake.xsmm_declines ? NULL : xsmm_kernel;
}

static const xd_gemm_backend_t all = {create,        get,    NULL,   NULL,
                                      xsmm_dispatch, dgemm_, sgemm_, destroy};
static const char *const own_tier = XD_LLVM ? "llvm" : "generic";

static void expect_settles_on(const xd_gemm_config_t *config, const char *tier) {
    assert_int_equal(xd_gemm_promote(config), XD_OK);
    assert_string_equal(xd_gemm_tier(config), tier);
    expect_config_right(config);
}

static xd_gemm_config_t *provided(xd_gemm_shape_t shape, const xd_gemm_backend_t *backend,
                                  xd_registry_t *registry) {
    xd_gemm_config_t *config = xd_gemm_dispatch_rt(&shape, NULL, backend, registry);
    assert_non_null(config);
    return config;
}

static void warm_up(void) {
    const xd_gemm_config_t *config =
        provided(shape_of(XD_DATATYPE_F64, "TN", 5, 6, 7, 2, 2, 3), &all, NULL);
    for (int call = 1; call <= 10; call++) {
        xd_registry_wait(NULL);
        assert_string_equal(xd_gemm_tier(config), call <= 7 ? "blas" : "mkl-jit");
        expect_config_right(config);
    }
    assert_int_equal(fake.creates, 1);
    assert_in_range(fake.blas_calls, 6, 7);
    assert_int_equal(fake.blas_calls + fake.jit_calls, 10);
}

TEST(the_blas_serves_until_the_jit_has_a_kernel) {
    in_child(warm_up, NULL);
}

static void fall_through(void) {
    fake.create_status = 1;
    expect_settles_on(provided(plain_shape(2, 3, 4), &all, NULL), "mkl-jit");
    expect_settles_on(provided(shape_of(XD_DATATYPE_F32, "NT", 3, 3, 4, 1, 1, 0), &all, NULL),
                      "libxsmm");
    fake.create_status = 2;
    expect_settles_on(provided(shape_of(XD_DATATYPE_F64, "TN", 4, 3, 4, 0, 1, 1), &all, NULL),
                      "libxsmm");
    expect_settles_on(provided(shape_of(XD_DATATYPE_F32, "NN", 5, 3, 4, 0, 2, 1), &all, NULL),
                      "blas");
    expect_settles_on(provided(plain_shape(200, 200, 200), &all, NULL), "blas");
    expect_settles_on(provided(plain_shape(6, 3, 0), &all, NULL), "blas");
    assert_int_equal(fake.xsmm_dispatches, 2);
    assert_int_equal(fake.xsmm_calls, 2);
    assert_int_equal(fake.blas_calls, 2);
    fake.xsmm_declines = true;
    expect_settles_on(provided(plain_shape(7, 3, 4), &all, NULL), "blas");
    expect_settles_on(
        provided(plain_shape(7, 3, 4), &(xd_gemm_backend_t){.xgemm_dispatch = xsmm_dispatch}, NULL),
        own_tier);
    assert_int_equal(fake.destroys, 0);
}

TEST(a_shape_falls_through_the_chain) {
    in_child(fall_through, NULL);
}

static void fortran_dgemm(const char *transa, const char *transb, const int *m, const int *n,
                          const int *k, const double *alpha, const double *a, const int *lda,
                          const double *b, const int *ldb, const double *beta, double *c,
                          const int *ldc, size_t transa_length, size_t transb_length) {
    assert_true(transa_length == 1 && transb_length == 1);
    dgemm_(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

static void call_fortran(void) {
    const xd_gemm_backend_t backend = {.dgemm_blas =
                                           (xd_gemm_dblas_t)(void (*)(void))fortran_dgemm};
    expect_settles_on(provided(plain_shape(2, 3, 4), &backend, NULL), "blas");
    assert_int_equal(fake.blas_calls, 1);
}

TEST(a_blas_gets_the_lengths_of_its_strings) {
    in_child(call_fortran, NULL);
}

static void keep_apart(void) {
    const xd_gemm_shape_t shape = plain_shape(4, 4, 4);
    xd_gemm_backend_t detected, same = all;
    xd_gemm_backend_init(&detected);
    assert_true(detected.dgemm_blas == dgemm_ && detected.sgemm_blas == sgemm_);
    assert_true(!detected.jit_create_dgemm && !detected.xgemm_dispatch);
    assert_ptr_equal(provided(shape, &all, NULL), provided(shape, &same, NULL));
    assert_ptr_not_equal(provided(shape, &all, NULL), provided(shape, &detected, NULL));
    assert_ptr_equal(provided(shape, NULL, NULL), dispatch(shape, NULL));
    assert_ptr_equal(provided(shape, &(xd_gemm_backend_t){.dgemm_blas = NULL}, NULL),
                     dispatch(shape, NULL));
    expect_settles_on(dispatch(shape, NULL), own_tier);
    assert_int_equal(fake.blas_calls, 0);
    for (int alpha = 2; alpha < 4; alpha++) /* a handle has its scalars built in */
        expect_settles_on(
            provided(shape_of(XD_DATATYPE_F64, "NN", 4, 4, 4, 0, alpha, 1), &all, NULL), "mkl-jit");
}

TEST(providers_are_part_of_the_key) {
    in_child(keep_apart, NULL);
}

static const char *expected_tier;

static void dispatch_plainly(void) {
    xd_gemm_backend_offer(&(xd_gemm_backend_t){create, get, .xgemm_dispatch = xsmm_dispatch});
    problem_t p = problem_create(plain_shape(5, 4, 3), AT_END);
    expect_settles_on(dispatch(p.shape, NULL), expected_tier);
    problem_one_shot(&p);
    expect_right(&p);
    assert_string_equal(xd_last_tier(), expected_tier);
    problem_free(&p);
    expect_settles_on(provided(plain_shape(5, 4, 3), &all, NULL), expected_tier);
}

static void miss_a_provider(void) {
    assert_null(xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', 1, 1, 1, 1, 1, 1, NULL, NULL, NULL));
    expect_text(xd_last_error(), "XD_REQUIRE_TIER=libxsmm");
    const xd_gemm_shape_t scaled = shape_of(XD_DATATYPE_F64, "NN", 4, 4, 4, 0, 2, 1);
    assert_null(xd_gemm_dispatch_rt(&scaled, NULL, &all, NULL));
    expect_text(xd_last_error(), "only alpha = 1");
}

TEST(the_settings_choose_where_the_chain_starts) {
    static char *const cases[][2] = {
        {"XD_GEMM_BACKEND=1", "mkl-jit"},       {"XD_GEMM_BACKEND=2", "libxsmm"},
        {"XD_GEMM_BACKEND=3", "blas"},          {"XD_GEMM_BACKEND=4", "generic"},
        {"XD_GEMM_BACKEND=blas", "blas"},       {"XD_REQUIRE_TIER=blas", "blas"},
        {"XD_REQUIRE_TIER=libxsmm", "libxsmm"}, {"XD_REQUIRE_TIER=generic", "generic"}};
    for (int i = 0; i < COUNT(cases); i++) {
        expected_tier = cases[i][1];
        in_child(dispatch_plainly, cases[i][0], NULL);
    }
    in_child(miss_a_provider, "XD_REQUIRE_TIER=libxsmm", NULL);
}

static void share_one_handle(void) {
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_shape_t tile = plain_shape(4, 5, 6), other = plain_shape(4, 5, 7);
    const xd_gemm_shape_t whole[] = {plain_shape(40, 50, 60), plain_shape(80, 50, 60)};
    xd_gemm_config_t *aliases[2], copy;
    for (int i = 0; i < 2; i++) {
        aliases[i] = xd_gemm_dispatch_rt(&whole[i], &tile, &all, registry);
        assert_ptr_equal(aliases[i], xd_gemm_dispatch_rt(&whole[i], &tile, &all, registry));
        assert_ptr_not_equal(aliases[i], xd_gemm_dispatch_rt(&whole[i], &other, &all, registry));
        assert_int_equal(aliases[i]->shape.m, whole[i].m);
        assert_int_equal(aliases[i]->flags, 0);
        xd_gemm_promote(aliases[i]);
        xd_gemm_release(aliases[i]);
    }
    xd_gemm_config_t *owner = provided(tile, &all, registry), assigned = *owner;
    assert_int_equal(owner->flags, XD_GEMM_FLAG_OWNJIT);
    assert_true(xd_gemm_config_cpy(&copy, owner));
    assert_int_equal(copy.flags, 0);
    xd_gemm_release(&copy);

    problem_t p = problem_create(tile, AT_END);
    problem_call(&p, aliases[1]);
    expect_right(&p);
    xd_gemm_strided(p.a.data, 0, p.b.data, 0, p.c.data, 0, 3, aliases[0]);
    assert_true(fake.creates == 1 && fake.jit_calls == 4 && fake.destroys == 0);

    xd_gemm_release(owner);
    xd_gemm_release(owner);
    xd_gemm_release(&assigned);
    assert_true(fake.destroys == 1 && owner->flags == 0);
    problem_call(&p, aliases[0]);
    expect_right(&p);
    expect_settles_on(&copy, "libxsmm");
    problem_free(&p);

    expect_settles_on(provided(other, &all, registry), "mkl-jit");
    xd_gemm_release_registry(registry);
    assert_true(fake.creates == 2 && fake.destroys == 2);
}

TEST(each_handle_is_released_once) {
    in_child(share_one_handle, NULL);
}

static void refuse_bad_shapes(void) {
    const xd_gemm_shape_t good = plain_shape(4, 4, 4), bad = plain_shape(4, -4, 4);
    const xd_gemm_shape_t single = shape_of(XD_DATATYPE_F32, "NN", 4, 4, 4, 0, 1, 1);
    assert_null(xd_gemm_dispatch_rt(NULL, &good, &all, NULL));
    expect_text(xd_last_error(), "shape is NULL");
    assert_null(xd_gemm_dispatch_rt(&bad, &good, &all, NULL));
    assert_null(xd_gemm_dispatch_rt(&good, &bad, &all, NULL));
    expect_text(xd_last_error(), "kernel_shape: n is -4");
    assert_null(xd_gemm_dispatch_rt(&good, &single, &all, NULL));
    expect_text(xd_last_error(), "kernel_shape has the datatype 1");
}

TEST(bad_shapes_are_refused) {
    in_child(refuse_bad_shapes, NULL);
}

static void tile_over_providers(void) {
    xd_registry_t *registry = xd_registry_create();
    syrk_problem_t u = syrk_problem_create(plain_shape(50, 50, 6), 2, 'U', AT_END);
    const xd_gemm_config_t *config =
        xd_syr2k_dispatch_rt(XD_DATATYPE_F64, 50, 6, 50, 50, 50, &all, registry);
    for (int hot = 0; hot < 2; hot++, xd_gemm_promote(config)) {
        const int before = fake.blas_calls;
        assert_string_equal(xd_gemm_tier(config), hot ? "mkl-jit" : "blas");
        syrk_problem_call(&u, config, 0);
        expect_syrk_right(&u);
        assert_true(hot ? fake.blas_calls == before && fake.jit_calls > 0 : fake.blas_calls > 0);
    }
    syrk_problem_free(&u);
    xd_gemm_release_registry(registry);
    assert_int_equal(fake.creates, fake.destroys);
}

TEST(syrks_tile_over_providers) {
    in_child(tile_over_providers, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_blas_serves_until_the_jit_has_a_kernel),
        cmocka_unit_test(a_shape_falls_through_the_chain),
        cmocka_unit_test(a_blas_gets_the_lengths_of_its_strings),
        cmocka_unit_test(providers_are_part_of_the_key),
        cmocka_unit_test(the_settings_choose_where_the_chain_starts),
        cmocka_unit_test(each_handle_is_released_once),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(syrks_tile_over_providers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
