#include "tests/support/gemm/problem.h"

#include "tests/support/gemm/oracle.h"

static int leading(int rows, int pad) {
    return (rows > 0 ? rows : 1) + pad;
}

xd_gemm_shape_t shape_of(xd_data_t type, const char *trans, int m, int n, int k, int pad,
                         double alpha, double beta) {
    type = subject_type(type);
    return (xd_gemm_shape_t){.datatype = type,
                             .transa = trans[0],
                             .transb = trans[1],
                             .m = m,
                             .n = n,
                             .k = k,
                             .lda = leading(trans[0] == 'N' ? m : k, pad),
                             .ldb = leading(trans[1] == 'N' ? k : n, pad),
                             .ldc = leading(m, pad),
                             .alpha = rounded(type, alpha),
                             .beta = rounded(type, beta)};
}

xd_gemm_shape_t plain_shape(int m, int n, int k) {
    return shape_of(XD_DATATYPE_F64, "NN", m, n, k, 0, 1, 1);
}

xd_gemm_shape_t vary_shape(int m, int n, int k) {
    static const char *const transposes[] = {"NN", "NT", "TN", "TT"};
    static const double alphas[] = {1, 1, -1, 0.7}, betas[] = {0, 1, 1, -1.3};
    const xd_data_t type = random_between(0, 1) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
    const char *trans = transposes[random_between(0, 3)];
    const int pad = random_between(0, 1) ? 0 : random_between(1, 9);
    const double alpha = alphas[random_between(0, 3)];
    return shape_of(type, trans, m, n, k, pad, alpha, betas[random_between(0, 3)]);
}

xd_gemm_shape_t random_shape(int most) {
    const int m = random_between(1, most), n = random_between(1, most);
    return vary_shape(m, n, random_between(1, most));
}

xd_gemm_desc_t desc_of(xd_gemm_shape_t shape, xd_placement_t placement) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t), shape, subject().accuracy,
                            .placement = placement};
}

xd_gemm_config_t *dispatch(xd_gemm_shape_t shape, xd_registry_t *registry) {
    return dispatch_desc(desc_of(shape, XD_PLACEMENT_HOST), registry);
}

xd_gemm_config_t *dispatch_desc(xd_gemm_desc_t desc, xd_registry_t *registry) {
    xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, registry);
    if (!config) {
        fail_msg("dispatch failed: %s", xd_last_error());
        abort(); /* not reached, which cmocka does not declare */
    }
    return config;
}

problem_t problem_create(xd_gemm_shape_t s, placement_t placement) {
    const bool ta = s.transa != 'N', tb = s.transb != 'N';
    problem_t p = {.shape = s};
    p.a = matrix_create(s.datatype, ta ? s.k : s.m, ta ? s.m : s.k, s.lda, placement);
    p.b = matrix_create(s.datatype, tb ? s.n : s.k, tb ? s.k : s.n, s.ldb, placement);
    p.c = matrix_create(s.datatype, s.m, s.n, s.ldc, placement);
    p.before = matrix_clone(&p.c);
    return p;
}

void problem_free(problem_t *p) {
    matrix_free(&p->a);
    matrix_free(&p->b);
    matrix_free(&p->c);
    matrix_free(&p->before);
}

void problem_remember(problem_t *p) {
    matrix_copy(&p->before, &p->c);
}

void problem_call(problem_t *p, const xd_gemm_config_t *config) {
    matrix_copy(&p->c, &p->before);
    assert_int_equal(xd_gemm_call(config, p->a.data, p->b.data, p->c.data), XD_OK);
    if (on_gpu())
        assert_string_equal(xd_last_tier(), subject().tier);
}

void problem_one_shot(problem_t *p) {
    const xd_gemm_shape_t *s = &p->shape;
    matrix_copy(&p->c, &p->before);
    assert_int_equal(s->datatype == XD_DATATYPE_F64
                         ? xd_dgemm(s->transa, s->transb, s->m, s->n, s->k, s->alpha, p->a.data,
                                    s->lda, p->b.data, s->ldb, s->beta, p->c.data, s->ldc)
                         : xd_sgemm(s->transa, s->transb, s->m, s->n, s->k, (float)s->alpha,
                                    p->a.data, s->lda, p->b.data, s->ldb, (float)s->beta, p->c.data,
                                    s->ldc),
                     XD_OK);
}

static void expect_element(const problem_t *p, const subject_t *tier, int i, int j) {
    const xd_gemm_shape_t *s = &p->shape;
    const double got = matrix_get(&p->c, i, j), ordered = oracle_ordered(p, i, j);
    estimate_t exact = oracle_precise(p, i, j);
    exact.bound += tier->loss * exact.magnitude;
    if ((tier->exact && !same_bits(got, ordered)) || !oracle_accepts(exact, got))
        fail_msg("f%d %c%c %dx%dx%d ld %d,%d,%d alpha %g beta %g: C(%d, %d) is %a; in the "
                 "documented order %a; in higher precision %La",
                 (int)size_of(s->datatype) * 8, s->transa, s->transb, s->m, s->n, s->k, s->lda,
                 s->ldb, s->ldc, s->alpha, s->beta, i, j, got, ordered, exact.value);
}

void expect_right(const problem_t *p) {
    expect_right_as(p, subject());
}

void expect_right_as(const problem_t *p, subject_t tier) {
    const xd_gemm_shape_t *s = &p->shape;
    for (int j = 0; j < s->n; j++)
        for (int i = 0; i < s->m; i++)
            if (is_sampled(s, i, j))
                expect_element(p, &tier, i, j);
    assert_true(surroundings_intact(&p->c));
}

void expect_config_right(const xd_gemm_config_t *config) {
    problem_t p = problem_create(config->shape, AT_END);
    problem_call(&p, config);
    expect_right(&p);
    problem_free(&p);
}
