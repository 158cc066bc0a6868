/* Part of kernel_tmpl.c: the sums of a complex GEMV. As a real product it would expand all of A for
 * a single column. */

enum { AXPY_COLUMNS = 4, PAIR_VECTORS = PAIR_LANES / LANES, GEMV_ROWS = DOT_VECTORS > 2 ? 1 : 2 };

/* Vector i of some complex numbers, with their parts exchanged. */
XD_INLINE vector load_swapped(const real *from, int i, const int width) {
    return LANES == 1 ? load(from + (i ^ 1), 1)
                      : swap_pairs(load(from + (int64_t)i * LANES, width));
}

XD_INLINE void add_columns_at(real *sums, const real *a, int64_t ld, vector x[][1 + PAIR_VECTORS],
                              const int columns, const int width) {
#pragma GCC unroll 2
    for (int i = 0; i < PAIR_VECTORS; i++) {
        vector sum = load(sums + i, width);
#pragma GCC unroll 4
        for (int j = 0; j < columns; j++)
            sum = fmadd(load_swapped(a + j * ld, i, width), x[j][1 + i],
                        fmadd(load(a + j * ld + i, width), x[j][0], sum));
        store(sums + i, sum, width);
    }
}

XD_INLINE void add_columns(const xd_gemv_t *g, int64_t first, real *sums, const int columns) {
    static const real signs[] = {-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1};
    const int64_t ld = 2 * g->strides.col, lanes = 2 * (int64_t)g->rows;
    const real *a = (const real *)xd_pointer(g->a) + first * ld;
    vector x[AXPY_COLUMNS][1 + PAIR_VECTORS];
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++) {
        const real *z = (const real *)xd_pointer(g->x.first) + 2 * (first + j) * g->x.step;
        x[j][0] = load(z, 1);
        for (int i = 0; i < PAIR_VECTORS; i++)
            x[j][1 + i] = load(z + 1, 1) * load(signs + i, LANES);
    }
    int64_t i = 0;
    for (; i + PAIR_LANES <= lanes; i += PAIR_LANES)
        add_columns_at(sums + i, a + i, ld, x, columns, LANES);
    for (; LANES > 2 && i < lanes; i += 2)
        add_columns_at(sums + i, a + i, ld, x, columns, 2);
}

/* Adds up the even lanes of the partial sums, and the odd ones. */
XD_INLINE void fold(real partial[PARTIALS]) {
#pragma GCC unroll 4
    for (int half = PARTIALS / 2; half > 1; half /= 2)
#pragma GCC unroll 8
        for (int i = 0; i < half; i++)
            partial[i] += partial[i + half];
}

/* Adds the dot products of some rows of A with x, all of them contiguous and `lanes` long. */
XD_INLINE void add_dots(const xd_gemv_t *g, const real *a, const real *x, int64_t lanes, real *sums,
                        const int rows) {
    const int64_t ld = 2 * g->strides.row, whole = lanes / PARTIALS * PARTIALS;
    vector sum[GEMV_ROWS][2][DOT_VECTORS] = {{{{0}}}};
    for (int64_t p = 0; p < whole; p += PARTIALS)
#pragma GCC unroll 16
        for (int v = 0; v < DOT_VECTORS; v++)
#pragma GCC unroll 2
            for (int i = 0; i < rows; i++) {
                const vector row = load(a + i * ld + p + (int64_t)v * LANES, LANES);
                sum[i][0][v] = fmadd(row, load(x + p + (int64_t)v * LANES, LANES), sum[i][0][v]);
                sum[i][1][v] = fmadd(row, load_swapped(x + p, v, LANES), sum[i][1][v]);
            }
#pragma GCC unroll 2
    for (int64_t i = 0; i < rows; i++) {
        real straight[PARTIALS], crossed[PARTIALS];
#pragma GCC unroll 16
        for (int64_t v = 0; v < DOT_VECTORS; v++) {
            store(straight + v * LANES, sum[i][0][v], LANES);
            store(crossed + v * LANES, sum[i][1][v], LANES);
        }
        fold(straight);
        fold(crossed);
        for (int64_t p = whole; p < lanes; p += 2)
#pragma GCC unroll 2
            for (int part = 0; part < 2; part++) {
                straight[part] += a[i * ld + p + part] * x[p + part];
                crossed[part] += a[i * ld + p + part] * x[p + 1 - part];
            }
        sums[2 * i] += g->conjugate ? straight[0] + straight[1] : straight[0] - straight[1];
        sums[2 * i + 1] += g->conjugate ? crossed[0] - crossed[1] : crossed[0] + crossed[1];
    }
}

__attribute__((noinline)) static void add_rows(const xd_gemv_t *g, real *sums) {
    _Alignas(XD_CACHE_LINE) real copy[2 * XD_KC_DOT];
    for (int64_t first = 0; first < g->steps; first += XD_KC_DOT) {
        const int count = (int)xd_min(XD_KC_DOT, g->steps - first);
        const real *a = (const real *)xd_pointer(g->a) + 2 * first,
                   *x = (const real *)xd_pointer(g->x.first) + 2 * first * g->x.step;
        if (g->x.step != 1) {
            pack_complex(copy, count, x, (xd_strides_t){g->x.step, 0}, count, 1);
            x = copy;
        }
        int64_t i = 0;
        for (; i + GEMV_ROWS <= g->rows; i += GEMV_ROWS)
            add_dots(g, a + 2 * i * g->strides.row, x, 2 * (int64_t)count, sums + 2 * i, GEMV_ROWS);
        for (; i < g->rows; i++)
            add_dots(g, a + 2 * i * g->strides.row, x, 2 * (int64_t)count, sums + 2 * i, 1);
    }
}

static void add_gemv(const xd_gemv_t *g, bool by_rows, void *sums) {
    if (by_rows) {
        add_rows(g, sums);
        return;
    }
    int64_t j = 0;
    for (; j + AXPY_COLUMNS <= g->steps; j += AXPY_COLUMNS)
        add_columns(g, j, sums, AXPY_COLUMNS);
    for (; j < g->steps; j++)
        add_columns(g, j, sums, 1);
}
