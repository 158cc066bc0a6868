/* Part of kernel_tmpl.c: xd_cpu_kernel_t's `update_triangle`, with the bits of lowered products. It
 * runs down each column of the triangle with a few vectors at a time. */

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

/* Adds the products of the numbers at `rows` and the one at `factor`. With `mirrored`, that one
 * takes the place of A's element in the order of operations. */
XD_INLINE void add_multiples(pairs_t sums[], const real *rows, const real *factor,
                             const runs_t runs, const bool mirrored) {
    const pairs_t w = mirrored ? load_pairs(factor, 2) : repeated(factor);
    const pairs_t turned =
        flipped(mirrored ? swapped(w) : repeated(factor + 1), signs_of(true, false));
#pragma GCC unroll 4
    for (int v = 0; v < runs.count; v++) {
        const pairs_t z = loaded_once(rows + start_of(runs, v), runs.lanes);
        pairs_t parts[2] = {z, swapped(z)};
        if (mirrored)
            double_parts(z, parts);
        sums[v] = add_products(parts[1], turned, add_products(parts[0], w, sums[v]));
    }
}

/* Updates these runs of column j, from row `first` on. */
XD_INLINE void update_runs(const xd_triangle_t *t, const variant_t *u, int64_t j, int64_t first,
                           const runs_t runs) {
    pairs_t sums[2][PAIR_GROUP] = {{{{{0}}}}};
#pragma GCC unroll 1
    for (int64_t p = 0; p < t->k; p++)
#pragma GCC unroll 2
        for (int term = 0; term < u->terms; term++) {
            const int other = u->terms - 1 - term;
            add_multiples(sums[term],
                          (const real *)t->operand[term] + 2 * (first + p * t->ld[term]),
                          (const real *)t->operand[other] + 2 * (j + p * t->ld[other]), runs,
                          term == u->mirrored);
        }
    real *c = (real *)t->c + 2 * (first + j * t->ldc);
    combine_pairs(u->scalars, sums[0], c, runs);
    if (u->terms == 2)
        apply_scalar(&u->scalars[0], sums[1], sums[0], runs.count);
    store_runs(c, sums[u->terms - 1], runs);
}

XD_INLINE void update_column(const xd_triangle_t *t, const variant_t *u, int64_t j) {
    int64_t first = t->upper ? 0 : j;
    const int64_t end = t->upper ? j + 1 : t->n;
    if (end - first < NUMBERS) {
        for (; first < end; first++)
            update_runs(t, u, j, first, one_run(2));
        return;
    }
    for (; end - first >= (PAIR_GROUP + 1) * NUMBERS; first += PAIR_GROUP * NUMBERS)
        update_runs(t, u, j, first, runs_over(PAIR_GROUP * NUMBERS, PAIR_GROUP));
    if (end - first > PAIR_GROUP * NUMBERS || end - first == NUMBERS) {
        update_runs(t, u, j, first, one_run(PAIR_LANES));
        first += NUMBERS;
    }
    if (PAIR_GROUP > 3 && end - first > 3 * NUMBERS)
        update_runs(t, u, j, first, runs_over(end - first, PAIR_GROUP));
    else if (PAIR_GROUP > 2 && end - first > 2 * NUMBERS)
        update_runs(t, u, j, first, runs_over(end - first, PAIR_GROUP - 1));
    else if (end > first)
        update_runs(t, u, j, first, runs_over(end - first, 2));
}

XD_INLINE void update_columns(const xd_triangle_t *given, const int terms, const int mirrored) {
    const xd_triangle_t t = *given;
    variant_t u = {terms, mirrored, {scalar_of(t.scalars.alpha, 0), scalar_of(t.scalars.beta, 0)}};
    u.scalars[0].imaginary = u.scalars[1].imaginary = false; /* as constants */
    for (int64_t j = 0; j < t.n; j++)
        update_column(&t, &u, j);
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
