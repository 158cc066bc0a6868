/* Part of kernel_tmpl.c: a GEMV that is summed along the rows of A, as dot products.
 * docs/numerics.md has its order of summation. */

enum {
    DOT_PAIRS = PARTIALS / PAIR_LANES,
    GEMV_ROWS = DOT_PAIRS == 1   ? 4
                : DOT_PAIRS == 2 ? 2
                                 : 1,
};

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

/* Goes on as `folded` does within each of `count` vectors. Number i of the result is the total of
 * sums[i % count]. */
XD_INLINE pairs_t totals_of_pairs(const pairs_t sums[GEMV_ROWS], const int count) {
    vector parts[GEMV_ROWS];
    pairs_t totals = sums[0];
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        parts[i] = sums[i].part[0];
    totals.part[0] = totals_of(parts, count, 2);
    return totals;
}

/* Merges the sums of `rows` rows, from `first` on, into y. */
XD_INLINE void merge_dots(const gemv_t *g, dot_t dots[GEMV_ROWS], int64_t first, const int rows) {
    pairs_t straights[GEMV_ROWS], mixeds[GEMV_ROWS];
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        straights[i] = folded(dots[i].straight);
        mixeds[i] = folded(dots[i].mixed);
    }
    const pairs_t straight = totals_of_pairs(straights, rows),
                  mixed = totals_of_pairs(mixeds, rows);
    pairs_t sums[GEMV_ROWS] = {
        added(flipped(blended(straight, mixed), signs_of(false, g->conjugate)),
              flipped(swapped(blended(mixed, straight)), signs_of(!g->conjugate, false)))};
    real *y = g->y + first * g->y_step;
    if (rows == 1 || g->y_step == 2) {
        merge_pairs(g->scalars, sums, y, one_run(2 * rows));
        return;
    }
    real numbers[PAIR_LANES];
    store_pairs(numbers, sums[0], PAIR_LANES);
#pragma GCC unroll 4
    for (int64_t i = 0; i < rows; i++)
        sums[i] = load_pairs(numbers + 2 * i, 2);
    merge_pairs(g->scalars, sums, y, (runs_t){rows, 2, g->y_step, (rows - 1) * g->y_step});
}

/* Runs `rows` rows from `row` on. `x` is contiguous, or NULL if it has
 * to be gathered into `copy`, a block at a time. The last lanes of a row come in a vector that
 * overlaps the one before. */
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
    merge_dots(g, dots, row, rows);
}

/* Not inlined: GCC would keep the constants of the reduction in registers, and spill a sum. */
__attribute__((noinline)) static void add_most_dots(const gemv_t *g, int64_t row, const real *x,
                                                    real *copy) {
    add_dots(g, row, x, copy, GEMV_ROWS);
}

/* `x` is as for add_dots. */
XD_INLINE void gemv_by_rows(const gemv_t *g, const real *x, real *copy) {
    int64_t row = 0;
    for (; row + GEMV_ROWS <= g->rows; row += GEMV_ROWS)
        add_most_dots(g, row, x, copy);
    if (GEMV_ROWS > 2 && row + 2 <= g->rows) {
        add_dots(g, row, x, copy, 2);
        row += 2;
    }
    if (GEMV_ROWS > 1 && row < g->rows)
        add_dots(g, row, x, copy, 1);
}
