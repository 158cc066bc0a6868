/* Part of kernel_tmpl.c and words_tmpl.c: register tiles, for an A with contiguous columns. A tile
 * is the part of C whose sums are in registers at once, `vectors` high, with `width` lanes used in
 * each vector. A strip is a row of tiles.
 *
 * There are no masks and no padding. The last vector of a strip is moved up until it ends with the
 * last row, so that it computes some rows a second time, to the same bits. In the same way, a strip
 * that is shorter than a vector may hold its first rows and its last rows side by side in one. */

/* A tile of one vector needs MAX_COLUMNS sums to hide the latency of its multiply-adds. */
enum { MAX_COLUMNS = 8, USUAL_COLUMNS = 6, PREFETCH_DEPTH = 32 };

/* How a strip's rows lie in vectors. All but `rows` are constants. */
typedef struct {
    int rows, vectors, width;
    bool halved; /* its one vector holds the first `width` rows, and then the last `width` */
} layout_t;

XD_INLINE layout_t whole_vectors(int rows, const int vectors) {
    return (layout_t){rows, vectors, LANES, false};
}

XD_INLINE int64_t row_of(int index, int rows, const int vectors, const int width) {
    return index > 0 && index == vectors - 1 ? rows - width : index * width;
}

/* Vector number `index` of a column of the strip. */
XD_INLINE vector load_rows(const real *column, const layout_t l, int index) {
    if (!l.halved)
        return load(column + row_of(index, l.rows, l.vectors, l.width), l.width);
    vector pair[2] = {load(column, l.width), load(column + l.rows - l.width, l.width)};
    transpose_pieces(pair, l.width * (int)sizeof(real));
    return pair[0];
}

XD_INLINE void store_rows(real *column, vector v, const layout_t l, int index) {
    store(column + row_of(index, l.rows, l.vectors, l.width), v, l.width);
    if (!l.halved)
        return;
    vector pair[2] = {v, v};
    transpose_pieces(pair, l.width * (int)sizeof(real));
    store(column + l.rows - l.width, pair[1], l.width);
}

/* The widest tile whose sums fit the registers, beside a column of A and one element of B. */
XD_INLINE int tile_columns(const int vectors) {
    return (int)xd_min(vectors == 1 && LANES > 1 ? MAX_COLUMNS : USUAL_COLUMNS,
                       (REGISTERS - SPARE_REGISTERS - vectors - 1) / vectors);
}

/* A column's loads all come before its stores, because two of its vectors may overlap. */
XD_INLINE void merge_tile(const block_t *x, vector sum[MAX_COLUMNS][TILE_VECTORS], real *c,
                          const layout_t l, const int columns, const xd_scalar_t alpha,
                          const xd_scalar_t beta) {
    const block_t scalars = {.alpha = x->alpha, .beta = x->beta, .alpha_class = alpha};
    const int64_t ldc = x->ldc;
#pragma GCC unroll 8
    for (int j = 0; j < columns; j++, c += ldc) {
#pragma GCC unroll 4
        for (int i = 0; i < l.vectors; i++)
            sum[j][i] = merge_with(
                sum[j][i], beta == XD_SCALAR_ZERO ? sum[j][i] : load_rows(c, l, i), &scalars, beta);
#pragma GCC unroll 4
        for (int i = 0; i < l.vectors; i++)
            store_rows(c, sum[j][i], l, i);
    }
}

/* Sets `start` to the initial sums of these rows: minus what the offset in B's words will add. */
XD_INLINE void find_starts(const block_t *x, const real *a, vector start[TILE_VECTORS],
                           const layout_t l) {
    real zeros;
    memcpy(&zeros, (uint32_t[]){XD_OFFSET_ZEROS, 0}, sizeof zeros);
    for (int p = 0; p < x->k; p++, a += x->as.col) {
#pragma GCC unroll 4
        for (int i = 0; i < l.vectors; i++)
            start[i] = accumulate(load_rows(a, l, i), load(&zeros, 1), start[i]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < l.vectors; i++)
        start[i] = -start[i];
}

XD_INLINE void tile(const block_t *x, const real *a, const real *b, real *c,
                    const vector start[TILE_VECTORS], const layout_t l, const int columns) {
    vector sum[MAX_COLUMNS][TILE_VECTORS];
#pragma GCC unroll 4
    for (int i = 0; i < l.vectors; i++)
#pragma GCC unroll 8
        for (int j = 0; j < columns; j++)
            sum[j][i] = OFFSET ? start[i] : (vector){0};
    if (l.width == LANES && x->k >= PREFETCH_DEPTH)
        for (int j = 0; j < columns; j++) {
            __builtin_prefetch(c + j * x->ldc);
            __builtin_prefetch(c + j * x->ldc + l.rows - 1);
        }

    const int64_t lda = x->as.col, b_row = x->bs.row, b_col = x->bs.col;
    const int k = x->k;
    if (k <= 0)
        __builtin_unreachable();
#pragma GCC unroll 2
    for (int p = 0; p < k; p++) {
        vector column[TILE_VECTORS];
#pragma GCC unroll 4
        for (int i = 0; i < l.vectors; i++)
            column[i] = load_rows(a, l, i);
#pragma GCC unroll 8
        for (int j = 0; j < columns; j++) {
            const vector factor = load(b + j * b_col, 1);
#pragma GCC unroll 4
            for (int i = 0; i < l.vectors; i++)
                sum[j][i] = accumulate(column[i], factor, sum[j][i]);
        }
        a += lda;
        b += b_row;
    }

    const xd_scalar_t beta = x->beta_class;
    if (beta == XD_SCALAR_ONE)
        merge_tile(x, sum, c, l, columns, XD_SCALAR_OTHER, XD_SCALAR_ONE);
    else if (beta == XD_SCALAR_ZERO && x->alpha_class == XD_SCALAR_ONE)
        merge_tile(x, sum, c, l, columns, XD_SCALAR_ONE, XD_SCALAR_ZERO);
    else if (beta == XD_SCALAR_ZERO)
        merge_tile(x, sum, c, l, columns, XD_SCALAR_OTHER, XD_SCALAR_ZERO);
    else
        merge_tile(x, sum, c, l, columns, XD_SCALAR_OTHER, XD_SCALAR_OTHER);
}

/* Computes the rows of C from row `first`, across all columns. */
XD_INLINE void strip(const block_t *x, int first, const layout_t l) {
    const int most = tile_columns(l.vectors);
    const real *a = x->a + first, *b = x->b;
    real *c = x->c + first;
    vector start[TILE_VECTORS] = {{0}};
    if (OFFSET)
        find_starts(x, a, start, l);
    for (int left = x->n, columns; left > 0; left -= columns) {
        /* The last two tiles share what is left, as a narrow one cannot hide the FMA's latency. */
        columns = left <= most ? left : left >= 2 * most ? most : (left + 1) / 2;
        if (columns == most)
            tile(x, a, b, c, start, l, most);
        else if (most > 7 && columns == 7)
            tile(x, a, b, c, start, l, 7);
        else if (most > 6 && columns == 6)
            tile(x, a, b, c, start, l, 6);
        else if (most > 5 && columns == 5)
            tile(x, a, b, c, start, l, 5);
        else if (most > 4 && columns == 4)
            tile(x, a, b, c, start, l, 4);
        else if (columns == 3)
            tile(x, a, b, c, start, l, 3);
        else if (columns == 2)
            tile(x, a, b, c, start, l, 2);
        else
            tile(x, a, b, c, start, l, 1);
        b += columns * x->bs.col;
        c += columns * x->ldc;
    }
}

/* Each height is a function of its own, which keeps the compiler's register allocation simple. */
__attribute__((noinline)) static void strip_of_1(const block_t *x, int first) {
    strip(x, first, whole_vectors(LANES, 1));
}

__attribute__((noinline)) static void strip_of_2(const block_t *x, int first, int rows) {
    strip(x, first, whole_vectors(rows, 2));
}

__attribute__((noinline)) static void strip_of_3(const block_t *x, int first, int rows) {
    strip(x, first, whole_vectors(rows, 3));
}

__attribute__((noinline)) static void strip_of_4(const block_t *x, int first, int rows) {
    strip(x, first, whole_vectors(rows, TILE_VECTORS));
}

XD_INLINE void narrow_strip(const block_t *x, const int width) {
    if (x->m == width || width == 1)
        strip(x, 0, (layout_t){width, 1, width, false});
    else
        strip(x, 0, (layout_t){x->m, 1, width, true});
}

/* For fewer rows than a vector has lanes: covers them with one or two runs, of the
 * largest power of two of lanes that fits. */
__attribute__((noinline)) static void multiply_narrow(const block_t *x) {
    if (LANES > 8 && x->m >= 8)
        narrow_strip(x, 8);
    else if (LANES > 4 && x->m >= 4)
        narrow_strip(x, 4);
    else if (LANES > 2 && x->m >= 2)
        narrow_strip(x, 2);
    else
        narrow_strip(x, 1);
}

XD_INLINE void multiply_strips(const block_t *x) {
    for (int first = 0, rows; first < x->m; first += rows) {
        /* Never a last strip of one vector, which would overlap rows that are finished. */
        const int left = (x->m - first - 1) / LANES + 1;
        const int vectors = left <= TILE_VECTORS       ? left
                            : left == TILE_VECTORS + 1 ? TILE_VECTORS - 1
                                                       : TILE_VECTORS;
        rows = (int)xd_min((int64_t)vectors * LANES, x->m - first);
        if (vectors == 1)
            strip_of_1(x, first);
        else if (vectors == 2)
            strip_of_2(x, first, rows);
        else if (vectors == 3 || TILE_VECTORS == 3)
            strip_of_3(x, first, rows);
        else
            strip_of_4(x, first, rows);
    }
}

/* Finishes BAND columns of C before it begins the next; xd_walks_columns says when that pays. */
__attribute__((noinline)) static void multiply_bands(const block_t *x) {
    enum { BAND = 12 }; /* whole tiles of 4 or of 6 columns */
    block_t band = *x;
    for (int64_t j = 0; j < x->n; j += BAND) {
        band.n = (int)xd_min(BAND, x->n - j);
        band.b = x->b + j * x->bs.col;
        band.c = x->c + j * x->ldc;
        multiply_strips(&band);
    }
}

static void multiply_tiles(const block_t *x) {
    if (x->m < LANES)
        multiply_narrow(x);
    else if (xd_walks_columns(x->m, x->n, x->k, sizeof(real)))
        multiply_bands(x);
    else
        multiply_strips(x);
}

/* C = beta C, for k = 0. */
static void scale(const block_t *x) {
    for (int64_t j = 0; j < x->n && x->beta_class != XD_SCALAR_ONE; j++) {
        real *c = x->c + j * x->ldc;
        for (int i = 0; i < x->m; i++)
            c[i] = x->beta_class == XD_SCALAR_ZERO ? 0 : x->beta * c[i];
    }
}
