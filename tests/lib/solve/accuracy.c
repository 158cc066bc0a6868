/* Residuals on the kinds of matrix with which LAPACK tests itself, scaled as its tests scale them
 * and held to its threshold; and the exchange of factors with LAPACK. */
#include "tests/lib/solve/fixture.h"
#include "tests/support/gemm/pinned.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>

enum { THRESHOLD = 30, ITEMS = 6 /* enough for a group */ };

typedef enum {
    DIAGONAL,
    WELL_CONDITIONED,
    ILL_CONDITIONED,   /* the condition number is sqrt(0.1 / eps) */
    BADLY_CONDITIONED, /* 0.1 / eps */
    NEAR_UNDERFLOW,
    NEAR_OVERFLOW,
    FIRST_COLUMN_ZERO,
    LAST_COLUMN_ZERO,
    LATER_COLUMNS_ZERO,
    KINDS
} kind_t;

/* A dense column-major matrix of n rows. Long double has the range for any product here. */
typedef long double wide_t;

static wide_t *wide_matrix(int n, int cols) {
    wide_t *x = calloc((size_t)n * (size_t)cols, sizeof *x);
    if (!x)
        abort();
    return x;
}

static double epsilon(const solves_t *s) {
    return (s->desc.datatype == XD_DATATYPE_F64 ? DBL_EPSILON : FLT_EPSILON) / 2;
}

/* Applies a random reflection from the left, and then the same or another one from the right. */
static void reflect(double *a, int n, bool symmetric) {
    double *v = calloc((size_t)n, sizeof *v), square = 0;
    for (int side = 0; v && side < 2; side++) {
        const int along = side ? n : 1, across = side ? 1 : n;
        for (int i = 0; i < n && !(side && symmetric); i++) {
            v[i] = random_between(-1000, 1000) + 0.5;
            square = (i ? square : 0) + v[i] * v[i];
        }
        for (int j = 0; j < n; j++) {
            double dot = 0;
            for (int i = 0; i < n; i++)
                dot += v[i] * a[i * along + j * across];
            for (int i = 0; i < n; i++)
                a[i * along + j * across] -= 2 * dot / square * v[i];
        }
    }
    free(v);
}

/* Gives an item geometrically spaced singular values. Returns the `info` that is due. */
static int generate(solves_t *s, int item, kind_t kind) {
    const int n = s->desc.n;
    const double least = (s->desc.datatype == XD_DATATYPE_F64 ? DBL_MIN : FLT_MIN) / epsilon(s) / 8;
    const double condition = kind == ILL_CONDITIONED     ? sqrt(0.05 / epsilon(s))
                             : kind == BADLY_CONDITIONED ? 0.05 / epsilon(s)
                                                         : 2;
    const double scale = kind == NEAR_UNDERFLOW ? least : kind == NEAR_OVERFLOW ? 1 / least : 1;
    double *a = calloc((size_t)n * (size_t)n, sizeof *a);
    for (int i = 0; a && i < n; i++)
        a[i + i * n] = pow(condition, -i / fmax(1, n - 1));
    for (int i = 0; a && i < 2 + (n < 40 ? n : 20) && kind != DIAGONAL; i++)
        reflect(a, n, has_triangle(s->desc.op));
    const int first = kind == FIRST_COLUMN_ZERO ? 0 : kind == LAST_COLUMN_ZERO ? n - 1 : n / 2;
    const int end = kind < FIRST_COLUMN_ZERO ? 0 : kind == FIRST_COLUMN_ZERO ? 1 : n;
    for (int k = 0; a && k < n * n; k++) {
        const int i = k % n, j = k / n;
        const bool zero =
            (j >= first && j < end) || (has_triangle(s->desc.op) && i >= first && i < end);
        set_a(s, item, i, j, zero ? 0 : scale * a[k]);
    }
    for (int k = 0; k < n * s->desc.nrhs; k++) {
        const int64_t at = b_index(s, item, k % n, k / n);
        matrix_set(&s->b, at, 0, scale * matrix_get(&s->b, at, 0));
    }
    free(a);
    return end ? first + 1 : 0;
}

typedef enum { AS_MEANT, LOWER_FACTOR, UPPER_FACTOR } reading_t;

static wide_t element(const solves_t *s, int item, reading_t reading, int i, int j) {
    const xd_solve_desc_t *d = &s->desc;
    if (reading != AS_MEANT && (reading == LOWER_FACTOR ? i < j : i > j))
        return 0;
    if (reading == LOWER_FACTOR && i == j && !has_triangle(d->op))
        return 1;
    if (is_referenced(d, i, j))
        return get_a(s, item, i, j);
    return d->op == XD_SOLVE_TRSM ? (wide_t)(i == j) : get_a(s, item, j, i);
}

static wide_t *read_a(const solves_t *s, int item, reading_t reading, bool transposed) {
    const int n = s->desc.n;
    wide_t *x = wide_matrix(n, n);
    for (int k = 0; k < n * n; k++)
        x[k] = element(s, item, reading, transposed ? k / n : k % n, transposed ? k % n : k / n);
    return x;
}

static wide_t norm(const wide_t *x, int n, int cols) {
    wide_t most = 0;
    for (int j = 0; j < cols; j++) {
        wide_t sum = 0;
        for (int i = 0; i < n; i++)
            sum += fabsl(x[i + j * n]);
        most = sum > most || isnan(sum) ? sum : most;
    }
    return most;
}

/* Returns the norm of c - a b, and frees all three. */
static wide_t residual(wide_t *c, wide_t *a, wide_t *b, int n, int cols) {
    for (int j = 0; j < cols; j++)
        for (int p = 0; p < n; p++)
            for (int i = 0; i < n && b[p + j * n] != 0; i++)
                c[i + j * n] -= a[i + p * n] * b[p + j * n];
    const wide_t result = norm(c, n, cols);
    free(a), free(b), free(c);
    return result;
}

static void expect_small(wide_t error, wide_t scale, const solves_t *s, const char *what) {
    if (!(error <= THRESHOLD * epsilon(s) * scale))
        fail_msg("%s: the ratio of %s is %Lg", solves_text(s), what, error / scale / epsilon(s));
}

static void check_factors(const solves_t *before, const solves_t *after, int item) {
    const int n = before->desc.n;
    wide_t *a = read_a(before, item, AS_MEANT, false);
    for (int k = 0; k < n * n && !has_triangle(before->desc.op); k++) {
        const int pivot = after->ipiv[item * n + k % n];
        assert_in_range(pivot, k % n + 1, n);
        wide_t *other = &a[pivot - 1 + k / n * n], kept = a[k];
        a[k] = *other, *other = kept;
    }
    const wide_t scale = n * norm(a, n, n);
    expect_small(residual(a, read_a(after, item, LOWER_FACTOR, false),
                          read_a(after, item, UPPER_FACTOR, false), n, n),
                 scale, after, "the factors");
}

static void check_inverse(const solves_t *before, const solves_t *after, int item) {
    const int n = before->desc.n;
    wide_t *a = read_a(before, item, AS_MEANT, false), *x = read_a(after, item, AS_MEANT, false);
    wide_t *identity = wide_matrix(n, n);
    for (int i = 0; i < n; i++)
        identity[i + i * n] = 1;
    const wide_t scale = n * norm(a, n, n) * norm(x, n, n);
    expect_small(residual(identity, x, a, n, n), scale, after, "the inverse");
}

/* `before` has the matrix that is meant, and not its factors. */
static void check_solution(const solves_t *before, const solves_t *after, int item) {
    const xd_solve_desc_t *d = &after->desc;
    const int n = d->n;
    wide_t *a = read_a(before, item, AS_MEANT, (d->trans == 'T') != (d->side == 'R'));
    wide_t *b = wide_matrix(n, d->nrhs), *x = wide_matrix(n, d->nrhs);
    for (int k = 0; k < n * d->nrhs; k++) {
        b[k] = matrix_get(&before->b, b_index(before, item, k % n, k / n), 0);
        x[k] = matrix_get(&after->b, b_index(after, item, k % n, k / n), 0);
    }
    const wide_t scale = norm(a, n, n) * norm(x, n, d->nrhs);
    expect_small(residual(b, a, x, n, d->nrhs), scale, after, "the solution");
}

static void check_item(const solves_t *before, const solves_t *after, int item, int info) {
    const xd_solve_op_t op = after->desc.op;
    assert_int_equal(after->info[item], info);
    if (factors(op) && op != XD_SOLVE_INVERSE && (info == 0 || !has_triangle(op)))
        check_factors(before, after, item);
    if (info == 0 && (has_b(op) || op == XD_SOLVE_INVERSE))
        (has_b(op) ? check_solution : check_inverse)(before, after, item);
}

static int draw_size(int round) {
    static const int bounds[] = {1, 5, 9, 17, 33, 65, 140};
    const int range = round % by_effort(5, 6, 6);
    return random_between(bounds[range], bounds[range + 1] - 1);
}

/* The operation that solves with the factors of `op`. */
static xd_solve_op_t solver_of(xd_solve_op_t op) {
    return has_triangle(op) ? XD_SOLVE_POTRS : XD_SOLVE_GETRS;
}

static void check_kind(xd_solve_desc_t desc, kind_t kind, xd_registry_t *registry) {
    solves_t before = solves_create(desc, desc.n <= 32 ? ITEMS : 1, false);
    int info = 0;
    for (int item = 0; item < before.count; item++)
        info = generate(&before, item, kind);
    solves_t after = solves_clone(&before);
    const xd_solve_config_t *config = solves_config(&after, registry);
    run_strided(&after, config);
    assert_string_equal(xd_last_tier(), pinned_tier());
    for (int item = 0; item < before.count; item += ITEMS - 1)
        check_item(&before, &after, item, info);
    if (info != 0)
        expect_same_bits(has_b(desc.op) ? &after.b : &after.a,
                         has_b(desc.op) ? &before.b : &before.a);
    if (info == 0 && has_b(desc.op) && desc.op != XD_SOLVE_TRSM) {
        matrix_copy(&after.b, &before.b);
        after.desc.op = solver_of(desc.op);
        after.desc.trans = desc.op == XD_SOLVE_GESV ? 'T' : 'N';
        run_strided(&after, solves_config(&after, registry));
        check_item(&before, &after, 0, 0);
    }
    solves_free(&before);
    solves_free(&after);
}

/* tests/lib/solve/bits.c holds the other tier, and the other ways of calling, to the same bits. */
static void lapacks_kinds_of_matrix(void **state) {
    static const xd_solve_op_t ops[] = {XD_SOLVE_POSV, XD_SOLVE_GESV, XD_SOLVE_INVERSE};
    for (int round = 0; round < by_effort(5, 12, 120); round++)
        for (int i = 0; i < KINDS * COUNT(ops); i++)
            if (by_effort((i + round) % 4 == 0, 1, 1))
                check_kind(draw_desc(ops[i / KINDS], (xd_data_t)((i + round / 6) % 2),
                                     draw_size(round), random_between(1, 15)),
                           (kind_t)(i % KINDS), *state);
}

static void large_triangles(void **state) {
    for (int i = 0; i < by_effort(16, 32, 320); i++) {
        xd_solve_desc_t desc = draw_desc(XD_SOLVE_TRSM, (xd_data_t)random_between(0, 1),
                                         random_between(33, by_effort(70, 200, 400)),
                                         random_between(0, 2) ? random_between(2, 40) : 1);
        desc.uplo = "LU"[i & 1], desc.trans = "NT"[i >> 1 & 1], desc.diag = "NU"[i >> 2 & 1];
        desc.side = "LR"[i >> 3 & 1], desc.ldb = desc.side == 'R' ? desc.nrhs : desc.n;
        check_kind(desc, (kind_t[]){WELL_CONDITIONED, WELL_CONDITIONED, NEAR_UNDERFLOW}[i % 3],
                   *state);
    }
}

typedef void potrf_fn(const char *, const int *, void *, const int *, int *, size_t);
typedef void potrs_fn(const char *, const int *, const int *, void *, const int *, void *,
                      const int *, int *, size_t);
typedef void getrf_fn(const int *, const int *, void *, const int *, int *, int *);
typedef void getrs_fn(const char *, const int *, const int *, void *, const int *, int *, void *,
                      const int *, int *, size_t);

static void run_lapack(solves_t *s, void *lapack) {
    static const char *const names[] = {"potrf", "potrs", NULL, "getrf", "getrs"};
    const xd_solve_desc_t *d = &s->desc;
    char name[16];
    snprintf(name, sizeof name, "%c%s_", "ds"[d->datatype], names[d->op]);
    const void *address = dlsym(lapack, name);
    void (*routine)(void);
    assert_non_null(address);
    memcpy((void *)&routine, (const void *)&address, sizeof routine);
    for (int i = 0; i < s->count; i++) {
        void *a = matrix_at(&s->a, i * s->stride_a, 0), *b = matrix_at(&s->b, i * s->stride_b, 0);
        int *ipiv = s->ipiv + i * d->n, *info = s->info + i;
        if (d->op == XD_SOLVE_POTRF)
            ((potrf_fn *)routine)(&d->uplo, &d->n, a, &d->lda, info, 1);
        else if (d->op == XD_SOLVE_POTRS)
            ((potrs_fn *)routine)(&d->uplo, &d->n, &d->nrhs, a, &d->lda, b, &d->ldb, info, 1);
        else if (d->op == XD_SOLVE_GETRF)
            ((getrf_fn *)routine)(&d->n, &d->n, a, &d->lda, ipiv, info);
        else
            ((getrs_fn *)routine)(&d->trans, &d->n, &d->nrhs, a, &d->lda, ipiv, b, &d->ldb, info,
                                  1);
    }
}

/* Each library factors, and the other solves. The last item has zero columns. */
static void exchange_factors(xd_solve_desc_t desc, void *lapack, xd_registry_t *registry) {
    solves_t before = solves_create(desc, ITEMS, false);
    for (int item = 0; item < ITEMS; item++)
        generate(&before, item, item < ITEMS - 1 ? ILL_CONDITIONED : LATER_COLUMNS_ZERO);
    solves_t ours = solves_clone(&before), theirs = solves_clone(&before);
    ours.desc.op = theirs.desc.op = has_triangle(desc.op) ? XD_SOLVE_POTRF : XD_SOLVE_GETRF;
    run_strided(&ours, solves_config(&ours, registry));
    run_lapack(&theirs, lapack);
    assert_memory_equal(ours.info, theirs.info, ITEMS * sizeof(int));
    assert_int_equal(ours.info[ITEMS - 1], desc.n / 2 + 1);
    if (desc.datatype == XD_DATATYPE_F64) /* where no rounding is likely to decide a pivot */
        assert_memory_equal(ours.ipiv, theirs.ipiv, (size_t)(ITEMS * desc.n) * sizeof(int));
    ours.desc.op = theirs.desc.op = desc.op;
    ours.count = theirs.count = ITEMS - 1;
    run_lapack(&ours, lapack);
    run_strided(&theirs, solves_config(&theirs, registry));
    for (int item = 0; item < ITEMS - 1; item++) {
        check_item(&before, &ours, item, 0);
        check_item(&before, &theirs, item, 0);
    }
    solves_free(&before);
    solves_free(&ours);
    solves_free(&theirs);
}

static void lapack_and_xd_solve_with_each_others_factors(void **state) {
    static void *lapack; /* it stays open, since a BLAS under it may have started threads */
    if (!(lapack = dlopen("liblapack.so.3", RTLD_NOW)))
        SKIP("needs liblapack.so.3");
    for (int i = 0; i < by_effort(20, 48, 480); i++)
        exchange_factors(draw_desc(i % 2 ? XD_SOLVE_POTRS : XD_SOLVE_GETRS, (xd_data_t)(i / 2 % 2),
                                   draw_size(i / 4), random_between(1, 6)),
                         lapack, *state);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        WITH_REGISTRY(lapacks_kinds_of_matrix),
        WITH_REGISTRY(large_triangles),
        WITH_REGISTRY(lapack_and_xd_solve_with_each_others_factors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
