/* Part of kernel_tmpl.c: products with one column, as from a GEMV. A strip of tile_tmpl.h would
 * have a single tile, and take longer to set up than to run. */

enum { COLUMN_VECTORS = 8, COLUMN_ROWS = COLUMN_VECTORS * LANES, SHORT_ROWS = 4 };

/* Computes `vectors` vectors of `width` rows. They are `a_row` apart in A, and `c_row` in C. */
XD_INLINE void column_tile(const block_t *x, const real *a, int64_t a_row, real *c, int64_t c_row,
                           const int vectors, const int width, const xd_scalar_t beta) {
    vector sum[COLUMN_VECTORS] = {{0}};
    const real *b = x->b;
    int left = x->k;
#pragma GCC unroll 1
    do {
        const vector factor = load(b, 1);
#pragma GCC unroll 8
        for (int i = 0; i < vectors; i++)
            sum[i] = fmadd(load(a + i * a_row, width), factor, sum[i]);
        a += x->as.col;
        b += x->bs.row;
    } while (--left > 0);
#pragma GCC unroll 8
    for (int i = 0; i < vectors; i++)
        store(c + i * c_row, merge(sum[i], c + i * c_row, width, x, beta), width);
}

XD_INLINE void column_tiles(const block_t *x, int rows, const xd_scalar_t beta) {
    for (int64_t i = 0; i < rows; i += COLUMN_ROWS)
        column_tile(x, x->a + i, LANES, x->c + i, LANES, COLUMN_VECTORS, LANES, beta);
}

/* For an A and a C with contiguous columns, and k > 0. */
__attribute__((noinline)) static void multiply_long_column(const block_t *block) {
    block_t x = *block;
    const int rest = x.m % COLUMN_ROWS, rows = x.m - rest;
    if (x.beta_class == XD_SCALAR_ONE)
        column_tiles(&x, rows, XD_SCALAR_ONE);
    else
        column_tiles(&x, rows, x.beta_class);
    x.m = rest;
    x.a += rows;
    x.c += rows;
    if (rest > 0)
        multiply_tiles(&x);
}

/* One vector of rows of a block of XD_KC_STREAM steps, merged with C but not stored. */
XD_INLINE vector streamed_rows(const block_t *x, const vector factor[XD_KC_STREAM], int64_t row,
                               const xd_scalar_t beta) {
    vector sum = {0};
#pragma GCC unroll 8
    for (int p = 0; p < XD_KC_STREAM; p++)
        sum = fmadd(load(x->a + row + p * x->as.col, LANES), factor[p], sum);
    return merge(sum, x->c + row, LANES, x, beta);
}

/* The last vector may overlap the one before, and so is computed before anything is stored. */
XD_INLINE void stream_column(const block_t *x, const xd_scalar_t beta) {
    vector factor[XD_KC_STREAM];
#pragma GCC unroll 8
    for (int p = 0; p < XD_KC_STREAM; p++)
        factor[p] = load(x->b + p * x->bs.row, 1);
    const int64_t last_row = x->m - LANES;
    const vector last = streamed_rows(x, factor, last_row, beta);
    for (int64_t row = 0; row < last_row; row += LANES)
        store(x->c + row, streamed_rows(x, factor, row, beta), LANES);
    store(x->c + last_row, last, LANES);
}

/* For an A and a C with contiguous columns, at least LANES rows, and k = XD_KC_STREAM. */
__attribute__((noinline)) static void multiply_streamed_column(const block_t *block) {
    const block_t x = *block;
    if (x.beta_class == XD_SCALAR_ONE)
        stream_column(&x, XD_SCALAR_ONE);
    else
        stream_column(&x, x.beta_class);
}

/* Computes each element in a vector of its own, for any strides and k > 0. With few rows or few
 * steps, that is quicker than copying A or C so that rows can share a vector. */
__attribute__((noinline)) static void multiply_elements(const block_t *block, int64_t c_row) {
    const block_t x = *block;
    const int64_t a_row = x.as.row;
    int64_t i = 0;
    for (; i + SHORT_ROWS <= x.m; i += SHORT_ROWS)
        column_tile(&x, x.a + i * a_row, a_row, x.c + i * c_row, c_row, SHORT_ROWS, 1,
                    x.beta_class);
    if (x.m - i == 3)
        column_tile(&x, x.a + i * a_row, a_row, x.c + i * c_row, c_row, 3, 1, x.beta_class);
    else if (x.m - i == 2)
        column_tile(&x, x.a + i * a_row, a_row, x.c + i * c_row, c_row, 2, 1, x.beta_class);
    else if (x.m - i == 1)
        column_tile(&x, x.a + i * a_row, a_row, x.c + i * c_row, c_row, 1, 1, x.beta_class);
}

/* Whether multiply_elements suits a product of one column. */
XD_INLINE bool suits_elements(const block_t *x, int64_t c_row) {
    enum { FEW_STEPS = 3 };
    return x->m <= SHORT_ROWS || (x->as.row != 1 && (x->k <= FEW_STEPS || x->m < LANES)) ||
           (c_row != 1 && x->k <= FEW_STEPS);
}
