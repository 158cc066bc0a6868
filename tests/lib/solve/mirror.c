/* The order of operations in docs/numerics.md, written as plainly as it is there. It reads and
 * writes the arrays in their own type, so that the rounding and flushing modes act as on xd. */
#include "tests/lib/solve/fixture.h"

#include <float.h>
#include <math.h>

enum { MOST = 32 };

typedef union {
    double f64;
    float f32;
} number_t;

typedef struct {
    bool wide; /* the numbers are f64 */
    int n;
    number_t a[MOST][MOST]; /* an upper triangle is transposed */
    int pivots[MOST];       /* from 0 */
} item_t;

static number_t constant(const item_t *t, int value) {
    return t->wide ? (number_t){.f64 = value} : (number_t){.f32 = (float)value};
}

static double value_of(const item_t *t, number_t x) {
    return t->wide ? x.f64 : x.f32;
}

static bool has_fma(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

static number_t reduce(const item_t *t, number_t s, number_t x, number_t y) {
    if (t->wide)
        return (number_t){.f64 = has_fma() ? fma(-x.f64, y.f64, s.f64) : s.f64 - x.f64 * y.f64};
    return (number_t){.f32 = has_fma() ? fmaf(-x.f32, y.f32, s.f32) : s.f32 - x.f32 * y.f32};
}

static number_t over(const item_t *t, number_t s, number_t d) {
    if (t->wide)
        return (number_t){.f64 = fabs(d.f64) >= DBL_MIN && fabs(d.f64) <= 1 / DBL_MIN
                                     ? s.f64 * (1 / d.f64)
                                     : s.f64 / d.f64};
    return (number_t){.f32 = fabsf(d.f32) >= FLT_MIN && fabsf(d.f32) <= 1 / FLT_MIN
                                 ? s.f32 * (1 / d.f32)
                                 : s.f32 / d.f32};
}

static void exchange(number_t *x, number_t *y) {
    const number_t kept = *x;
    *x = *y;
    *y = kept;
}

static int cholesky(item_t *t) {
    for (int j = 0; j < t->n; j++)
        for (int i = j; i < t->n; i++) {
            number_t *s = &t->a[i][j];
            for (int p = 0; p < j; p++)
                *s = reduce(t, *s, t->a[i][p], t->a[j][p]);
            if (i > j)
                *s = over(t, *s, t->a[j][j]);
            else if (value_of(t, *s) > 0)
                *s = t->wide ? (number_t){.f64 = sqrt(s->f64)} : (number_t){.f32 = sqrtf(s->f32)};
            else
                return j + 1;
        }
    return 0;
}

static int lu(item_t *t) {
    int info = 0;
    for (int k = 0; k < t->n; k++) {
        int p = k;
        for (int i = k + 1; i < t->n; i++)
            p = fabs(value_of(t, t->a[i][k])) > fabs(value_of(t, t->a[p][k])) ? i : p;
        t->pivots[k] = p;
        for (int j = 0; j < t->n; j++)
            exchange(&t->a[k][j], &t->a[p][j]);
        const bool zero = value_of(t, t->a[k][k]) == 0;
        info = zero && !info ? k + 1 : info;
        for (int i = k + 1; i < t->n; i++) {
            t->a[i][k] = zero ? t->a[i][k] : over(t, t->a[i][k], t->a[k][k]);
            for (int j = k + 1; j < t->n; j++)
                t->a[i][j] = reduce(t, t->a[i][j], t->a[i][k], t->a[k][j]);
        }
    }
    return info;
}

/* Solves with the `lower` or the upper triangle of t->a, or with its transpose. */
static void sweep(const item_t *t, number_t x[], bool lower, bool transposed, bool unit) {
    const int step = lower != transposed ? 1 : -1, first = step > 0 ? 0 : t->n - 1;
    for (int i = first; i >= 0 && i < t->n; i += step) {
        for (int p = first; p != i; p += step)
            x[i] = reduce(t, x[i], transposed ? t->a[p][i] : t->a[i][p], x[p]);
        x[i] = unit ? x[i] : over(t, x[i], t->a[i][i]);
    }
}

static void solve(const item_t *t, const xd_solve_desc_t *d, number_t x[]) {
    const bool transposed = d->trans == 'T' || d->op == XD_SOLVE_INVERSE;
    if (d->op == XD_SOLVE_TRSM) {
        sweep(t, x, true, transposed ^ (d->uplo == 'U') ^ (d->side == 'R'), d->diag == 'U');
    } else if (has_triangle(d->op)) {
        sweep(t, x, true, false, false);
        sweep(t, x, true, true, false);
    } else {
        for (int k = 0; k < t->n && !transposed; k++)
            exchange(&x[k], &x[t->pivots[k]]);
        sweep(t, x, !transposed, transposed, !transposed);
        sweep(t, x, transposed, transposed, transposed);
        for (int k = t->n - 1; k >= 0 && transposed; k--)
            exchange(&x[k], &x[t->pivots[k]]);
    }
}

static void move(number_t *x, const matrix_t *array, int64_t index, bool out) {
    void *element = matrix_at(array, index, 0);
    memcpy(out ? element : x, out ? x : element, size_of(array->type));
}

static void move_a(item_t *t, const solves_t *s, int item, bool out) {
    for (int j = 0; j < t->n; j++)
        for (int i = 0; i < t->n; i++)
            if (is_referenced(&s->desc, i, j))
                move(s->desc.uplo == 'U' ? &t->a[j][i] : &t->a[i][j], &s->a, a_index(s, item, i, j),
                     out);
}

static int run_item(solves_t *s, int item) {
    const xd_solve_desc_t *d = &s->desc;
    const bool inverts = d->op == XD_SOLVE_INVERSE;
    int *ipiv = s->ipiv + (s->stride_a ? item * d->n : 0);
    static item_t t;
    t.wide = d->datatype == XD_DATATYPE_F64, t.n = d->n;
    move_a(&t, s, item, false);
    for (int k = 0; k < t.n; k++)
        t.pivots[k] = ipiv[k] - 1;
    const int info = !factors(d->op) ? 0 : has_triangle(d->op) ? cholesky(&t) : lu(&t);
    if (!inverts)
        move_a(&t, s, item, true);
    for (int k = 0; k < t.n && !inverts; k++)
        ipiv[k] = t.pivots[k] + 1;
    for (int j = 0; j < (inverts ? t.n : d->nrhs) && info == 0; j++) {
        number_t x[MOST] = {{0}};
        for (int i = 0; i < t.n; i++) {
            x[i] = constant(&t, i == j);
            if (!inverts)
                move(&x[i], &s->b, b_index(s, item, i, j), false);
        }
        solve(&t, d, x);
        for (int i = 0; i < t.n; i++)
            move(&x[i], inverts ? &s->a : &s->b,
                 inverts ? a_index(s, item, j, i) : b_index(s, item, i, j), true);
    }
    return info;
}

void run_mirror(solves_t *s) {
    assert_in_range(s->desc.n, 1, MOST);
    for (int i = 0; i < s->count; i++)
        s->info[i] = run_item(s, i);
}
