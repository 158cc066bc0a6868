/* Part of kernel_tmpl.c: a complex GEMV. It has its own code because lowering it to a real product
 * would expand all of A for the sake of a single column. docs/numerics.md has its orders of
 * summation.
 *
 * The products with the real and with the imaginary parts of x have separate sums, so that the
 * inner loops need no shuffle of A. */

enum {
    GEMV_STEPS = 8, /* of a block that is summed down the columns of A */
    GEMV_LANES =
        3072 / sizeof(real), /* of the rows whose sums are kept from one such block to the next */
    COPIED_ROWS = 48,        /* of an A with short rows, at a time */
    WORTH_COPYING = 8,       /* rows */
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

/* Merges the sums of `lanes` / 2 rows into y, in which they must be adjacent. `sum` may be NULL. */
XD_INLINE void merge_rows(const gemv_t *g, int64_t row, const pairs_t *sum, const int lanes) {
    real *y = g->y + row * g->y_step;
    store_pairs(y, merged(g->scalars, sum, y, lanes), lanes);
}

/* The sums of `lanes` / 2 rows from `a` on, over the steps of a block from `x` on. If the block is
 * whole, `factors` has the real and imaginary part of each step's x, and is otherwise NULL. */
XD_INLINE pairs_t block_sum(const gemv_t *g, const real *a, const real *x, int64_t steps,
                            const pairs_t *factors, const int lanes) {
    pairs_t by_real = {{{0}}}, by_imaginary = by_real;
#pragma GCC unroll 8
    for (int64_t p = 0; factors && p < GEMV_STEPS; p++, a += g->a_step) {
        by_real = add_products(load_pairs(a, lanes), factors[2 * p], by_real);
        by_imaginary = add_products(load_pairs(a, lanes), factors[2 * p + 1], by_imaginary);
    }
#pragma GCC unroll 1
    for (int64_t p = 0; !factors && p < steps; p++, a += g->a_step, x += g->x_step) {
        by_real = add_products(load_pairs(a, lanes), repeated(x), by_real);
        by_imaginary = add_products(load_pairs(a, lanes), repeated(x + 1), by_imaginary);
    }
    return added(flipped(by_real, signs_of(false, g->conjugate)),
                 flipped(swapped(by_imaginary), signs_of(!g->conjugate, false)));
}

/* One block of steps, on the rows from `first_row` on. */
typedef struct {
    int64_t first_row, step, steps;
    const pairs_t *factors; /* as for block_sum; the last block has none */
    real *sums;             /* of the earlier blocks; NULL if the block is the only one */
} columns_t;

XD_INLINE void add_rows_of_block(const gemv_t *g, const columns_t block, int64_t row,
                                 const int lanes) {
    pairs_t sum = block_sum(g, g->a + row * g->a_row + block.step * g->a_step,
                            g->x + block.step * g->x_step, block.steps, block.factors, lanes);
    const int64_t at = 2 * (row - block.first_row);
    if (block.sums && block.step > 0)
        sum = added(load_pairs(block.sums + at, lanes), sum);
    if (block.factors)
        store_pairs(block.sums + at, sum, lanes);
    else
        merge_rows(g, row, &sum, lanes);
}

/* Rows share a vector only if they are adjacent, in A and in y. */
XD_INLINE void add_block(const gemv_t *g, const columns_t block, int64_t end) {
    int64_t row = block.first_row;
    if (g->a_row == 2 && g->y_step == 2) {
        for (; row + PAIR_LANES / 2 <= end; row += PAIR_LANES / 2)
            add_rows_of_block(g, block, row, PAIR_LANES);
#pragma GCC unroll 2
        for (int lanes = 8; lanes >= 4; lanes /= 2)
            if (has_piece(2 * (end - row), lanes)) {
                add_rows_of_block(g, block, row, lanes);
                row += lanes / 2;
            }
    }
    for (; row < end; row++)
        add_rows_of_block(g, block, row, 2);
}

XD_INLINE void add_blocks(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real sums[GEMV_LANES];
    for (int64_t row = 0; row < g->rows; row += GEMV_LANES / 2) {
        const int64_t end = xd_min(g->rows, row + GEMV_LANES / 2);
        int64_t step = 0;
        for (const real *x = g->x; step + GEMV_STEPS < g->steps; step += GEMV_STEPS) {
            pairs_t factors[2 * GEMV_STEPS];
#pragma GCC unroll 8
            for (int64_t p = 0; p < GEMV_STEPS; p++, x += g->x_step) {
                factors[2 * p] = repeated(x);
                factors[2 * p + 1] = repeated(x + 1);
            }
            add_block(g, (columns_t){row, step, GEMV_STEPS, factors, sums}, end);
        }
        add_block(g, (columns_t){row, step, g->steps - step, NULL, sums}, end);
    }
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
            pairs_t z = load_pairs(a + i * ld + v * PAIR_LANES, PAIR_LANES);
            z = skipped ? without_first(z, skipped, v) : z;
            dots[i].straight[v] = add_products(z, factor, dots[i].straight[v]);
            dots[i].mixed[v] = add_products(z, swapped(factor), dots[i].mixed[v]);
        }
    }
}

XD_INLINE pairs_t total_of(const dot_t *dot, bool conjugate) {
    vector partial[DOT_VECTORS];
#pragma GCC unroll 8
    for (int v = 0; v < DOT_PAIRS; v++) {
        const pairs_t kept = blended(dot->straight[v], dot->mixed[v]),
                      moved = swapped(blended(dot->mixed[v], dot->straight[v]));
        const pairs_t sum = added(flipped(kept, signs_of(false, conjugate)),
                                  flipped(moved, signs_of(!conjugate, false)));
        for (int i = 0; i < PAIR_VECTORS; i++)
            partial[v * PAIR_VECTORS + i] = sum.part[i];
    }
    real total[PAIR_LANES];
    add_halves(total, partial, 2);
    return load_pairs(total, 2);
}

/* `x` is contiguous, or NULL if it has to be gathered into `copy`, a block at a time. The last
 * lanes of a row come in a vector that overlaps the one before. */
XD_INLINE void add_dots(const gemv_t *g, int64_t row, const real *x, real *copy, const int rows) {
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
        const pairs_t total = total_of(&dots[i], g->conjugate);
        merge_rows(g, row + i, &total, 2);
    }
}

/* An x with gaps is gathered once if it is short, and otherwise for every few rows. */
XD_INLINE void gemv_by_rows(const gemv_t *g, real *copy) {
    const real *x = g->x_step == 2 ? g->x : g->steps <= XD_KC_DOT ? copy : NULL;
    for (int64_t p = 0; x && x == copy && p < g->steps; p++)
        memcpy(copy + 2 * p, g->x + p * g->x_step, 2 * sizeof(real));
    int64_t row = 0;
    for (; row + GEMV_ROWS <= g->rows; row += GEMV_ROWS)
        add_dots(g, row, x, copy, GEMV_ROWS);
    for (; row < g->rows; row++)
        add_dots(g, row, x, copy, 1);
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

/* Each way is a function of its own, so that it takes only the stack that it needs. */
__attribute__((noinline)) static void run_one_block(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    if (g.steps > 0)
        add_block(&g, (columns_t){0, 0, g.steps, NULL, NULL}, g.rows);
    for (int64_t row = 0; g.steps == 0 && row < g.rows; row++)
        merge_rows(&g, row, NULL, 2);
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
        run_one_block(&part);
    }
}

XD_INLINE void run_by_columns(const xd_gemv_t *g) {
    if (g->steps > GEMV_STEPS)
        run_blocks(g);
    else if (g->strides.row != 1 && g->steps > 0 && g->rows >= WORTH_COPYING)
        run_on_copy_of_a(g);
    else
        run_one_block(g);
}

static void copy_numbers(real *to, int64_t to_step, const real *from, int64_t step, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + 2 * i * to_step, from + 2 * i * step, 2 * sizeof(real));
}

/* For a y with gaps. */
__attribute__((noinline)) static void run_on_copy_of_y(const xd_gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[GEMV_LANES];
    const bool reads_y = !xd_is_zero(g->scalars.beta) || !xd_is_zero(g->scalars.beta_imaginary);
    for (int64_t row = 0; row < g->rows; row += GEMV_LANES / 2) {
        xd_gemv_t part = xd_gemv_part(*g, row, GEMV_LANES / 2, 0, g->steps);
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
    if (by_columns && g->y.step != 1 && g->rows * xd_min(g->steps, 4) >= 2 * WORTH_COPYING &&
        g->rows > 1)
        run_on_copy_of_y(g);
    else if (by_columns)
        run_by_columns(g);
    else if (g->x.step == 1)
        run_by_rows(g, NULL);
    else
        run_by_rows_with_gaps(g);
}
