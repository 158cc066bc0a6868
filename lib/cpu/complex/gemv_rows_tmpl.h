/* Part of kernel_tmpl.c: a GEMV that is summed along the rows of A, as dot products.
 * docs/numerics.md has its order of summation. */

enum {
    DOT_PAIRS = PARTIALS / PAIR_LANES,
    DOT_ROWS = DOT_PAIRS == 1   ? 4
               : DOT_PAIRS == 2 ? 2
                                : 1, /* that are summed at once */
    KEPT_ROWS = 32,                  /* whose partial sums are kept, and then reduced together */
};

/* Keeps the lanes of part `index` of PARTIALS lanes that are not among the first `count`, and
 * zeroes the others. */
XD_INLINE pairs_t without_first(pairs_t z, int64_t count, int64_t index) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = (vector)((mask_t)z.part[i] & ~first_lanes(count, index * PAIR_LANES + i));
    return z;
}

/* A row's products with x, and with x swapped. */
typedef struct {
    pairs_t straight[DOT_PAIRS], mixed[DOT_PAIRS];
} dot_t;

/* Loads NUMBERS numbers that lie `step` lanes apart. */
XD_INLINE pairs_t load_spaced_pairs(const real *from, int64_t step) {
    pairs_t z[NUMBERS];
#pragma GCC unroll 8
    for (int i = 0; i < NUMBERS; i++)
        z[i] = load_pairs(from + i * step, 2);
#pragma GCC unroll 3
    for (int apart = 1; apart < NUMBERS; apart *= 2)
#pragma GCC unroll 4
        for (int i = 0; i + apart < NUMBERS; i += 2 * apart) {
            vector pair[2] = {z[i].part[0], z[i + apart].part[0]};
            transpose_pieces(pair, 2 * apart * (int)sizeof(real));
            z[i].part[0] = pair[0];
        }
    return z[0];
}

/* The numbers of x, which are contiguous unless it has `gaps`. That is a constant. */
typedef struct {
    const real *first;
    bool gaps;
} factors_t;

/* Adds the PARTIALS lanes from `at` on of x and of the rows at `a`, but for the first `skipped`. */
XD_INLINE void add_to_dots(const gemv_t *g, dot_t dots[DOT_ROWS], const real *a, const factors_t x,
                           int64_t at, const bool skips, int64_t skipped, const int rows) {
#pragma GCC unroll 8
    for (int64_t v = 0; v < DOT_PAIRS; v++) {
        const int64_t lane = at + v * PAIR_LANES;
        pairs_t factor = x.gaps ? load_spaced_pairs(x.first + (lane >> 1) * g->x_step, g->x_step)
                                : load_pairs(x.first + lane, PAIR_LANES);
        factor = skips ? without_first(factor, skipped, v) : factor;
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++) {
            pairs_t z = loaded_once(a + i * g->a_row + lane, PAIR_LANES);
            z = skips ? without_first(z, skipped, v) : z;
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

/* What `folded` leaves of the sums of some rows. */
typedef struct {
    pairs_t straight[KEPT_ROWS], mixed[KEPT_ROWS];
} kept_t;

/* Sums `rows` rows from `a` on, and keeps them from `index` on. The last lanes of a row come in a
 * vector that overlaps the one before. */
XD_INLINE void sum_rows(const gemv_t *g, const real *a, const factors_t x, kept_t *kept,
                        int64_t index, const int rows) {
    dot_t dots[DOT_ROWS] = {{{{{{0}}}}, {{{{0}}}}}};
    const int64_t lanes = 2 * g->steps, whole = lanes & -(int64_t)PARTIALS;
    if (whole <= 0)
        __builtin_unreachable();
    for (int64_t at = 0; at < whole; at += PARTIALS)
        add_to_dots(g, dots, a, x, at, false, 0, rows);
    if (whole < lanes)
        add_to_dots(g, dots, a, x, lanes - PARTIALS, true, whole + PARTIALS - lanes, rows);
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        kept->straight[index + i] = folded(dots[i].straight);
        kept->mixed[index + i] = folded(dots[i].mixed);
    }
}

/* Goes on as `folded` does within each of `count` vectors. Number i of the result is the total of
 * sums[i % count]. */
XD_INLINE pairs_t totals_of_pairs(const pairs_t *sums, const int count) {
    vector parts[NUMBERS];
    pairs_t totals = sums[0];
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        parts[i] = sums[i].part[0];
    totals.part[0] = totals_of(parts, count, 2);
    return totals;
}

/* Reduces the sums of `count` rows, which are kept from `index` on, and merges them into `y`. */
XD_INLINE void merge_dots(const gemv_t *g, const kept_t *kept, int64_t index, real *y,
                          const int count) {
    const pairs_t straight = totals_of_pairs(kept->straight + index, count),
                  mixed = totals_of_pairs(kept->mixed + index, count);
    /* The products with the real parts of A, and those with the imaginary parts. */
    pairs_t by_real = straight, by_imaginary = mixed;
    if (PAIR_VECTORS == 1) {
        vector by_part[2] = {straight.part[0], mixed.part[0]};
        transpose_pieces(by_part, sizeof(real));
        by_real.part[0] = by_part[0];
        by_imaginary.part[0] = by_part[1];
    } else {
        by_real.part[PAIR_VECTORS - 1] = mixed.part[0];
        by_imaginary.part[0] = straight.part[PAIR_VECTORS - 1];
    }
    pairs_t sum = added(by_real, flipped(by_imaginary, signs_of(!g->conjugate, g->conjugate)));
    if (count == 1 || g->y_step == 2) {
        merge_into_y(g, &sum, y, one_run(2 * count));
        return;
    }
    real numbers[PAIR_LANES];
    store_pairs(numbers, sum, PAIR_LANES);
#pragma GCC unroll 1
    for (int64_t i = 0; i < count; i++, y += g->y_step)
        merge_into_y(g, (pairs_t[]){load_pairs(numbers + 2 * i, 2)}, y, one_run(2));
}

/* A reduction is a long chain of dependent instructions, so the
 * reductions have a loop of their own, in which they overlap. */
XD_INLINE void gemv_by_rows(const gemv_t *g, const factors_t x) {
    kept_t kept;
    for (int64_t first = 0; first < g->rows; first += KEPT_ROWS) {
        const int64_t rows = xd_min(KEPT_ROWS, g->rows - first);
        const real *a = g->a + first * g->a_row;
        real *y = g->y + first * g->y_step;
        int64_t i = 0;
        for (; i + DOT_ROWS <= rows; i += DOT_ROWS)
            sum_rows(g, a + i * g->a_row, x, &kept, i, DOT_ROWS);
        for (; DOT_ROWS > 1 && i < rows; i++)
            sum_rows(g, a + i * g->a_row, x, &kept, i, 1);
        for (i = 0; i + NUMBERS <= rows; i += NUMBERS)
            merge_dots(g, &kept, i, y + i * g->y_step, NUMBERS);
        for (; NUMBERS > 2 && i + 2 <= rows; i += 2)
            merge_dots(g, &kept, i, y + i * g->y_step, NUMBERS > 2 ? 2 : 1);
        if (NUMBERS > 1 && i < rows)
            merge_dots(g, &kept, i, y + i * g->y_step, 1);
    }
}
