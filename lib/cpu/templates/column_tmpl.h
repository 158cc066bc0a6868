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
