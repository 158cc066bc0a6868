/* Part of kernel_tmpl.c: xd_cpu_kernel_t's `update_triangle`, with the bits of lowered products. It
 * runs down each column of the triangle with a few vectors at a time. */

enum { MOST_COLUMNS = 2 }; /* that are updated together */

/* `terms` and `mirrored` are constants in each copy of the loops, which so have no branch on them.
 */
typedef struct {
    int terms;
    int mirrored; /* the term that is, or -1 */
    scalar_t scalars[2];
} variant_t;

/* Sets parts[0] to the real part of each number in both of its lanes, and parts[1] to the
 * imaginary one. */
XD_INLINE void double_parts(pairs_t z, pairs_t parts[2]) {
    vector pair[2] = {z.part[0], z.part[PAIR_VECTORS - 1]};
    if (LANES > 1)
        transpose_pieces(pair, sizeof(real));
    for (int i = 0; i < PAIR_VECTORS; i++) {
        parts[0].part[i] = pair[0];
        parts[1].part[i] = pair[1];
    }
}

/* Adds the products of the numbers at `rows` with each of the `columns` at `factors`. With
 * `mirrored`, the latter take the place of A's element in the order of operations. */
XD_INLINE void add_multiples(pairs_t sums[][PAIR_GROUP], const real *rows, const real *factors,
                             const runs_t runs, const int columns, const bool mirrored) {
    pairs_t w[MOST_COLUMNS], turned[MOST_COLUMNS];
#pragma GCC unroll 2
    for (int j = 0; j < columns; j++, factors += 2) {
        w[j] = mirrored ? load_pairs(factors, 2) : repeated(factors);
        turned[j] =
            flipped(mirrored ? swapped(w[j]) : repeated(factors + 1), signs_of(true, false));
    }
#pragma GCC unroll 4
    for (int v = 0; v < runs.count; v++) {
        const pairs_t z = loaded_once(rows + start_of(runs, v), runs.lanes);
        pairs_t parts[2] = {z, swapped(z)};
        if (mirrored)
            double_parts(z, parts);
#pragma GCC unroll 2
        for (int j = 0; j < columns; j++)
            sums[j][v] =
                add_products(parts[1], turned[j], add_products(parts[0], w[j], sums[j][v]));
    }
}

/* Updates these runs of so many columns from j on, from row `first` on. */
XD_INLINE void update_runs(const xd_triangle_t *t, const variant_t *u, int64_t j, const int columns,
                           int64_t first, const runs_t runs) {
    pairs_t sums[2][MOST_COLUMNS][PAIR_GROUP] = {{{{{{0}}}}}};
#pragma GCC unroll 1
    for (int64_t p = 0; p < t->k; p++)
#pragma GCC unroll 2
        for (int term = 0; term < u->terms; term++) {
            const int other = u->terms - 1 - term;
            add_multiples(sums[term],
                          (const real *)t->operand[term] + 2 * (first + p * t->ld[term]),
                          (const real *)t->operand[other] + 2 * (j + p * t->ld[other]), runs,
                          columns, term == u->mirrored);
        }
#pragma GCC unroll 2
    for (int64_t i = 0; i < columns; i++) {
        real *c = (real *)t->c + 2 * (first + (j + i) * t->ldc);
        combine_pairs(u->scalars, sums[0][i], c, runs);
        if (u->terms == 2)
            apply_scalar(&u->scalars[0], sums[1][i], sums[0][i], runs.count);
        store_runs(c, sums[u->terms - 1][i], runs);
    }
}

/* Updates the rows that so many columns from j on all have in the triangle. */
XD_INLINE void update_rows(const xd_triangle_t *t, const variant_t *u, int64_t j,
                           const int columns) {
    int64_t first = t->upper ? 0 : j + columns - 1;
    const int64_t end = t->upper ? j + 1 : t->n;
    if (end - first < NUMBERS) {
        for (; first < end; first++)
            update_runs(t, u, j, columns, first, one_run(2));
        return;
    }
    for (; end - first >= (PAIR_GROUP + 1) * NUMBERS; first += PAIR_GROUP * NUMBERS)
        update_runs(t, u, j, columns, first, runs_over(PAIR_GROUP * NUMBERS, PAIR_GROUP));
    if (end - first > PAIR_GROUP * NUMBERS || end - first == NUMBERS) {
        update_runs(t, u, j, columns, first, one_run(PAIR_LANES));
        first += NUMBERS;
    }
    if (PAIR_GROUP > 3 && end - first > 3 * NUMBERS)
        update_runs(t, u, j, columns, first, runs_over(end - first, PAIR_GROUP));
    else if (PAIR_GROUP > 2 && end - first > 2 * NUMBERS)
        update_runs(t, u, j, columns, first, runs_over(end - first, PAIR_GROUP - 1));
    else if (end > first)
        update_runs(t, u, j, columns, first, runs_over(end - first, 2));
}

/* Two columns share the loads and shuffles of their rows, and one of them has an element more. */
XD_INLINE void update_columns(const xd_triangle_t *given, const int terms, const int mirrored) {
    const xd_triangle_t t = *given;
    variant_t u = {terms, mirrored, {scalar_of(t.scalars.alpha, 0), scalar_of(t.scalars.beta, 0)}};
    u.scalars[0].imaginary = u.scalars[1].imaginary = false; /* as constants */
    int64_t j = 0;
    if (terms == 1 && PAIR_GROUP > 2 && t.n >= PAIR_GROUP * NUMBERS)
        for (; j + MOST_COLUMNS <= t.n; j += MOST_COLUMNS) {
            update_runs(&t, &u, j + t.upper, 1, j + t.upper, one_run(2));
            update_rows(&t, &u, j, MOST_COLUMNS);
        }
    for (; j < t.n; j++)
        update_rows(&t, &u, j, 1);
}

static void update_triangle(const xd_triangle_t *t) {
    if (t->terms == 1)
        update_columns(t, 1, -1);
    else if (t->mirrored[0])
        update_columns(t, 2, 0);
    else if (t->mirrored[1])
        update_columns(t, 2, 1);
    else
        update_columns(t, 2, -1);
}
