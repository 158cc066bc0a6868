/* Part of kernel_tmpl.c: products that are computed as dot products. Each keeps PARTIALS partial
 * sums along k, as registry/problem/gemm/order.h prescribes. */

enum { PARTIALS = XD_DOT_BYTES / sizeof(real), DOT_VECTORS = PARTIALS / LANES };
enum { DOT_ROWS = DOT_VECTORS > 4 ? 1 : 4, DOT_COLUMNS = DOT_VECTORS == 1 ? 4 : 1 };

/* Lanes from `first` on of a sequence in which only the first `count` lanes are set. */
XD_INLINE mask_t first_lanes(int64_t count, int64_t first) {
    static const int64_t words[2 * XD_DOT_BYTES / sizeof(int64_t)] = {-1, -1, -1, -1,
                                                                      -1, -1, -1, -1};
    mask_t mask;
    memcpy(&mask, (const char *)words + (PARTIALS - count + first) * (int64_t)sizeof(real),
           sizeof mask);
    return mask;
}

/* Loads the first `count` elements, if that is less than a vector, and zeros after them. Each piece
 * begins at a multiple of its width, so `load` repeats it into its own lanes. */
XD_INLINE vector load_first(const real *from, int64_t count) {
    if (count >= LANES)
        return load(from, LANES);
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

/* Dot products that wait to be reduced and merged, which costs least for LANES of them at once.
 * Each has been reduced to one vector. They come in runs of equally many rows of a column. */
typedef struct {
    _Alignas(XD_CACHE_LINE) real sums[LANES + DOT_ROWS * DOT_COLUMNS][LANES];
    real *to[LANES + DOT_ROWS * DOT_COLUMNS]; /* in C; set only for the first of each run */
    int64_t count;
} pending_t;

/* Adds the upper half of the partial sums to the lower, until they are one vector. */
XD_INLINE vector add_halves(vector partial[DOT_VECTORS]) {
#pragma GCC unroll 4
    for (int half = DOT_VECTORS / 2; half > 0; half /= 2)
#pragma GCC unroll 8
        for (int v = 0; v < half; v++)
            partial[v] += partial[v + half];
    return partial[0];
}

/* Goes on in the same way within a vector, and returns the total in each lane. It spoils `sums`. */
XD_INLINE vector total_of_one(real sums[LANES]) {
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
        store(sums, load(sums, half) + load(sums + half, half), half);
    return load(sums, 1);
}

/* The totals of LANES such vectors. It transposes them, so that each addition serves them all. */
XD_INLINE vector totals_of(const real *sums) {
    vector lanes[LANES];
#pragma GCC unroll 4
    for (int j = 0; j < LANES; j += TRANSPOSE_DEPTH)
        load_transposed(sums + j, LANES, lanes + j);
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
#pragma GCC unroll 8
        for (int j = 0; j < half; j++)
            lanes[j] += lanes[j + half];
    return lanes[0];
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

/* Merges whole vectors of the pending products, from the latest on. */
XD_INLINE void merge_pending(const block_t *x, pending_t *pending, int64_t c_row, const int rows) {
    enum { TOGETHER = (DOT_ROWS + LANES - 1) / LANES * LANES };
    while (pending->count >= TOGETHER) {
        const int64_t first = pending->count -= TOGETHER;
        _Alignas(XD_CACHE_LINE) real totals[TOGETHER];
#pragma GCC unroll 2
        for (int i = 0; i < TOGETHER; i += LANES)
            store(totals + i, totals_of(pending->sums[first + i]), LANES);
#pragma GCC unroll 4
        for (int i = 0; i < TOGETHER; i += rows)
            merge_totals(x, totals + i, pending->to[first + i], c_row, rows);
    }
}

XD_INLINE void merge_rest(const block_t *x, pending_t *pending, int64_t c_row, int rows) {
    for (int64_t first = 0; first < pending->count; first += rows)
        for (int64_t i = 0; i < rows; i++) {
            real *to = pending->to[first] + i * c_row;
            store(to, merge(total_of_one(pending->sums[first + i]), to, 1, x, x->beta_class), 1);
        }
    pending->count = 0;
}

XD_INLINE void dots(const block_t *x, pending_t *pending, const real *a, const real *b, real *c,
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
    const int64_t at = pending->count;
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns; j++) {
        pending->to[at + j * rows] = c + j * x->ldc;
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
            store(pending->sums[at + j * rows + i], add_halves(sum[j][i]), LANES);
    }
    pending->count = at + (int64_t)rows * columns;
}

/* Computes `rows` rows of C from `first` on. */
XD_INLINE void strip_of_dots(const block_t *x, pending_t *pending, int64_t first, int64_t c_row,
                             const int rows) {
    const real *a = x->a + first * x->as.row;
    for (int64_t j = 0, columns; j < x->n; j += columns) {
        const real *b = x->b + j * x->bs.col;
        real *c = x->c + first * c_row + j * x->ldc;
        columns = xd_min(DOT_COLUMNS, x->n - j);
        if (columns == DOT_COLUMNS)
            dots(x, pending, a, b, c, rows, DOT_COLUMNS);
        else if (DOT_COLUMNS > 3 && columns == 3)
            dots(x, pending, a, b, c, rows, 3);
        else if (DOT_COLUMNS > 2 && columns == 2)
            dots(x, pending, a, b, c, rows, 2);
        else
            dots(x, pending, a, b, c, rows, 1);
        merge_pending(x, pending, c_row, rows);
    }
}

static const real *contiguous(real copy[XD_KC_DOT], const real *from, int64_t step, int count) {
    if (step == 1)
        return from;
    for (int p = 0; p < count; p++)
        copy[p] = from[p * step];
    return copy;
}

/* A and B run contiguously along k. */
__attribute__((noinline)) static void multiply_lines(const block_t *block, int64_t c_row) {
    const block_t x = *block;
    pending_t pending;
    pending.count = 0;
    int64_t i = 0;
    for (; i + DOT_ROWS <= x.m; i += DOT_ROWS)
        strip_of_dots(&x, &pending, i, c_row, DOT_ROWS);
    if (pending.count > 0)
        merge_rest(&x, &pending, c_row, DOT_ROWS);
    for (; DOT_COLUMNS > 1 && i + 2 <= x.m; i += 2)
        strip_of_dots(&x, &pending, i, c_row, 2);
    if (pending.count > 0)
        merge_rest(&x, &pending, c_row, 2);
    for (; i < x.m; i++)
        strip_of_dots(&x, &pending, i, c_row, 1);
    if (pending.count > 0)
        merge_rest(&x, &pending, c_row, 1);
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
