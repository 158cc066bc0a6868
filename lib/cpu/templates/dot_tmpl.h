/* Part of kernel_tmpl.c: products with one column of C, computed as dot products. Each keeps
 * PARTIALS partial sums along k, as registry/problem/gemm/order.h prescribes. */

enum { PARTIALS = XD_DOT_BYTES / sizeof(real), DOT_VECTORS = PARTIALS / LANES };
enum { DOT_ROWS = DOT_VECTORS > 4 ? 1 : 4 };

/* Adds the last k % PARTIALS steps, reduces the partial sums pairwise, and merges the result into
 * C. */
static void finish_dot(const block_t *x, real partial[PARTIALS], const real *a, real *c) {
    for (int p = x->k / PARTIALS * PARTIALS; p < x->k; p++) {
        real *s = &partial[p % PARTIALS];
        store(s, fmadd(load(a + p, 1), load(x->b + p, 1), load(s, 1)), 1);
    }
#pragma GCC unroll 4
    for (int half = PARTIALS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            partial[i] += partial[i + half];
    store(c, merge(load(partial, 1), c, 1, x, x->beta_class), 1);
}

XD_INLINE void dots(const block_t *x, const real *a, real *c, int64_t c_row, const int rows) {
    vector sum[DOT_ROWS][DOT_VECTORS] = {{{0}}};
    for (int p = 0; p + PARTIALS <= x->k; p += PARTIALS) {
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++) {
            const vector factor = load(x->b + p + v * LANES, LANES);
#pragma GCC unroll 4
            for (int i = 0; i < rows; i++)
                sum[i][v] =
                    fmadd(load(a + i * x->as.row + p + v * LANES, LANES), factor, sum[i][v]);
        }
    }
    real partial[DOT_ROWS][PARTIALS];
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++)
            store(partial[i] + v * LANES, sum[i][v], LANES);
    for (int i = 0; i < rows; i++)
        finish_dot(x, partial[i], a + i * x->as.row, c + i * c_row);
}

static const real *contiguous(real copy[XD_KC_DOT], const real *from, int64_t step, int count) {
    if (step == 1)
        return from;
    for (int p = 0; p < count; p++)
        copy[p] = from[p * step];
    return copy;
}

/* A has contiguous rows, unless it has only one. */
__attribute__((noinline)) static void multiply_dots(const block_t *block, int64_t c_row) {
    _Alignas(XD_CACHE_LINE) real a_copy[XD_KC_DOT], b_copy[XD_KC_DOT];
    block_t x = *block;
    x.a = contiguous(a_copy, x.a, x.as.col, x.k);
    x.b = contiguous(b_copy, x.b, x.bs.row, x.k);
    int64_t i = 0;
    for (; i + DOT_ROWS <= x.m; i += DOT_ROWS)
        dots(&x, x.a + i * x.as.row, x.c + i * c_row, c_row, DOT_ROWS);
    for (; i < x.m; i++)
        dots(&x, x.a + i * x.as.row, x.c + i * c_row, c_row, 1);
}
