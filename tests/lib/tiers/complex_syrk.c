/* SYRK and SYR2K in the complex types, on the tier that XD_REQUIRE_TIER names. */
#include "tests/support/gemm/pinned.h"

#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/oracle.h"
#include "tests/support/gemm/typed.h"

#include <math.h>

typedef struct {
    typed_t t; /* the GEMM op(A) op(B)' */
    int terms;
    char uplo;
} syrk_problem_t;

static void call(syrk_problem_t *u, const xd_gemm_config_t *config, int ntasks) {
    const xd_gemm_desc_t *d = &u->t.desc;
    const double alpha[] = {d->shape.alpha, d->alpha_imaginary},
                 beta[] = {d->shape.beta, d->beta_imaginary};
    void *a = u->t.a.data, *b = u->t.b.data, *c = u->t.c.data;
    matrix_copy(&u->t.c, &u->t.before);
    if (ntasks == 0)
        OK(u->terms == 1 ? xd_syrk_complex(config, u->uplo, alpha, beta, a, c)
                         : xd_syr2k_complex(config, u->uplo, alpha, beta, a, b, c));
    for (int tid = 0; tid < ntasks; tid++)
        OK(u->terms == 1
               ? xd_syrk_complex_task(config, u->uplo, alpha, beta, a, c, tid, ntasks)
               : xd_syr2k_complex_task(config, u->uplo, alpha, beta, a, b, c, tid, ntasks));
    assert_true(surroundings_intact(&u->t.c));
}

/* A SYR2K is the GEMM (A B) (B A)' of twice the depth. */
static typed_t as_one_product(const syrk_problem_t *u) {
    xd_gemm_desc_t desc = u->t.desc;
    const xd_gemm_shape_t s = desc.shape;
    const bool plain = s.transa == 'N';
    desc.shape.k *= u->terms;
    desc.shape.lda = desc.shape.ldb = plain ? s.n : desc.shape.k + 1;
    typed_t all = typed_create(desc, AT_END);
    for (int i = 0; i < 2 * u->terms; i++) {
        const int term = i / 2, second = i % 2;
        matrix_t part = second ? all.b : all.a;
        part.data = plain ? matrix_at(&part, 0, (int64_t)term * s.k)
                          : matrix_at(&part, (int64_t)2 * term * s.k, 0);
        matrix_copy(&part, u->terms == 2 && term != second ? &u->t.b : &u->t.a);
    }
    matrix_copy(&all.before, &u->t.before);
    matrix_copy(&all.c, &u->t.c);
    return all;
}

static bool is_summed_by_gemv(const syrk_problem_t *u) {
    const xd_gemm_shape_t *s = &u->t.desc.shape;
    return u->terms == 2 ? s->n <= 2 && s->k > 16 : s->n <= 2 || (s->n <= 4 && s->k > 8);
}

static void expect_syrk(const syrk_problem_t *u) {
    typed_t all = as_one_product(u);
    xd_gemm_shape_t sampled = all.desc.shape;
    sampled.k *= 8;
    for (int j = 0; j < sampled.n; j++)
        for (int i = 0; i < sampled.n; i++)
            if (u->uplo == 'L' ? i < j : i > j)
                assert_memory_equal(matrix_at(&all.c, 2 * (int64_t)i, j),
                                    matrix_at(&all.before, 2 * (int64_t)i, j),
                                    2 * size_of(all.c.type));
            else if (is_sampled(&sampled, i, j))
                expect_typed_element(&all, i, j,
                                     u->terms == 1 && u->uplo == 'L' && !is_summed_by_gemv(u));
    typed_free(&all);
}

/* The first column of the lower triangle, or the last of the upper, is A times a row of A. */
static void expect_bits_of_gemv(const syrk_problem_t *u) {
    const xd_gemm_desc_t *d = &u->t.desc;
    const xd_gemm_shape_t *s = &d->shape;
    const double wide[] = {s->alpha, d->alpha_imaginary, s->beta, d->beta_imaginary};
    const float narrow[] = {(float)wide[0], (float)wide[1], (float)wide[2], (float)wide[3]};
    const bool c64 = s->datatype == XD_DATATYPE_C64;
    const int64_t col = u->uplo == 'L' ? 0 : s->n - 1;
    matrix_t c = matrix_clone(&u->t.before);
    const bool plain = s->transa == 'N';
    OK(xd_gemv(XD_PLACEMENT_HOST, s->datatype, s->transa, plain ? s->n : s->k, plain ? s->k : s->n,
               c64 ? (const void *)wide : narrow, u->t.a.data, s->lda,
               plain ? matrix_at(&u->t.a, 2 * col, 0) : matrix_at(&u->t.a, 0, col),
               plain ? s->lda : 1, c64 ? (const void *)&wide[2] : &narrow[2], matrix_at(&c, 0, col),
               1));
    assert_memory_equal(matrix_at(&c, 0, col), matrix_at(&u->t.c, 0, col),
                        2 * (size_t)s->n * size_of(c.type));
    matrix_free(&c);
}

static void check(int number, int n, int k, xd_registry_t *registry) {
    const xd_gemm_desc_t scalars =
        vary_desc(number % 2 ? XD_DATATYPE_C32 : XD_DATATYPE_C64, n, n, k);
    xd_gemm_desc_t desc = typed_desc(scalars.shape.datatype, random_between(0, 1) ? "NT" : "TN", n,
                                     n, k, random_between(0, 2));
    syrk_problem_t u = {.terms = 1 + number / 2 % 2, .uplo = "LU"[random_between(0, 1)]};
    const xd_gemm_config_t *config =
        (u.terms == 1 ? xd_syrk_dispatch_desc : xd_syr2k_dispatch_desc)(&desc, registry);
    assert_non_null(config);
    desc.shape.alpha = scalars.shape.alpha;
    desc.shape.beta = scalars.shape.beta;
    desc.alpha_imaginary = scalars.alpha_imaginary;
    desc.beta_imaginary = scalars.beta_imaginary;
    u.t = typed_create(desc, AT_END);
    if (desc.shape.beta == 0 && desc.beta_imaginary == 0)
        matrix_fill(&u.t.before, NAN);
    call(&u, config, 0);
    if (k > 0)
        assert_string_equal(xd_last_tier(), is_summed_by_gemv(&u) ? "generic" : pinned_tier());
    expect_syrk(&u);
    if (is_summed_by_gemv(&u) && k > 0 && u.terms == 1)
        expect_bits_of_gemv(&u);
    matrix_t whole = matrix_clone(&u.t.c);
    call(&u, config, 3);
    expect_same_bits(&u.t.c, &whole);
    matrix_free(&whole);
    typed_free(&u.t);
}

TEST(narrow_syrks) {
    for (int i = 0; i < by_effort(4, 24, 400); i++) {
        const int n = random_between(1, i % 3 ? 20 : 96);
        check(i, n, i % 11 == 10 ? 0 : random_between(1, i % 5 ? 20 : 300), *state);
    }
}

TEST(syrks_of_up_to_four_rows) {
    for (int i = 0; i < by_effort(16, 48, 400); i++)
        check(i, 1 + i / 4 % 4, random_between(1, i % 3 ? 20 : 300), *state);
}

TEST(wide_syrks) {
    for (int i = 0; i < by_effort(1, 4, 40); i++) {
        const int n = random_between(97, 150);
        check(i, n, i % 3 ? random_between(130, 270) : 9, *state);
    }
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {WITH_REGISTRY(narrow_syrks),
                                       WITH_REGISTRY(syrks_of_up_to_four_rows),
                                       WITH_REGISTRY(wide_syrks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
