#include "tests/support/gemm/syrk.h"

#include "tests/support/gemm/oracle.h"

bool syrk_problem_holds(const syrk_problem_t *u, int row, int col) {
    return (u->uplo | 0x20) == 'u' ? row <= col : row >= col;
}

syrk_problem_t syrk_problem_create(xd_gemm_shape_t s, int terms, char uplo, placement_t placement) {
    const int pad = s.lda - (s.transa == 'N' ? s.m : s.k);
    s = shape_of(s.datatype, s.transa == 'N' ? "NT" : "TN", s.n, s.n, s.k, pad > 0 ? pad : 0,
                 s.alpha, s.beta);
    s.ldb += terms == 2 ? pad % 2 : 0;
    syrk_problem_t u = {problem_create(s, placement), terms, uplo};
    for (int col = 0; col < s.n; col++)
        for (int row = 0; row < s.n; row++)
            if (!syrk_problem_holds(&u, row, col))
                matrix_mark(&u.p.before, row, col);
    return u;
}

void syrk_problem_free(syrk_problem_t *syrk) {
    problem_free(&syrk->p);
}

const xd_gemm_config_t *syrk_problem_dispatch(const syrk_problem_t *u, xd_registry_t *registry) {
    const xd_gemm_desc_t desc = {sizeof desc, .shape = u->p.shape};
    const xd_gemm_config_t *config = u->terms == 1 ? xd_syrk_dispatch_desc(&desc, registry)
                                                   : xd_syr2k_dispatch_desc(&desc, registry);
    assert_non_null(config);
    return config;
}

typedef struct {
    const syrk_problem_t *syrk;
    const xd_gemm_config_t *config;
    int ntasks;
} call_t;

static void run_task(int tid, void *context) {
    const call_t *x = context;
    const problem_t *p = &x->syrk->p;
    const double alpha = p->shape.alpha, beta = p->shape.beta;
    const char uplo = x->syrk->uplo;
    void *a = p->a.data, *b = p->b.data, *c = p->c.data;
    if (x->syrk->terms == 1)
        assert_int_equal(x->ntasks
                             ? xd_syrk_task(x->config, uplo, alpha, beta, a, c, tid, x->ntasks)
                             : xd_syrk(x->config, uplo, alpha, beta, a, c),
                         XD_OK);
    else
        assert_int_equal(x->ntasks
                             ? xd_syr2k_task(x->config, uplo, alpha, beta, a, b, c, tid, x->ntasks)
                             : xd_syr2k(x->config, uplo, alpha, beta, a, b, c),
                         XD_OK);
}

void syrk_problem_call(syrk_problem_t *syrk, const xd_gemm_config_t *config, int ntasks) {
    call_t call = {syrk, config, ntasks};
    matrix_copy(&syrk->p.c, &syrk->p.before);
    if (ntasks > 1)
        run_threads(run_task, &call, ntasks);
    else
        run_task(0, &call);
}

static void expect_element(const syrk_problem_t *u, int i, int j) {
    problem_t first = u->p, second = u->p;
    first.b = u->terms == 1 ? u->p.a : u->p.b;
    second.a = u->p.b;
    second.b = u->p.a;
    second.shape.beta = 0;
    estimate_t exact = oracle_precise(&first, i, j);
    if (u->terms == 2) {
        const estimate_t more = oracle_precise(&second, i, j);
        exact = (estimate_t){exact.value + more.value, .bound = 2 * (exact.bound + more.bound)};
    }
    const double got = matrix_get(&u->p.c, i, j),
                 ordered = oracle_ordered_syrk(&first, u->terms, i, j);
    if (!same_bits(got, ordered) || !oracle_accepts(exact, got))
        fail_msg("%d terms, %c%c, n %d, k %d: C(%d, %d) is %a; in the documented order %a; in "
                 "higher precision %La",
                 u->terms, u->uplo, first.shape.transa, first.shape.n, first.shape.k, i, j, got,
                 ordered, exact.value);
}

void expect_syrk_right(const syrk_problem_t *u) {
    const xd_gemm_shape_t *s = &u->p.shape;
    for (int j = 0; j < s->n; j++)
        for (int i = 0; i < s->n; i++)
            if (!syrk_problem_holds(u, i, j))
                assert_memory_equal(matrix_at(&u->p.c, i, j), matrix_at(&u->p.before, i, j),
                                    size_of(s->datatype));
            else if (i == j || is_sampled(s, i, j))
                expect_element(u, i, j);
    assert_true(surroundings_intact(&u->p.c));
}
