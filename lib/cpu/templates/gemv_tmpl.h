/* Part of kernel_tmpl.c: a complex GEMV. It has its own code because lowering it to a real product
 * would expand all of A for the sake of a single column. docs/numerics.md has its orders of
 * summation.
 *
 * The products with the real and with the imaginary parts of x have separate sums, so that the
 * inner loops need no shuffle of A. */

enum {
    GEMV_STEPS = 8,                     /* of a block that is summed down the columns of A */
    GEMV_LANES = 16384 / sizeof(real),  /* of the rows whose sums are kept between such blocks */
    COPIED_LANES = 3072 / sizeof(real), /* of a y with gaps, at a time */
    COPIED_ROWS = 48,                   /* of an A with short rows, at a time */
    WORTH_COPYING = 8,                  /* rows */
    MERGED_ROWS = 16, /* whose dot products are formed before any of them is merged */
    DOT_PAIRS = PARTIALS / PAIR_LANES,
    GEMV_ROWS = DOT_PAIRS == 1   ? 4
                : DOT_PAIRS == 2 ? 2
                                 : 1,
};

/* An xd_gemv_t, with strides in lanes. */
typedef struct {
    scalar_t scalars[2];
    const real *a, *x;
    real *y;
    int64_t a_row, a_step, x_step, y_step;
    int64_t rows, steps;
    bool conjugate;
} gemv_t;

/* Like load_pairs, for a value that two multiply-adds use. GCC would make each of them load it. */
XD_INLINE pairs_t loaded_once(const real *from, const int lanes) {
    pairs_t z = load_pairs(from, lanes);
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = in_register(z.part[i]);
    return z;
}

/* Sets `sums` to those of `count` vectors of `lanes` / 2 rows from `a` on, over the steps of one
 * block from `x` on. */
XD_INLINE void sum_block(const gemv_t *g, pairs_t sums[], const real *a, const real *x,
                         int64_t steps, const int count, const int lanes) {
    pairs_t by_real[PAIR_GROUP] = {{{{0}}}}, by_imaginary[PAIR_GROUP] = {{{{0}}}};
#pragma GCC unroll 1
    do {
#pragma GCC unroll 4
        for (int64_t v = 0; v < count; v++) {
            const pairs_t z = loaded_once(a + v * (lanes == 2 ? g->a_row : lanes), lanes);
            by_real[v] = add_products(z, repeated(x), by_real[v]);
            by_imaginary[v] = add_products(z, repeated(x + 1), by_imaginary[v]);
        }
        a += g->a_step;
        x += g->x_step;
    } while (--steps > 0);
#pragma GCC unroll 4
    for (int v = 0; v < count; v++)
        sums[v] = added(flipped(by_real[v], signs_of(false, g->conjugate)),
                        flipped(swapped(by_imaginary[v]), signs_of(!g->conjugate, false)));
}

/* The blocks from `step` to just before `end_step`, on the rows from `first_row` on. */
typedef struct {
    int64_t first_row, step, end_step;
    real *sums; /* of the earlier blocks; NULL if these are all the blocks */
} columns_t;

/* Runs `count` vectors of `lanes` / 2 rows, from `row` on. */
XD_INLINE void add_rows(const gemv_t *g, const columns_t c, int64_t row, const int count,
                        const int lanes) {
    const real *a = g->a + row * g->a_row;
    const int64_t at = 2 * (row - c.first_row);
    pairs_t totals[PAIR_GROUP], sums[PAIR_GROUP];
    sum_block(g, totals, a + c.step * g->a_step, g->x + c.step * g->x_step,
              xd_min(GEMV_STEPS, c.end_step - c.step), count, lanes);
    if (c.sums && c.step > 0) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < count; v++)
            totals[v] = added(load_pairs(c.sums + at + v * lanes, lanes), totals[v]);
    }
    for (int64_t p = c.step + GEMV_STEPS; !c.sums && p < c.end_step; p += GEMV_STEPS) {
        sum_block(g, sums, a + p * g->a_step, g->x + p * g->x_step,
                  xd_min(GEMV_STEPS, c.end_step - p), count, lanes);
#pragma GCC unroll 4
        for (int v = 0; v < count; v++)
            totals[v] = added(totals[v], sums[v]);
    }
    if (!c.sums || c.end_step == g->steps) {
        merge_pairs(g->scalars, totals, g->y + row * g->y_step, lanes == 2 ? g->y_step : lanes,
                    count, lanes);
        return;
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < count; v++)
        store_pairs(c.sums + at + v * lanes, totals[v], lanes);
}

/* Runs the rows from `row` on in groups of vectors of `lanes` lanes, and returns the first that is
 * left. */
XD_INLINE int64_t add_groups(const gemv_t *g, const columns_t columns, int64_t row, int64_t end,
                             const int lanes) {
    const int64_t rows = PAIR_GROUP * lanes / 2;
    for (; row + rows <= end; row += rows)
        add_rows(g, columns, row, PAIR_GROUP, lanes);
    return row;
}

/* Rows share a vector only if they are adjacent, in A and in y. Unless `tall`, there are fewer than
 * PAIR_GROUP rows. */
XD_INLINE void add_columns(const gemv_t *g, const columns_t columns, int64_t end, const bool tall) {
    int64_t row = columns.first_row;
    if (g->a_row == 2 && g->y_step == 2) {
        row = tall ? add_groups(g, columns, row, end, PAIR_LANES) : row;
#pragma GCC unroll 2
        for (int count = PAIR_GROUP / 2; count > 0; count /= 2) {
            const int64_t rows = count * PAIR_LANES / 2;
            if ((tall || rows < PAIR_GROUP) && (end - row) & rows) {
                add_rows(g, columns, row, count, PAIR_LANES);
                row += rows;
            }
        }
#pragma GCC unroll 2
        for (int lanes = 8; lanes >= 4; lanes /= 2)
            if (has_piece(2 * (end - row), lanes)) {
                add_rows(g, columns, row, 1, lanes);
                row += lanes / 2;
            }
    } else if (tall) {
        row = add_groups(g, columns, row, end, 2);
    }
    for (; row < end; row++)
        add_rows(g, columns, row, 1, 2);
}

/* Runs one block at a time down the columns, which the processor's prefetcher follows. */
XD_INLINE void add_blocks(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real sums[GEMV_LANES];
    for (int64_t row = 0; row < g->rows; row += GEMV_LANES / 2)
        for (int64_t step = 0; step < g->steps; step += GEMV_STEPS)
            add_columns(g, (columns_t){row, step, xd_min(g->steps, step + GEMV_STEPS), sums},
                        xd_min(g->rows, row + GEMV_LANES / 2), true);
}

/* Zeroes the lanes of part `index` of PARTIALS lanes that are among the first `count`. */
XD_INLINE pairs_t without_first(pairs_t z, int64_t count, int64_t index) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = (vector)((mask_t)z.part[i] & ~first_lanes(count, index * PAIR_LANES + i));
    return z;
}

/* The real parts of z, and the imaginary parts of w. */
XD_INLINE pairs_t blended(pairs_t z, pairs_t w) {
    static const int32_t words[2][4] = {{-1, 0}, {-1, -1, 0, 0}};
    real pair[2];
    memcpy(pair, words[sizeof(real) == sizeof(double)], sizeof pair);
    const pairs_t even = load_pairs(pair, 2);
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = (vector)(((mask_t)z.part[i] & (mask_t)even.part[i]) |
                             ((mask_t)w.part[i] & ~(mask_t)even.part[i]));
    return z;
}

/* A row's products with x, and with x swapped. */
typedef struct {
    pairs_t straight[DOT_PAIRS], mixed[DOT_PAIRS];
} dot_t;

/* Adds the PARTIALS lanes at `a` and `x`, but for the first `skipped`. */
XD_INLINE void add_to_dots(dot_t dots[GEMV_ROWS], const real *a, int64_t ld, const real *x,
                           const int64_t skipped, const int rows) {
#pragma GCC unroll 8
    for (int64_t v = 0; v < DOT_PAIRS; v++) {
        pairs_t factor = load_pairs(x + v * PAIR_LANES, PAIR_LANES);
        factor = skipped ? without_first(factor, skipped, v) : factor;
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++) {
            pairs_t z = loaded_once(a + i * ld + v * PAIR_LANES, PAIR_LANES);
            z = skipped ? without_first(z, skipped, v) : z;
            dots[i].straight[v] = add_products(z, factor, dots[i].straight[v]);
            dots[i].mixed[v] = add_products(z, swapped(factor), dots[i].mixed[v]);
        }
    }
}

/* Adds the upper half of a row's partial sums to the lower, until one pairs_t is left. */
XD_INLINE pairs_t folded(pairs_t partial[DOT_PAIRS]) {
#pragma GCC unroll 4
    for (int half = DOT_PAIRS / 2; half > 0; half /= 2)
#pragma GCC unroll 4
        for (int v = 0; v < half; v++)
            partial[v] = added(partial[v], partial[v + half]);
    return partial[0];
}

/* What `folded` leaves of a dot_t. */
typedef struct {
    real straight[PAIR_LANES], mixed[PAIR_LANES];
} folded_t;

/* Goes on as `folded` does, until one complex number is left. */
XD_INLINE pairs_t total_of(real partial[PAIR_LANES]) {
#pragma GCC unroll 4
    for (int half = PAIR_LANES / 2; half >= 2; half /= 2)
        store(partial, load(partial, half) + load(partial + half, half), half);
    return load_pairs(partial, 2);
}

/* Returns a row's sum, and spoils `row`. */
XD_INLINE pairs_t sum_of_row(folded_t *row, bool conjugate) {
    const pairs_t straight = total_of(row->straight), mixed = total_of(row->mixed);
    return added(flipped(blended(straight, mixed), signs_of(false, conjugate)),
                 flipped(swapped(blended(mixed, straight)), signs_of(!conjugate, false)));
}

/* Returns what sum_of_row would for each of PAIR_LANES / 2 rows. It transposes their partial sums,
 * so that each addition serves them all. */
XD_INLINE pairs_t sums_of_rows(const folded_t *rows, bool conjugate) {
    pairs_t lanes[PAIR_LANES];
#pragma GCC unroll 8
    for (int j = 0; j < PAIR_LANES; j += TRANSPOSE_DEPTH)
        for (int64_t i = 0; i < PAIR_VECTORS; i++) {
            vector columns[TRANSPOSE_DEPTH];
            load_transposed((const real *)rows + i * PAIR_LANES + j, PAIR_LANES, columns);
#pragma GCC unroll 4
            for (int d = 0; d < TRANSPOSE_DEPTH; d++)
                lanes[j + d].part[i] = columns[d];
        }
#pragma GCC unroll 4
    for (int half = PAIR_LANES / 2; half >= 2; half /= 2)
#pragma GCC unroll 8
        for (int j = 0; j < half; j++)
            lanes[j] = added(lanes[j], lanes[j + half]);
    return added(lanes[0], flipped(lanes[1], signs_of(!conjugate, conjugate)));
}

/* Merges the sums of `count` rows, from `first` on, into y. */
XD_INLINE void merge_dots(const gemv_t *g, folded_t *rows, int64_t first, int64_t count) {
    enum { TOGETHER = PAIR_LANES / 2 };
    real *y = g->y + first * g->y_step;
    int64_t i = 0;
    for (; i + TOGETHER <= count; i += TOGETHER) {
        pairs_t sums = sums_of_rows(rows + i, g->conjugate);
        if (g->y_step == 2) {
            merge_pairs(g->scalars, &sums, y + 2 * i, 0, 1, PAIR_LANES);
            continue;
        }
        real numbers[PAIR_LANES];
        store_pairs(numbers, sums, PAIR_LANES);
        for (int64_t j = 0; j < TOGETHER; j++)
            merge_pairs(g->scalars, (pairs_t[]){load_pairs(numbers + 2 * j, 2)},
                        y + (i + j) * g->y_step, 0, 1, 2);
    }
    for (; i < count; i++)
        merge_pairs(g->scalars, (pairs_t[]){sum_of_row(rows + i, g->conjugate)}, y + i * g->y_step,
                    0, 1, 2);
}

/* Sets `out` to the partial sums of `rows` rows from `row` on. `x` is contiguous, or NULL if it has
 * to be gathered into `copy`, a block at a time. The last lanes of a row come in a vector that
 * overlaps the one before. */
XD_INLINE void add_dots(const gemv_t *g, int64_t row, const real *x, real *copy, folded_t *out,
                        const int rows) {
    dot_t dots[GEMV_ROWS] = {{{{{{0}}}}, {{{{0}}}}}};
    const real *a = g->a + row * g->a_row;
    const int64_t lanes = 2 * g->steps, whole = lanes / PARTIALS * PARTIALS;
    for (int64_t first = 0; first < whole;) {
        const int64_t end = x ? whole : xd_min(whole, first + 2 * (int64_t)XD_KC_DOT);
        for (int64_t p = first; !x && p < end; p += 2)
            memcpy(copy + p - first, g->x + p / 2 * g->x_step, 2 * sizeof(real));
        for (const real *from = x ? x : copy; first < end; first += PARTIALS, from += PARTIALS)
            add_to_dots(dots, a + first, g->a_row, from, 0, rows);
    }
    if (whole < lanes) {
        const int64_t first = lanes - PARTIALS;
        for (int64_t p = 0; !x && p < PARTIALS; p += 2)
            memcpy(copy + p, g->x + (first + p) / 2 * g->x_step, 2 * sizeof(real));
        add_to_dots(dots, a + first, g->a_row, x ? x + first : copy, whole - first, rows);
    }
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        store_pairs(out[i].straight, folded(dots[i].straight), PAIR_LANES);
        store_pairs(out[i].mixed, folded(dots[i].mixed), PAIR_LANES);
    }
}

/* An x with gaps is gathered once if it is short, and otherwise for every few rows. */
XD_INLINE void gemv_by_rows(const gemv_t *g, real *copy) {
    const real *x = g->x_step == 2 ? g->x : g->steps <= XD_KC_DOT ? copy : NULL;
    for (int64_t p = 0; x && x == copy && p < g->steps; p++)
        memcpy(copy + 2 * p, g->x + p * g->x_step, 2 * sizeof(real));
    for (int64_t first = 0; first < g->rows; first += MERGED_ROWS) {
        _Alignas(XD_CACHE_LINE) folded_t rows[MERGED_ROWS];
        const int64_t count = xd_min(MERGED_ROWS, g->rows - first);
        int64_t i = 0;
        for (; i + GEMV_ROWS <= count; i += GEMV_ROWS)
            add_dots(g, first + i, x, copy, rows + i, GEMV_ROWS);
        for (; i < count; i++)
            add_dots(g, first + i, x, copy, rows + i, 1);
        merge_dots(g, rows, first, count);
    }
}

XD_INLINE gemv_t gemv_of(const xd_gemv_t *g) {
    return (gemv_t){{scalar_of(g->scalars.alpha, g->scalars.alpha_imaginary),
                     scalar_of(g->scalars.beta, g->scalars.beta_imaginary)},
                    xd_pointer(g->a),
                    xd_pointer(g->x.first),
                    xd_pointer(g->y.first),
                    2 * g->strides.row,
                    2 * g->strides.col,
                    2 * g->x.step,
                    2 * g->y.step,
                    g->rows,
                    g->steps,
                    g->conjugate};
}

/* Each way is a function of its own, so that it takes only the stack and the set-up that it needs.
 */
__attribute__((noinline)) static void run_few_rows(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    if (g.steps > 0)
        add_columns(&g, (columns_t){0, 0, g.steps, NULL}, g.rows, false);
    for (int64_t row = 0; g.steps == 0 && row < g.rows; row++)
        merge_pairs(g.scalars, NULL, g.y + row * g.y_step, 0, 1, 2);
}

__attribute__((noinline)) static void run_in_registers(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    add_columns(&g, (columns_t){0, 0, g.steps, NULL}, g.rows, true);
}

__attribute__((noinline)) static void run_blocks(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    add_blocks(&g);
}

/* For short rows, which it transposes so that several share a vector. */
__attribute__((noinline)) static void run_on_copy_of_a(const xd_gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[PARTIALS * COPIED_ROWS];
    for (int64_t row = 0; row < g->rows; row += COPIED_ROWS) {
        xd_gemv_t part = xd_gemv_part(*g, row, COPIED_ROWS, 0, g->steps);
        pack_complex(copy, COPIED_ROWS, xd_pointer(part.a), part.strides, part.rows, part.steps);
        part.a = (uintptr_t)copy;
        part.strides = (xd_strides_t){1, COPIED_ROWS};
        run_in_registers(&part);
    }
}

/* Whether copying A or y, so that rows can share a vector, saves more than it costs. */
XD_INLINE bool is_worth_copying(const xd_gemv_t *g) {
    return g->rows >= WORTH_COPYING && (int64_t)g->steps * PAIR_LANES > 12 && PAIR_LANES > 2;
}

XD_INLINE void run_by_columns(const xd_gemv_t *g) {
    const int64_t column = 2 * (int64_t)sizeof(real) * g->rows;
    if (g->steps > GEMV_STEPS && column > 2 * XD_CACHE_LINE && column * g->steps > XD_STACK_PANEL)
        run_blocks(g);
    else if (g->strides.row != 1 && is_worth_copying(g))
        run_on_copy_of_a(g);
    else
        run_in_registers(g);
}

static void copy_numbers(real *to, int64_t to_step, const real *from, int64_t step, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + 2 * i * to_step, from + 2 * i * step, 2 * sizeof(real));
}

/* For a y with gaps. */
__attribute__((noinline)) static void run_on_copy_of_y(const xd_gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[COPIED_LANES];
    const bool reads_y = !xd_is_zero(g->scalars.beta) || !xd_is_zero(g->scalars.beta_imaginary);
    for (int64_t row = 0; row < g->rows; row += COPIED_LANES / 2) {
        xd_gemv_t part = xd_gemv_part(*g, row, COPIED_LANES / 2, 0, g->steps);
        real *y = xd_pointer(part.y.first);
        copy_numbers(copy, 1, y, g->y.step, reads_y ? part.rows : 0);
        part.y = (xd_vector_t){(uintptr_t)copy, 1};
        run_by_columns(&part);
        copy_numbers(y, g->y.step, copy, 1, part.rows);
    }
}

__attribute__((noinline)) static void run_by_rows(const xd_gemv_t *given, real *copy) {
    const gemv_t g = gemv_of(given);
    gemv_by_rows(&g, copy);
}

__attribute__((noinline)) static void run_by_rows_with_gaps(const xd_gemv_t *given) {
    _Alignas(XD_CACHE_LINE) real copy[2 * XD_KC_DOT];
    run_by_rows(given, copy);
}

/* Rows that are shorter than a vector of partial sums are summed as columns are. */
static void gemv(const xd_gemv_t *g, bool by_rows) {
    const bool by_columns = !by_rows || 2 * (int64_t)g->steps < PARTIALS;
    if (g->steps == 0 || (by_columns && g->rows < PAIR_GROUP))
        run_few_rows(g);
    else if (by_columns && g->y.step != 1 && (g->steps > GEMV_STEPS || is_worth_copying(g)))
        run_on_copy_of_y(g);
    else if (by_columns)
        run_by_columns(g);
    else if (g->x.step == 1)
        run_by_rows(g, NULL);
    else
        run_by_rows_with_gaps(g);
}
