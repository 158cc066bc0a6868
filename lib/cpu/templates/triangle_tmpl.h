/* Part of kernel_tmpl.c: xd_cpu_kernel_t's `update_triangle`. It runs down each column of the
 * triangle with a few vectors at a time. Away from the diagonal, register tiles run down bands of a
 * few columns. */

enum { TRIANGLE_VECTORS = 4, BAND_ROWS = TILE_VECTORS * LANES };

/* Updates `rows` rows of column j from `first` on. Of `x`, only C and the scalars are set. */
XD_INLINE void update_rows(const xd_triangle_t *t, const block_t *x, int64_t j, int64_t first,
                           int rows, const int vectors, const int width, const int terms) {
    real *c = x->c + first + j * x->ldc;
    vector sum[2][TRIANGLE_VECTORS] = {{{0}}};
    for (int64_t p = 0; p < t->k; p++)
#pragma GCC unroll 2
        for (int term = 0; term < terms; term++) {
            const real *a = (const real *)t->operand[term] + first + p * t->ld[term];
            const int other = terms - 1 - term;
            const vector factor = load((const real *)t->operand[other] + j + p * t->ld[other], 1);
#pragma GCC unroll 4
            for (int i = 0; i < vectors; i++)
                sum[term][i] =
                    fmadd(load(a + row_of(i, rows, vectors, width), width), factor, sum[term][i]);
        }
    if (x->beta_class == XD_SCALAR_ONE) {
#pragma GCC unroll 4
        for (int i = 0; i < vectors; i++)
            sum[0][i] =
                merge(sum[0][i], c + row_of(i, rows, vectors, width), width, x, XD_SCALAR_ONE);
    } else {
#pragma GCC unroll 4
        for (int i = 0; i < vectors; i++)
            sum[0][i] =
                merge(sum[0][i], c + row_of(i, rows, vectors, width), width, x, x->beta_class);
    }
#pragma GCC unroll 4
    for (int i = 0; i < vectors; i++)
        store(c + row_of(i, rows, vectors, width),
              terms == 2 ? fmadd(load(&x->alpha, 1), sum[1][i], sum[0][i]) : sum[0][i], width);
}

/* For at most TRIANGLE_VECTORS vectors of rows. */
XD_INLINE void update_last_rows(const xd_triangle_t *t, const block_t *x, int64_t j, int64_t first,
                                int rows, const int terms) {
    if (rows > 3 * LANES)
        update_rows(t, x, j, first, rows, 4, LANES, terms);
    else if (rows > 2 * LANES)
        update_rows(t, x, j, first, rows, 3, LANES, terms);
    else if (rows == 1)
        update_rows(t, x, j, first, 1, 1, 1, terms);
    else if (rows >= LANES)
        update_rows(t, x, j, first, rows, 2, LANES, terms);
    else if (LANES > 8 && rows >= 8)
        update_rows(t, x, j, first, rows, 2, 8, terms);
    else if (LANES > 4 && rows >= 4)
        update_rows(t, x, j, first, rows, 2, 4, terms);
    else if (LANES > 2)
        update_rows(t, x, j, first, rows, 2, 2, terms);
}

/* Updates the triangle's columns from `col` to just before `end_col`, but for the `done` rows that
 * lie farthest from the diagonal. */
XD_INLINE void update_columns(const xd_triangle_t *given, int64_t col, int64_t end_col,
                              int64_t done, const int terms) {
    const xd_triangle_t t = *given;
    const block_t x = scalars_only(&t.scalars, t.c, t.ldc);
    for (int64_t j = col; j < end_col; j++) {
        int64_t first = t.upper ? done : j;
        const int64_t end = t.upper ? j + 1 : t.n - done;
        /* The last rows fill a vector, if all do, and so overlap none that are finished. */
        for (; end - first >= (TRIANGLE_VECTORS + 1) * LANES; first += TRIANGLE_VECTORS * LANES)
            update_rows(&t, &x, j, first, TRIANGLE_VECTORS * LANES, TRIANGLE_VECTORS, LANES, terms);
        if (end - first > TRIANGLE_VECTORS * LANES) {
            update_rows(&t, &x, j, first, LANES, 1, LANES, terms);
            first += LANES;
        }
        update_last_rows(&t, &x, j, first, (int)(end - first), terms);
    }
}

__attribute__((noinline)) static void update_single_columns(const xd_triangle_t *t, int64_t col,
                                                            int64_t end_col, int64_t done) {
    if (t->terms == 2)
        update_columns(t, col, end_col, done, 2);
    else
        update_columns(t, col, end_col, done, 1);
}

/* Updates as many whole tiles of the band from column `col` on as lie beside its square on the
 * diagonal, and returns their rows. */
__attribute__((noinline)) static int64_t update_band(const xd_triangle_t *t, int64_t col) {
    const int columns = tile_columns(TILE_VECTORS), last = t->terms - 1;
    const int64_t rows = (t->upper ? col : t->n - col - columns) / BAND_ROWS * BAND_ROWS;
    const int64_t first = t->upper ? 0 : t->n - rows;
    block_t x = scalars_only(&t->scalars, t->c, t->ldc);
    x.k = t->k;
    for (int term = 0; term <= last; term++, x.beta_class = XD_SCALAR_ONE) {
        const real *a = t->operand[term], *b = (const real *)t->operand[last - term] + col;
        x.as = (xd_strides_t){1, t->ld[term]};
        x.bs = (xd_strides_t){t->ld[last - term], 1};
        for (int64_t row = first; row < first + rows; row += BAND_ROWS)
            tile(&x, a + row, b, x.c + row + col * x.ldc, NULL,
                 whole_vectors(BAND_ROWS, TILE_VECTORS), columns);
    }
    return rows;
}

/* With one step, or with few rows and steps, tiles save too few loads to repay their set-up. */
static void update_triangle(const xd_triangle_t *t) {
    const int width = tile_columns(TILE_VECTORS);
    const bool has_bands = t->k > 1 && t->n * xd_min(t->k, 4) > 8 * (int64_t)BAND_ROWS;
    int64_t col = 0;
    for (; has_bands && col + width <= t->n; col += width)
        update_single_columns(t, col, col + width, update_band(t, col));
    update_single_columns(t, col, t->n, 0);
}
