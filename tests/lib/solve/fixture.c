#include "tests/lib/solve/fixture.h"

#include <math.h>

bool factors(xd_solve_op_t op) {
    return op != XD_SOLVE_POTRS && op != XD_SOLVE_GETRS && op != XD_SOLVE_TRSM;
}

bool has_b(xd_solve_op_t op) {
    return op != XD_SOLVE_POTRF && op != XD_SOLVE_GETRF && op != XD_SOLVE_INVERSE;
}

bool has_triangle(xd_solve_op_t op) {
    return op <= XD_SOLVE_POSV || op == XD_SOLVE_TRSM;
}

static char draw_letter(const char *choices, bool used) {
    return choices[used ? random_between(0, 1) : 0];
}

xd_solve_desc_t draw_desc(xd_solve_op_t op, xd_data_t type, int n, int nrhs) {
    const bool trsm = op == XD_SOLVE_TRSM, padded = random_between(0, 1);
    xd_solve_desc_t desc = {sizeof desc, op, type, n, .nrhs = has_b(op) ? nrhs : 0};
    desc.uplo = draw_letter("LU", has_triangle(op));
    desc.trans = draw_letter("NT", trsm || op == XD_SOLVE_GETRS);
    desc.diag = draw_letter("NU", trsm);
    desc.side = draw_letter("LR", trsm);
    desc.lda = n + (padded ? random_between(1, 5) : 0);
    desc.ldb = (desc.side == 'R' ? nrhs : n) + (padded ? random_between(0, 5) : 0);
    return desc;
}

bool is_referenced(const xd_solve_desc_t *desc, int row, int col) {
    if (row == col)
        return desc->diag != 'U';
    return !has_triangle(desc->op) || (desc->uplo == 'L') == (row > col);
}

int64_t a_index(const solves_t *s, int item, int row, int col) {
    return item * s->stride_a + row + (int64_t)col * s->desc.lda;
}

int64_t b_index(const solves_t *s, int item, int i, int j) {
    const int64_t ldb = s->desc.ldb;
    return item * s->stride_b + (s->desc.side == 'R' ? j + i * ldb : i + j * ldb);
}

double get_a(const solves_t *s, int item, int row, int col) {
    return matrix_get(&s->a, a_index(s, item, row, col), 0);
}

void set_a(solves_t *s, int item, int row, int col, double value) {
    if (is_referenced(&s->desc, row, col))
        matrix_set(&s->a, a_index(s, item, row, col), 0, value);
}

static double random_value(void) {
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

static matrix_t marked_column(xd_data_t type, int64_t rows) {
    matrix_t x = matrix_create(type, (int)rows, 1, rows, random_between(0, 3) ? AT_END : AT_START);
    for (int64_t i = 0; i < rows; i++)
        matrix_mark(&x, i, 0);
    return x;
}

/* A matrix that is to be factored with pivots is wholly random. Any other is diagonally dominant.
 */
static void fill_a(solves_t *s, int item) {
    const int n = s->desc.n;
    const bool dominant = has_triangle(s->desc.op) || !factors(s->desc.op);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            set_a(s, item, i, j, dominant ? random_value() / n + 2 * (i == j) : random_value());
        if (s->desc.op == XD_SOLVE_GETRS)
            s->ipiv[item * n + j] = random_between(j + 1, n);
    }
}

static int *unset_integers(int count) {
    int *x = malloc((size_t)count * sizeof *x);
    assert_non_null(x);
    for (int i = 0; x && i < count; i++)
        x[i] = UNSET;
    return x;
}

solves_t solves_create(xd_solve_desc_t desc, int count, bool shared) {
    const int n = desc.n, nrhs = desc.nrhs, gap = random_between(0, 1) * 3;
    solves_t s = {desc, count, .ipiv = unset_integers(count * n), .info = unset_integers(count)};
    s.stride_a = shared ? 0 : (int64_t)desc.lda * n + gap;
    s.stride_b = (int64_t)desc.ldb * (desc.side == 'R' ? n : nrhs) + gap;
    s.a = marked_column(desc.datatype, a_index(&s, count - 1, n - 1, n - 1) + 1);
    s.b = marked_column(desc.datatype, nrhs ? b_index(&s, count - 1, n - 1, nrhs - 1) + 1 : 1);
    for (int item = 0; item < count; item++) {
        if (item == 0 || !shared)
            fill_a(&s, item);
        for (int i = 0; i < n * nrhs; i++)
            matrix_set(&s.b, b_index(&s, item, i % n, i / n), 0, random_value());
    }
    return s;
}

solves_t solves_clone(const solves_t *original) {
    solves_t s = *original;
    s.a = matrix_clone(&original->a);
    s.b = matrix_clone(&original->b);
    s.ipiv = memcpy(unset_integers(s.count * s.desc.n), original->ipiv,
                    (size_t)(s.count * s.desc.n) * sizeof(int));
    s.info = unset_integers(s.count);
    return s;
}

void solves_free(solves_t *s) {
    matrix_free(&s->a);
    matrix_free(&s->b);
    free(s->ipiv);
    free(s->info);
}

const xd_solve_config_t *solves_config(const solves_t *s, xd_registry_t *registry) {
    const xd_solve_config_t *config = xd_solve_dispatch(&s->desc, registry);
    if (!config)
        fail_msg("%s: %s", solves_text(s), xd_last_error());
    return config;
}

static int *pivots_of(const solves_t *s, int item) {
    if (has_triangle(s->desc.op) || s->desc.op == XD_SOLVE_INVERSE)
        return NULL;
    return s->ipiv + (s->stride_a ? item * s->desc.n : 0);
}

static void *b_of(const solves_t *s, int item) {
    return has_b(s->desc.op) ? matrix_at(&s->b, item * s->stride_b, 0) : NULL;
}

void run_singly(solves_t *s, const xd_solve_config_t *config) {
    for (int i = 0; i < s->count; i++)
        assert_int_equal(xd_solve_call(config, matrix_at(&s->a, i * s->stride_a, 0),
                                       pivots_of(s, i), b_of(s, i), &s->info[i]),
                         XD_OK);
}

void run_strided(solves_t *s, const xd_solve_config_t *config) {
    assert_int_equal(xd_solve_strided(s->a.data, s->stride_a, pivots_of(s, 0), b_of(s, 0),
                                      s->stride_b, s->info, s->count, config),
                     XD_OK);
}

void run_tasks(solves_t *s, const xd_solve_config_t *config, int ntasks) {
    for (int tid = ntasks - 1; tid >= 0; tid--)
        assert_int_equal(xd_solve_strided_task(s->a.data, s->stride_a, pivots_of(s, 0), b_of(s, 0),
                                               s->stride_b, s->info, s->count, config, tid, ntasks),
                         XD_OK);
}

static bool is_quiet_nan(const matrix_t *x, int64_t i) {
    uint64_t bits = 0;
    memcpy(&bits, matrix_at(x, i, 0), size_of(x->type));
    const uint64_t quiet = x->type == XD_DATATYPE_F64 ? 0x7ff8000000000000 : 0x7fc00000;
    return (bits & quiet) == quiet;
}

/* The index of the first element that differs, or -1. */
static int first_difference(const matrix_t *x, const matrix_t *y) {
    const size_t size = size_of(x->type);
    if (memcmp(x->data, y->data, (size_t)x->rows * size) == 0)
        return -1;
    for (int i = 0; i < x->rows; i++)
        if (memcmp(matrix_at(x, i, 0), matrix_at(y, i, 0), size) != 0 &&
            !(is_quiet_nan(x, i) && is_quiet_nan(y, i)))
            return i;
    return -1;
}

void expect_same_solves(const solves_t *s, const solves_t *expected, const char *what) {
    const matrix_t *pairs[2][2] = {{&s->a, &expected->a}, {&s->b, &expected->b}};
    for (int i = 0; i < s->count; i++)
        if (s->info[i] != expected->info[i])
            fail_msg("%s, %s: info[%d] is %d, not %d", solves_text(s), what, i, s->info[i],
                     expected->info[i]);
    for (int x = 0; x < 2; x++) {
        const int i = first_difference(pairs[x][0], pairs[x][1]);
        if (i >= 0)
            fail_msg("%s, %s: %c[%d] is %a, not %a", solves_text(s), what, "ab"[x], i,
                     matrix_get(pairs[x][0], i, 0), matrix_get(pairs[x][1], i, 0));
    }
    if (memcmp(s->ipiv, expected->ipiv, (size_t)(s->count * s->desc.n) * sizeof(int)) != 0)
        fail_msg("%s, %s: the pivots differ", solves_text(s), what);
}

const char *solves_text(const solves_t *s) {
    static char text[160];
    const xd_solve_desc_t *d = &s->desc;
    snprintf(text, sizeof text, "%d of op %d f%d %c%c%c%c n=%d nrhs=%d ld=%d,%d stride_a=%lld",
             s->count, (int)d->op, 8 * (int)size_of(d->datatype), d->uplo, d->trans, d->diag,
             d->side, d->n, d->nrhs, d->lda, d->ldb, (long long)s->stride_a);
    return text;
}
