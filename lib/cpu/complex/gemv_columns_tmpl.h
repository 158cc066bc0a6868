/* Part of kernel_tmpl.c: a GEMV that is summed down the columns of A. docs/numerics.md has its
 * order of summation.
 *
 * The products with the real and with the imaginary parts of x have separate sums, so that the
 * inner loops need no shuffle of A. */

enum {
    GEMV_STEPS = 8,                    /* of a block */
    GEMV_LANES = 16384 / sizeof(real), /* of the rows whose sums are kept between blocks */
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

/* Sets `sums` to those of these runs of rows from `a` on, over the steps of one block from `x` on.
 */
XD_INLINE void sum_block(const gemv_t *g, pairs_t sums[], const real *a, const real *x,
                         int64_t steps, const runs_t runs) {
    const int count = runs.count;
    pairs_t by_real[PAIR_GROUP] = {{{{0}}}}, by_imaginary[PAIR_GROUP] = {{{{0}}}};
#pragma GCC unroll 1
    do {
#pragma GCC unroll 4
        for (int64_t v = 0; v < count; v++) {
            const pairs_t z = loaded_once(a + start_of(runs, v), runs.lanes);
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

/* Runs some rows from `row` on, which lie as `in_a` says in A, as `in_y` says in y, and as `kept`
 * says in c.sums. */
XD_INLINE void add_rows(const gemv_t *g, const columns_t c, int64_t row, const runs_t in_a,
                        const runs_t in_y, const runs_t kept) {
    const real *a = g->a + row * g->a_row;
    const int64_t at = 2 * (row - c.first_row);
    pairs_t totals[PAIR_GROUP], sums[PAIR_GROUP];
    sum_block(g, totals, a + c.step * g->a_step, g->x + c.step * g->x_step,
              xd_min(GEMV_STEPS, c.end_step - c.step), in_a);
    if (c.sums && c.step > 0) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < kept.count; v++)
            totals[v] = added(load_pairs(c.sums + at + start_of(kept, v), kept.lanes), totals[v]);
    }
    for (int64_t p = c.step + GEMV_STEPS; !c.sums && p < c.end_step; p += GEMV_STEPS) {
        sum_block(g, sums, a + p * g->a_step, g->x + p * g->x_step,
                  xd_min(GEMV_STEPS, c.end_step - p), in_a);
#pragma GCC unroll 4
        for (int v = 0; v < in_a.count; v++)
            totals[v] = added(totals[v], sums[v]);
    }
    if (!c.sums || c.end_step == g->steps) {
        merge_pairs(g->scalars, totals, g->y + row * g->y_step, in_y);
        return;
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < kept.count; v++)
        store_pairs(c.sums + at + start_of(kept, v), totals[v], kept.lanes);
}

XD_INLINE void add_adjacent(const gemv_t *g, const columns_t c, int64_t row, const runs_t runs) {
    add_rows(g, c, row, runs, runs, runs);
}

/* Runs `count` rows from `row` on, each in a vector of its own. */
XD_INLINE void add_apart(const gemv_t *g, const columns_t c, int64_t row, const int count) {
    const int64_t last = count - 1;
    add_rows(g, c, row, (runs_t){count, 2, g->a_row, last * g->a_row},
             (runs_t){count, 2, g->y_step, last * g->y_step}, (runs_t){count, 2, 2, 2 * last});
}

/* Whether rows can share a vector: they are adjacent in A and in y, and there are enough. */
XD_INLINE bool fills_vectors(const gemv_t *g, int64_t rows) {
    return NUMBERS > 1 && g->a_row == 2 && g->y_step == 2 && rows >= NUMBERS;
}

/* Runs the rows before `end`, for which fills_vectors holds. */
XD_INLINE void add_vectors(const gemv_t *g, const columns_t c, int64_t end) {
    for (int64_t row = c.first_row, rows; row < end; row += rows) {
        const int count = next_group(end - row, PAIR_GROUP);
        rows = xd_min(end - row, (int64_t)count * NUMBERS);
        if (count == PAIR_GROUP)
            add_adjacent(g, c, row, runs_over(rows, PAIR_GROUP));
        else if (PAIR_GROUP > 3 && count == 3)
            add_adjacent(g, c, row, runs_over(rows, 3));
        else if (count == 2)
            add_adjacent(g, c, row, runs_over(rows, 2));
        else
            add_adjacent(g, c, row, runs_over(rows, 1));
    }
}

/* Runs the rows before `end`, for which fills_vectors does not hold. */
XD_INLINE void add_numbers(const gemv_t *g, const columns_t c, int64_t end) {
    int64_t row = c.first_row;
#pragma GCC unroll 2
    for (int lanes = 8; lanes >= 4; lanes /= 2) {
        if (lanes >= PAIR_LANES || g->a_row != 2 || g->y_step != 2 || 2 * (end - row) < lanes)
            continue;
        if (2 * (end - row) == lanes)
            add_adjacent(g, c, row, one_run(lanes));
        else
            add_adjacent(g, c, row, (runs_t){2, lanes, 0, 2 * (end - row) - lanes});
        return;
    }
    for (; row + PAIR_GROUP <= end; row += PAIR_GROUP)
        add_apart(g, c, row, PAIR_GROUP);
    if (PAIR_GROUP > 3 && end - row == 3)
        add_apart(g, c, row, 3);
    else if (PAIR_GROUP > 2 && end - row == 2)
        add_apart(g, c, row, 2);
    else if (row < end)
        add_apart(g, c, row, 1);
}

/* Runs one block at a time down the columns, which the processor's prefetcher follows. */
XD_INLINE void add_blocks(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real sums[GEMV_LANES];
    for (int64_t row = 0; row < g->rows; row += GEMV_LANES / 2) {
        const int64_t end = xd_min(g->rows, row + GEMV_LANES / 2);
        for (int64_t step = 0; step < g->steps; step += GEMV_STEPS) {
            const columns_t block = {row, step, xd_min(g->steps, step + GEMV_STEPS), sums};
            if (fills_vectors(g, end - row))
                add_vectors(g, block, end);
            else
                add_numbers(g, block, end);
        }
    }
}
