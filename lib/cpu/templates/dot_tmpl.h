/* Part of kernel_tmpl.c: products that are computed as dot products. Each keeps PARTIALS partial
 * sums along k, as registry/problem/gemm/order.h prescribes. */

enum { DOT_VECTORS = PARTIALS / LANES };
enum { DOT_ROWS = DOT_VECTORS > 4 ? 1 : 4, DOT_COLUMNS = DOT_VECTORS == 1 ? 4 : 1 };

/* Loads the first `count` elements, if that is less than a vector, and zeros after them. Each piece
 * begins at a multiple of its width, so `load` repeats it into its own lanes. */
XD_INLINE vector load_first(const real *from, int64_t count) {
    if (count >= LANES)
        return load(from, LANES);
#ifdef MASKED_LOADS
    return load_leading(from, (int)xd_max(0, count));
#else
    mask_t all = {0};
    int64_t at = 0;
#pragma GCC unroll 4
    for (int width = LANES / 2; width > 0; width /= 2)
        if (count > 0 && count & width) {
            all |=
                (mask_t)load(from + at, width) & first_lanes(at + width, 0) & ~first_lanes(at, 0);
            at += width;
        }
    return (vector)all;
#endif
}

/* Sets `rest` to the last k % PARTIALS elements of a line, followed by zeros. */
XD_INLINE void load_rest(vector rest[DOT_VECTORS], const real *line, int k) {
    const int count = k % PARTIALS;
#pragma GCC unroll 16
    for (int64_t v = 0; v < DOT_VECTORS; v++)
        rest[v] = load_first(line + k - count + xd_min(count, v * LANES), count - v * LANES);
}

/* Adds the last k % PARTIALS steps. The other partial sums keep their bits, whatever the rounding
 * or flushing would make of adding zero. */
XD_INLINE void add_rest(const block_t *x, vector sum[DOT_COLUMNS][DOT_ROWS][DOT_VECTORS],
                        const real *a, const real *b, const int rows, const int columns) {
    vector lines[DOT_ROWS][DOT_VECTORS], factor[DOT_VECTORS];
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++)
        load_rest(lines[i], a + i * x->as.row, x->k);
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++) {
        load_rest(factor, b + j * x->bs.col, x->k);
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++) {
            const mask_t mask = first_lanes(x->k % PARTIALS, v * LANES);
#pragma GCC unroll 4
            for (int i = 0; i < rows; i++) {
                const mask_t old = (mask_t)sum[j][i][v];
                const mask_t fresh = (mask_t)fmadd(lines[i][v], factor[v], (vector)(old & mask));
                sum[j][i][v] = (vector)(fresh | (old & ~mask));
            }
        }
    }
}

/* Adds the upper half of the partial sums to the lower, until they are one vector. */
XD_INLINE vector add_halves(vector partial[DOT_VECTORS]) {
#pragma GCC unroll 4
    for (int half = DOT_VECTORS / 2; half > 0; half /= 2)
#pragma GCC unroll 8
        for (int v = 0; v < half; v++)
            partial[v] += partial[v + half];
    return partial[0];
}

/* Merges `count` totals into a column of C, whose rows are `c_row` apart. */
XD_INLINE void merge_totals(const block_t *x, const real *totals, real *to, int64_t c_row,
                            const int count) {
    if (c_row == 1 && count <= LANES) {
        store(to, merge(load(totals, count), to, count, x, x->beta_class), count);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        store(to + i * c_row, merge(load(totals + i, 1), to + i * c_row, 1, x, x->beta_class), 1);
}

/* Reduces a tile's sums, as many at once as a vector has lanes, and merges them into C. */
XD_INLINE void merge_dots(const block_t *x, vector sum[DOT_COLUMNS][DOT_ROWS][DOT_VECTORS], real *c,
                          int64_t c_row, const int rows, const int columns) {
    enum { MOST = DOT_ROWS * DOT_COLUMNS };
    const int count = rows * (columns == 3 ? 4 : columns), together = (int)xd_min(count, LANES);
    vector partial[MOST];
    real totals[MOST + LANES];
#pragma GCC unroll 16
    for (int i = 0; i < count; i++)
        partial[i] = i < rows * columns ? add_halves(sum[i / rows][i % rows]) : partial[i - rows];
#pragma GCC unroll 4
    for (int i = 0; i < count; i += together)
        store(totals + i, totals_of(partial + i, together, 1), LANES);
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns; j++)
        merge_totals(x, totals + j * rows, c + j * x->ldc, c_row, rows);
}

XD_INLINE void dots(const block_t *x, const real *a, const real *b, real *c, int64_t c_row,
                    const int rows, const int columns) {
    vector sum[DOT_COLUMNS][DOT_ROWS][DOT_VECTORS] = {{{{0}}}};
    const int64_t lda = x->as.row, ldb = x->bs.col, whole = x->k / PARTIALS * (int64_t)PARTIALS;
    for (int64_t p = 0; p < whole; p += PARTIALS) {
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++) {
            vector factor[DOT_COLUMNS];
#pragma GCC unroll 4
            for (int j = 0; j < columns; j++)
                factor[j] = load(b + j * ldb + p + v * LANES, LANES);
#pragma GCC unroll 4
            for (int i = 0; i < rows; i++) {
                const vector line = load(a + i * lda + p + v * LANES, LANES);
#pragma GCC unroll 4
                for (int j = 0; j < columns; j++)
                    sum[j][i][v] = fmadd(line, factor[j], sum[j][i][v]);
            }
        }
    }
    if (whole < x->k)
        add_rest(x, sum, a, b, rows, columns);
    merge_dots(x, sum, c, c_row, rows, columns);
}

/* Computes `rows` rows of C from `first` on. */
XD_INLINE void strip_of_dots(const block_t *x, int64_t first, int64_t c_row, const int rows) {
    const real *a = x->a + first * x->as.row;
    for (int64_t j = 0, columns; j < x->n; j += columns) {
        const real *b = x->b + j * x->bs.col;
        real *c = x->c + first * c_row + j * x->ldc;
        columns = xd_min(DOT_COLUMNS, x->n - j);
        if (columns == DOT_COLUMNS)
            dots(x, a, b, c, c_row, rows, DOT_COLUMNS);
        else if (DOT_COLUMNS > 3 && columns == 3)
            dots(x, a, b, c, c_row, rows, 3);
        else if (DOT_COLUMNS > 2 && columns == 2)
            dots(x, a, b, c, c_row, rows, 2);
        else
            dots(x, a, b, c, c_row, rows, 1);
    }
}

static const real *contiguous(real copy[XD_KC_DOT], const real *from, int64_t step, int count) {
    if (step == 1)
        return from;
#pragma GCC unroll 4
    for (int p = 0; p < count; p++)
        copy[p] = from[p * step];
    return copy;
}

/* A and B run contiguously along k. */
__attribute__((noinline)) static void multiply_lines(const block_t *block, int64_t c_row) {
    const block_t x = *block;
    int64_t i = 0;
    for (; i + DOT_ROWS <= x.m; i += DOT_ROWS)
        strip_of_dots(&x, i, c_row, DOT_ROWS);
    for (; DOT_COLUMNS > 1 && i + 2 <= x.m; i += 2)
        strip_of_dots(&x, i, c_row, 2);
    for (; i < x.m; i++)
        strip_of_dots(&x, i, c_row, 1);
}

/* B has gaps only if it is one column, and A only if it has a few rows. As many rows are gathered
 * at once as there is room for beside B. */
__attribute__((noinline)) static void multiply_gathered(const block_t *block, int64_t c_row) {
    enum { LINES = XD_SHORT_COLUMN_BYTES / sizeof(real) };
    _Alignas(XD_CACHE_LINE) real copies[LINES * XD_KC_DOT];
    block_t x = *block;
    const int room = LINES - (x.bs.row != 1);
    const int64_t ld = xd_round_up(x.k, PARTIALS);
    x.b = contiguous(copies + room * ld, x.b, x.bs.row, x.k);
    if (x.as.col == 1) {
        multiply_lines(&x, c_row);
        return;
    }
    x.a = copies;
    x.as = (xd_strides_t){ld, 1};
    for (int64_t first = 0; first < block->m; first += room) {
        x.m = (int)xd_min(room, block->m - first);
        for (int64_t i = 0; i < x.m; i++)
            contiguous(copies + i * ld, block->a + (first + i) * block->as.row, block->as.col, x.k);
        x.c = block->c + first * c_row;
        multiply_lines(&x, c_row);
    }
}

XD_INLINE void multiply_dots(const block_t *x, int64_t c_row) {
    (x->as.col == 1 && x->bs.row == 1 ? multiply_lines : multiply_gathered)(x, c_row);
}
