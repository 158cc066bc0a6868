/* Part of kernel_tmpl.c: the sums of a complex GEMV. It has its own code because lowering it to a
 * real product would expand all of A for the sake of a single column. */

enum { AXPY_COLUMNS = 4, GEMV_ROWS = DOT_VECTORS > 2 ? 1 : 2 };

XD_INLINE void add_columns_at(real *sums, const real *a, int64_t ld, vector x[][2][PAIR_VECTORS],
                              const int columns, const int width) {
#pragma GCC unroll 2
    for (int i = 0; i < PAIR_VECTORS; i++) {
        vector sum = load(sums + i, width);
#pragma GCC unroll 4
        for (int j = 0; j < columns; j++)
            sum = fmadd(load_swapped(a + j * ld, i, width), x[j][1][i],
                        fmadd(load(a + j * ld + i, width), x[j][0][i], sum));
        store(sums + i, sum, width);
    }
}

XD_INLINE void add_columns(const xd_gemv_t *g, int64_t first, real *sums, const int columns) {
    const int64_t ld = 2 * g->strides.col, lanes = 2 * (int64_t)g->rows;
    const real *a = (const real *)xd_pointer(g->a) + first * ld;
    vector x[AXPY_COLUMNS][2][PAIR_VECTORS];
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++) {
        const real *z = (const real *)xd_pointer(g->x.first) + 2 * (first + j) * g->x.step;
        for (int i = 0; i < PAIR_VECTORS; i++) {
            x[j][0][i] = g->conjugate ? crossed(-z[0], i) : load(z, 1);
            x[j][1][i] = g->conjugate ? load(z + 1, 1) : crossed(z[1], i);
        }
    }
    int64_t i = 0;
    for (; i + PAIR_LANES <= lanes; i += PAIR_LANES)
        add_columns_at(sums + i, a + i, ld, x, columns, LANES);
    for (; LANES > 2 && i < lanes; i += 2)
        add_columns_at(sums + i, a + i, ld, x, columns, 2);
}

/* Adds up the even lanes of the partial sums, and the odd ones: the upper half goes into the lower,
 * until two are left. */
XD_INLINE void fold(real folded[PAIR_LANES], vector partial[DOT_VECTORS]) {
#pragma GCC unroll 4
    for (int half = DOT_VECTORS / 2; half >= PAIR_VECTORS; half /= 2)
#pragma GCC unroll 8
        for (int v = 0; v < half; v++)
            partial[v] += partial[v + half];
    memcpy(folded, partial, PAIR_LANES * sizeof(real));
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 1; half /= 2)
        store(folded, load(folded, half) + load(folded + half, half), half);
}

/* Adds the dot products of some rows of A with x, all of them contiguous and `lanes` long. */
XD_INLINE void add_dots(const xd_gemv_t *g, const real *a, const real *x, int64_t lanes, real *sums,
                        const int rows) {
    const int64_t ld = 2 * g->strides.row, whole = lanes / PARTIALS * PARTIALS;
    vector sum[GEMV_ROWS][2][DOT_VECTORS] = {{{{0}}}};
    for (int64_t p = 0; p < whole; p += PARTIALS) {
#pragma GCC unroll 16
        for (int v = 0; v < DOT_VECTORS; v++)
#pragma GCC unroll 2
            for (int i = 0; i < rows; i++) {
                const vector row = load(a + i * ld + p + (int64_t)v * LANES, LANES);
                sum[i][0][v] = fmadd(row, load(x + p + (int64_t)v * LANES, LANES), sum[i][0][v]);
                sum[i][1][v] = fmadd(row, load_swapped(x + p, v, LANES), sum[i][1][v]);
            }
    }
#pragma GCC unroll 2
    for (int64_t i = 0; i < rows; i++) {
        real straight[PAIR_LANES], mixed[PAIR_LANES];
        fold(straight, sum[i][0]);
        fold(mixed, sum[i][1]);
#pragma GCC unroll 2
        for (int v = 0; v < PAIR_VECTORS && whole < lanes; v++) {
            const int width = 2 / PAIR_VECTORS;
            vector rest[2] = {{0}, {0}};
            for (int64_t p = whole; p < lanes; p += 2) {
                const vector pair = load(a + i * ld + p + v, width);
                rest[0] = fmadd(pair, load(x + p + v, width), rest[0]);
                rest[1] = fmadd(pair, load_swapped(x + p, v, width), rest[1]);
            }
            store(straight + v, load(straight + v, width) + rest[0], width);
            store(mixed + v, load(mixed + v, width) + rest[1], width);
        }
        sums[2 * i] += g->conjugate ? straight[0] + straight[1] : straight[0] - straight[1];
        sums[2 * i + 1] += g->conjugate ? mixed[0] - mixed[1] : mixed[0] + mixed[1];
    }
}

/* Reads each row from end to end, in blocks of XD_KC_DOT steps that are summed separately. */
XD_INLINE void add_long_dots(const xd_gemv_t *g, int64_t row, real *sums, const int rows) {
    const real *a = (const real *)xd_pointer(g->a) + 2 * row * g->strides.row,
               *x = xd_pointer(g->x.first);
    for (int64_t first = 0; first < g->steps; first += XD_KC_DOT)
        add_dots(g, a + 2 * first, x + 2 * first, 2 * xd_min(XD_KC_DOT, g->steps - first),
                 sums + 2 * row, rows);
}

__attribute__((noinline)) static void add_rows(const xd_gemv_t *g, real *sums) {
    int64_t i = 0;
    for (; i + GEMV_ROWS <= g->rows; i += GEMV_ROWS)
        add_long_dots(g, i, sums, GEMV_ROWS);
    for (; i < g->rows; i++)
        add_long_dots(g, i, sums, 1);
}

/* add_rows for an x with gaps, which is gathered on the stack one block at a time. */
__attribute__((noinline)) static void add_rows_by_copies(const xd_gemv_t *g, real *sums) {
    _Alignas(XD_CACHE_LINE) real copy[2 * XD_KC_DOT];
    for (int64_t first = 0; first < g->steps; first += XD_KC_DOT) {
        xd_gemv_t part = xd_gemv_part(*g, 0, g->rows, first, XD_KC_DOT);
        pack_complex(copy, part.steps, xd_pointer(part.x.first), (xd_strides_t){g->x.step, 0},
                     part.steps, 1);
        part.x = (xd_vector_t){(uintptr_t)copy, 1};
        add_rows(&part, sums);
    }
}

static void add_gemv(const xd_gemv_t *g, bool by_rows, void *sums) {
    if (by_rows) {
        (g->x.step == 1 ? add_rows : add_rows_by_copies)(g, sums);
        return;
    }
    int64_t j = 0;
    for (; j + AXPY_COLUMNS <= g->steps; j += AXPY_COLUMNS)
        add_columns(g, j, sums, AXPY_COLUMNS);
    for (; j < g->steps; j++)
        add_columns(g, j, sums, 1);
}
