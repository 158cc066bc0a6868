/* Part of kernel_tmpl.c: products that are computed as dot products. Each keeps PARTIALS partial
 * sums along k, as registry/problem/gemm/order.h prescribes. */

enum { DOT_VECTORS = PARTIALS / LANES };
enum { DOT_ROWS = DOT_VECTORS > 4 ? 1 : 4, DOT_COLUMNS = DOT_ROWS };

/* The widest tile of so many rows whose sums fit the registers beside its operands. */
XD_INLINE int dot_columns(const int rows) {
    return (int)xd_max(1, xd_min(DOT_COLUMNS, (REGISTERS - 2) / (rows * DOT_VECTORS + 1)));
}

/* Loads the first `count` elements, which are fewer than LANES, and zeros after them. Each piece
 * begins at a multiple of its width, so `load` repeats it into its own lanes. */
XD_INLINE vector load_first(const real *from, int64_t count) {
#ifdef MASKED_LOADS
    return load_leading(from, (int)count);
#else
    mask_t all = {0};
    int64_t at = 0;
#pragma GCC unroll 4
    for (int width = LANES / 2; width > 0; width /= 2)
        if (count & width) {
            all |=
                (mask_t)load(from + at, width) & first_lanes(at + width, 0) & ~first_lanes(at, 0);
            at += width;
        }
    return (vector)all;
#endif
}

/* Loads steps that so many multiply-adds will use. GCC would make each of those load them. */
XD_INLINE vector load_steps(const real *from, int64_t count, const bool whole, const int uses) {
    const vector steps = whole ? load(from, LANES) : load_first(from, count);
    return uses > 1 ? in_register(steps) : steps;
}

/* Adds `count` steps from `p` on to vector `v` of the partial sums. If they are fewer than LANES,
 * the other lanes keep their bits, whatever the rounding or flushing would make of adding zero. */
XD_INLINE void add_steps(const block_t *x, vector sum[DOT_COLUMNS][DOT_ROWS][DOT_VECTORS],
                         const real *a, const real *b, int64_t p, int64_t count, const int64_t v,
                         const int rows, const int columns, const bool whole) {
    const mask_t mask = first_lanes(count, 0);
    vector factor[DOT_COLUMNS];
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++)
        factor[j] = load_steps(b + j * x->bs.col + p, count, whole, rows);
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        const vector line = load_steps(a + i * x->as.row + p, count, whole, columns);
#pragma GCC unroll 4
        for (int j = 0; j < columns; j++) {
            const mask_t old = (mask_t)sum[j][i][v];
            const vector fresh = fmadd(line, factor[j], (vector)(whole ? old : old & mask));
            sum[j][i][v] = whole ? fresh : (vector)((mask_t)fresh | (old & ~mask));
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
    if (c_row == 1 && count <= LANES && count != 3) {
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
    const int height = rows == 3 ? 4 : rows; /* totals_of takes a power of two */
    const int count = height * (columns == 3 ? 4 : columns), together = (int)xd_min(count, LANES);
    vector partial[MOST];
    real totals[MOST + LANES];
#pragma GCC unroll 16
    for (int i = 0; i < count; i++)
        partial[i] = i >= height * columns ? partial[i - height]
                     : i % height == rows  ? partial[i - 1]
                                           : add_halves(sum[i / height][i % height]);
#pragma GCC unroll 4
    for (int i = 0; i < count; i += together)
        store(totals + i, totals_of(partial + i, together, 1), LANES);
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns; j++)
        merge_totals(x, totals + j * height, c + j * x->ldc, c_row, rows);
}

XD_INLINE void dots(const block_t *x, const real *a, const real *b, real *c, int64_t c_row,
                    const int rows, const int columns) {
    vector sum[DOT_COLUMNS][DOT_ROWS][DOT_VECTORS] = {{{{0}}}};
    int64_t p = 0;
    for (; p + PARTIALS <= x->k; p += PARTIALS) {
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++)
            add_steps(x, sum, a, b, p + v * LANES, LANES, v, rows, columns, true);
    }
#pragma GCC unroll 16
    for (int64_t v = 0; v < DOT_VECTORS; v++, p += LANES) {
        if (v + 1 < DOT_VECTORS && p + LANES <= x->k)
            add_steps(x, sum, a, b, p, LANES, v, rows, columns, true);
        else if (LANES > 1 && p < x->k)
            add_steps(x, sum, a, b, p, x->k - p, v, rows, columns, false);
    }
    merge_dots(x, sum, c, c_row, rows, columns);
}

/* Computes `rows` rows of C from `first` on. */
XD_INLINE void strip_of_dots(const block_t *x, int64_t first, int64_t c_row, const int rows) {
    const real *a = x->a + first * x->as.row;
    const int most = dot_columns(rows);
    for (int64_t j = 0, columns; j < x->n; j += columns) {
        const real *b = x->b + j * x->bs.col;
        real *c = x->c + first * c_row + j * x->ldc;
        columns = xd_min(most, x->n - j);
        if (columns == most)
            dots(x, a, b, c, c_row, rows, most);
        else if (most > 3 && columns == 3)
            dots(x, a, b, c, c_row, rows, 3);
        else if (most > 2 && columns == 2)
            dots(x, a, b, c, c_row, rows, 2);
        else
            dots(x, a, b, c, c_row, rows, 1);
    }
}

XD_INLINE vector load_spaced(const real *from, int64_t step) {
    vector v = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++)
        v[i] = from[i * step];
    return v;
}

/* Whole vectors are stored, since a load would wait for several stores of single elements. */
static const real *contiguous(real copy[XD_KC_DOT], const real *from, int64_t step, int count) {
    if (step == 1)
        return from;
    int p = 0;
    for (; p + LANES <= count; p += LANES, from += LANES * step)
        store(copy + p, load_spaced(from, step), LANES);
    for (; p < count; p++, from += step)
        copy[p] = *from;
    return copy;
}

/* The rows from `first` on, in strips of up to three. */
__attribute__((noinline)) static void multiply_few_lines(const block_t *block, int64_t first,
                                                         int64_t c_row) {
    const block_t x = *block;
    for (int64_t i = first, rows; i < x.m; i += rows) {
        rows = x.m - i == 4 ? 2 : xd_min(3, x.m - i);
        if (rows == 3)
            strip_of_dots(&x, i, c_row, DOT_ROWS > 1 ? 3 : 1);
        else if (rows == 2)
            strip_of_dots(&x, i, c_row, DOT_ROWS > 1 ? 2 : 1);
        else
            strip_of_dots(&x, i, c_row, 1);
    }
}

/* A and B run contiguously along k. Tiles of one column load more than they multiply, so where
 * DOT_ROWS rows leave room for no more, shorter strips are faster. */
__attribute__((noinline)) static void multiply_lines(const block_t *block, int64_t c_row) {
    const block_t x = *block;
    int64_t i = 0;
    if (DOT_ROWS == 1 || dot_columns(DOT_ROWS) > 1 || x.n == 1)
        for (; i + DOT_ROWS <= x.m; i += DOT_ROWS)
            strip_of_dots(&x, i, c_row, DOT_ROWS);
    if (DOT_ROWS > 1 && i < x.m)
        multiply_few_lines(block, i, c_row);
}

/* B has gaps only if it is one column, and A only if it has a few rows. As many rows are gathered
 * at once as there is room for beside B. */
__attribute__((noinline)) static void multiply_gathered(const block_t *block, int64_t c_row) {
    enum { LINES = XD_SHORT_COLUMN_BYTES / sizeof(real) };
    _Alignas(XD_CACHE_LINE) real copies[LINES * XD_KC_DOT];
    block_t x = *block;
    const int64_t ld = xd_round_up(x.k, PARTIALS);
    const int room = (ld > XD_KC_DOT / 2 ? LINES : 2 * LINES) - (x.bs.row != 1);
    x.b = contiguous(copies + room * ld, x.b, x.bs.row, x.k);
    if (x.as.col == 1) {
        multiply_lines(&x, c_row);
        return;
    }
    x.a = copies;
    x.as = (xd_strides_t){ld, 1};
    for (int64_t first = 0; first < block->m; first += room) {
        x.m = (int)xd_min(room, block->m - first);
        const real *a = block->a + first * block->as.row;
        const bool transposes = block->as.row == 1 && x.m >= TRANSPOSE_DEPTH;
        if (transposes)
            pack_rows(copies, ld, a, block->as.col, x.k, x.m);
        for (int64_t i = 0; i < x.m && !transposes; i++)
            contiguous(copies + i * ld, a + i * block->as.row, block->as.col, x.k);
        x.c = block->c + first * c_row;
        multiply_lines(&x, c_row);
    }
}

XD_INLINE void multiply_dots(const block_t *x, int64_t c_row) {
    (x->as.col == 1 && x->bs.row == 1 ? multiply_lines : multiply_gathered)(x, c_row);
}
