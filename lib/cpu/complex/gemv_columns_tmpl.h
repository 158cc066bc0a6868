/* Part of kernel_tmpl.c: a GEMV that is summed down the columns of A. docs/numerics.md has its
 * order of summation.
 *
 * The products with the real and with the imaginary parts of x have separate sums, so that the
 * inner loops need no shuffle of A. Each number of vectors has a function of its own, because the
 * set-up of a larger function would take longer than a small GEMV. */

enum {
    GEMV_STEPS = 8,                    /* of a block */
    GEMV_LANES = 16384 / sizeof(real), /* of the rows whose sums are kept between blocks */
    GROUP_ROWS = PAIR_GROUP * NUMBERS,
    /* Vectors whose sums take 12 registers, and so hide the latency of their multiply-adds. */
    TALL_GROUP = 6,
    TALL_ROWS = TALL_GROUP * NUMBERS,
    HAS_TALL_GROUPS = sizeof(vector) >= 32, /* they have not been timed with narrower ones */
};

/* An xd_gemv_t, with strides in lanes. */
typedef struct {
    scalar_t scalars[2];
    const real *a, *x;
    real *y;
    int64_t a_row, a_step, x_step, y_step;
    int64_t rows, steps;
    bool conjugate;
    bool only_adds; /* alpha is real and beta is 1; of `scalars`, only alpha's x is then set */
    /* If these are only some of the steps: the contiguous sums of the steps before, and where the
     * sums go instead of y. Each may be NULL. */
    const real *earlier;
    real *later;
} gemv_t;

/* merge_pairs with the GEMV's scalars. In the usual case, no tests of them are compiled. */
XD_INLINE void merge_into_y(const gemv_t *g, pairs_t *sums, real *y, const runs_t runs) {
    if (__builtin_expect(g->only_adds, 1))
        merge_pairs((scalar_t[]){{.x = g->scalars[0].x}, {.x = 1, .real_one = true}}, sums, y,
                    runs);
    else
        merge_pairs(g->scalars, sums, y, runs);
}

XD_INLINE void add_column(pairs_t by_real[], pairs_t by_imaginary[], const real *a, const real *x,
                          const runs_t runs) {
    const pairs_t real_part = repeated(x), imaginary_part = repeated(x + 1);
#pragma GCC unroll 6
    for (int64_t v = 0; v < runs.count; v++) {
        const pairs_t z = loaded_once(a + start_of(runs, v), runs.lanes);
        by_real[v] = add_products(z, real_part, by_real[v]);
        by_imaginary[v] = add_products(z, imaginary_part, by_imaginary[v]);
    }
}

/* Sets `sums` to those of these runs of rows from `a` on, over the steps of one block from `x` on.
 * With `unrolls`, a whole block takes no loop. */
XD_INLINE void sum_block(const gemv_t *g, pairs_t sums[], const real *a, const real *x,
                         int64_t steps, const runs_t runs, const bool unrolls) {
    pairs_t by_real[TALL_GROUP] = {{{{0}}}}, by_imaginary[TALL_GROUP] = {{{{0}}}};
    const int64_t a_step = g->a_step, x_step = g->x_step;
    add_column(by_real, by_imaginary, a, x, runs);
    if (unrolls && steps >= GEMV_STEPS) {
#pragma GCC unroll 8
        for (int p = 1; p < GEMV_STEPS; p++) {
            a += a_step, x += x_step;
            __asm__("" : "+r"(a), "+r"(x)); /* or GCC keeps each load's offset on the stack */
            add_column(by_real, by_imaginary, a, x, runs);
        }
    } else {
#pragma GCC unroll 1
        for (int64_t left = xd_min(GEMV_STEPS, steps) - 1; left > 0; left--)
            add_column(by_real, by_imaginary, a += a_step, x += x_step, runs);
    }
    if (__builtin_expect(g->conjugate, 0)) {
#pragma GCC unroll 6
        for (int v = 0; v < runs.count; v++) {
            by_real[v] = flipped(by_real[v], signs_of(false, true));
            by_imaginary[v] = flipped(by_imaginary[v], signs_of(false, true));
        }
    }
#pragma GCC unroll 6
    for (int v = 0; v < runs.count; v++)
        sums[v] = added(by_real[v], flipped(swapped(by_imaginary[v]), signs_of(true, false)));
}

/* Runs some rows from `row` on, which lie as `in_a` says in A, as `in_y` says in y, and as `kept`
 * says in g->earlier and g->later. */
XD_INLINE void add_rows(const gemv_t *g, int64_t row, const runs_t in_a, const runs_t in_y,
                        const runs_t kept, const bool unrolls) {
    const real *a = g->a + row * g->a_row;
    pairs_t totals[PAIR_GROUP], sums[PAIR_GROUP];
    sum_block(g, totals, a, g->x, g->steps, in_a, unrolls);
    if (g->earlier) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < kept.count; v++)
            totals[v] =
                added(load_pairs(g->earlier + 2 * row + start_of(kept, v), kept.lanes), totals[v]);
    }
    for (int64_t p = GEMV_STEPS; p < g->steps; p += GEMV_STEPS) {
        sum_block(g, sums, a + p * g->a_step, g->x + p * g->x_step, g->steps - p, in_a, unrolls);
#pragma GCC unroll 4
        for (int v = 0; v < in_a.count; v++)
            totals[v] = added(totals[v], sums[v]);
    }
    real *later = g->later;
    if (!later) {
        merge_into_y(g, totals, g->y + row * g->y_step, in_y);
        return;
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < kept.count; v++)
        store_pairs(later + 2 * row + start_of(kept, v), totals[v], kept.lanes);
}

XD_INLINE void add_adjacent(const gemv_t *g, int64_t row, const runs_t runs, const bool unrolls) {
    add_rows(g, row, runs, runs, runs, unrolls);
}

/* Runs `count` rows from `row` on, each in a vector of its own. */
XD_INLINE void add_apart(const gemv_t *g, int64_t row, const int count) {
    const int64_t last = count - 1;
    add_rows(g, row, (runs_t){count, 2, g->a_row, last * g->a_row},
             (runs_t){count, 2, g->y_step, last * g->y_step}, (runs_t){count, 2, 2, 2 * last},
             false);
}

/* Each runs `rows` rows from `row` on. They are adjacent in A and in y, and need so many vectors.
 */
__attribute__((noinline)) static void add_1_vector(const gemv_t *g, int64_t row) {
    add_adjacent(g, row, one_run(PAIR_LANES), false);
}

__attribute__((noinline)) static void add_2_vectors(const gemv_t *g, int64_t row, int64_t rows) {
    add_adjacent(g, row, runs_over(rows, 2), false);
}

__attribute__((noinline)) static void add_3_vectors(const gemv_t *g, int64_t row, int64_t rows) {
    add_adjacent(g, row, runs_over(rows, PAIR_GROUP > 2 ? 3 : 2), false);
}

__attribute__((noinline)) static void add_4_vectors(const gemv_t *g, int64_t row, int64_t rows) {
    add_adjacent(g, row, runs_over(rows, PAIR_GROUP), false);
}

/* Runs the rows before `end`, which is a multiple of GROUP_ROWS. */
__attribute__((noinline)) static void add_groups(const gemv_t *g, int64_t end) {
    for (int64_t row = 0; row < end; row += GROUP_ROWS)
        add_adjacent(g, row, runs_over(GROUP_ROWS, PAIR_GROUP), true);
}

/* Runs from NUMBERS to GROUP_ROWS adjacent rows. */
XD_INLINE void add_group(const gemv_t *g, int64_t row, int64_t rows) {
    if (rows == NUMBERS)
        add_1_vector(g, row);
    else if (rows <= 2 * (int64_t)NUMBERS)
        add_2_vectors(g, row, rows);
    else if (rows <= 3 * (int64_t)NUMBERS)
        add_3_vectors(g, row, rows);
    else
        add_4_vectors(g, row, rows);
}

/* For more than GROUP_ROWS adjacent rows. A rest that does not fill a vector gets one vector of the
 * group before it. */
__attribute__((noinline)) static void add_many_vectors(const gemv_t *g) {
    const int64_t rest = g->rows & (GROUP_ROWS - 1);
    const bool borrows = rest > 0 && rest / NUMBERS == 0;
    const int64_t grouped = g->rows - rest - (borrows ? GROUP_ROWS : 0);
    if (grouped > 0)
        add_groups(g, grouped);
    if (borrows)
        add_group(g, grouped, GROUP_ROWS - NUMBERS);
    if (rest > 0)
        add_group(g, g->rows - rest - (borrows ? NUMBERS : 0), rest + (borrows ? NUMBERS : 0));
}

/* For at least two adjacent rows that do not fill a vector. */
__attribute__((noinline)) static void add_part_of_vector(const gemv_t *g) {
    const int lanes = PAIR_LANES > 8 ? 8 : PAIR_LANES, fewer = PAIR_LANES > 4 ? 4 : PAIR_LANES;
    if (lanes < PAIR_LANES && 2 * g->rows >= lanes)
        add_adjacent(g, 0, (runs_t){2, lanes, 0, 2 * g->rows - lanes}, false);
    else
        add_adjacent(g, 0, (runs_t){2, fewer, 0, 2 * g->rows - fewer}, false);
}

__attribute__((noinline)) static void add_1_number(const gemv_t *g, int64_t row) {
    add_apart(g, row, 1);
}

__attribute__((noinline)) static void add_2_numbers(const gemv_t *g, int64_t row) {
    add_apart(g, row, 2);
}

__attribute__((noinline)) static void add_3_numbers(const gemv_t *g, int64_t row) {
    add_apart(g, row, PAIR_GROUP > 2 ? 3 : 2);
}

/* Runs the rows before `end`, for a GEMV of one block of `steps` that only adds to y. The stores to
 * y cannot change a local copy, so its members stay in registers. */
XD_INLINE void add_shallow_numbers(const gemv_t *g, int64_t end, int64_t steps) {
    const gemv_t own = {.scalars[0].x = g->scalars[0].x,
                        .a = g->a,
                        .x = g->x,
                        .y = g->y,
                        .a_row = g->a_row,
                        .a_step = g->a_step,
                        .x_step = g->x_step,
                        .y_step = g->y_step,
                        .steps = steps,
                        .conjugate = g->conjugate,
                        .only_adds = true};
    if (steps > GEMV_STEPS)
        __builtin_unreachable();
    for (int64_t row = 0; row < end; row += PAIR_GROUP)
        add_apart(&own, row, PAIR_GROUP);
}

__attribute__((noinline)) static void add_many_numbers(const gemv_t *g) {
    const int64_t row = g->rows & -(int64_t)PAIR_GROUP;
    if (!g->only_adds || g->steps > GEMV_STEPS || g->earlier || g->later)
        for (int64_t first = 0; first < row; first += PAIR_GROUP)
            add_apart(g, first, PAIR_GROUP);
    else if (g->steps == 1)
        add_shallow_numbers(g, row, 1);
    else
        add_shallow_numbers(g, row, g->steps);
    if (g->rows - row == 1)
        add_1_number(g, row);
    else if (g->rows - row == 2)
        add_2_numbers(g, row);
    else if (g->rows - row == 3)
        add_3_numbers(g, row);
}

/* Runs a few rows at a time, each over all the steps. */
XD_INLINE void gemv_by_columns(const gemv_t *g) {
    const bool adjacent = NUMBERS > 1 && g->a_row == 2 && g->y_step == 2;
    if (g->rows == 1)
        add_1_number(g, 0);
    else if (adjacent && NUMBERS > 2 && g->rows < NUMBERS)
        add_part_of_vector(g);
    else if (adjacent && g->rows <= GROUP_ROWS)
        add_group(g, 0, g->rows);
    else if (adjacent)
        add_many_vectors(g);
    else if (g->rows == 2)
        add_2_numbers(g, 0);
    else if (PAIR_GROUP > 2 && g->rows == 3)
        add_3_numbers(g, 0);
    else
        add_many_numbers(g);
}

/* Adds a whole block to `rows` rows of the contiguous `kept` sums, from `row` on. */
XD_INLINE void add_to_kept(const gemv_t *g, real *kept, int64_t row, int64_t rows,
                           const int count) {
    const runs_t runs = runs_over(rows, count);
    pairs_t sums[TALL_GROUP];
    sum_block(g, sums, g->a + 2 * row, g->x, GEMV_STEPS, runs, true);
#pragma GCC unroll 6
    for (int v = 0; v < count; v++)
        sums[v] = added(load_pairs(kept + 2 * row + start_of(runs, v), PAIR_LANES), sums[v]);
#pragma GCC unroll 6
    for (int v = 0; v < count; v++)
        store_pairs(kept + 2 * row + start_of(runs, v), sums[v], PAIR_LANES);
}

/* Whether add_middle_blocks takes this GEMV. */
XD_INLINE bool suits_tall_groups(const gemv_t *g) {
    return HAS_TALL_GROUPS && g->a_row == 2 && g->rows > GROUP_ROWS && !g->conjugate;
}

/* Adds so many whole blocks, from the first step on, to the sums in given->later. The rows before
 * `tall` make whole tall groups. The others make a group of `before` vectors, which may be none,
 * and then one of `last`. */
XD_INLINE void add_blocks_to_kept(const gemv_t *given, int64_t blocks, int64_t tall,
                                  const int before, const int last) {
    gemv_t g = {.a = given->a, .x = given->x, .a_step = given->a_step, .x_step = given->x_step};
    const int64_t first = tall + (int64_t)before * NUMBERS, rest = given->rows - first;
    real *kept = given->later;
    for (; blocks > 0; blocks--, g.a += GEMV_STEPS * g.a_step, g.x += GEMV_STEPS * g.x_step) {
        for (int64_t row = 0; row < tall; row += TALL_ROWS)
            add_to_kept(&g, kept, row, TALL_ROWS, TALL_GROUP);
        if (before)
            add_to_kept(&g, kept, tall, (int64_t)before * NUMBERS, before);
        add_to_kept(&g, kept, first, rest, last);
    }
}

/* The last group is never a single vector, which would overlap the group before it. */
__attribute__((noinline)) static void add_middle_blocks(const gemv_t *g, int64_t blocks) {
    const int64_t tall = (g->rows - NUMBERS - 1) / TALL_ROWS * TALL_ROWS;
    switch (xd_ceil_div(g->rows - tall, NUMBERS)) {
    case 2: add_blocks_to_kept(g, blocks, tall, 0, 2); break;
    case 3: add_blocks_to_kept(g, blocks, tall, 0, 3); break;
    case 4: add_blocks_to_kept(g, blocks, tall, 0, 4); break;
    case 5: add_blocks_to_kept(g, blocks, tall, 0, 5); break;
    case 6: add_blocks_to_kept(g, blocks, tall, 0, 6); break;
    default: add_blocks_to_kept(g, blocks, tall, 4, 3);
    }
}

/* Runs one block of steps at a time down the columns, which the processor's prefetcher follows. */
__attribute__((noinline)) static void gemv_by_blocks(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real sums[GEMV_LANES];
    gemv_t part = *g;
    for (int64_t row = 0; row < g->rows; row += part.rows) {
        part.rows = xd_min(g->rows - row, GEMV_LANES / 2);
        part.y = g->y + row * g->y_step;
        for (int64_t step = 0; step < g->steps; step += GEMV_STEPS) {
            part.steps = xd_min(g->steps - step, GEMV_STEPS);
            part.a = g->a + row * g->a_row + step * g->a_step;
            part.x = g->x + step * g->x_step;
            part.earlier = step > 0 ? sums : NULL;
            part.later = step + part.steps < g->steps ? sums : NULL;
            if (part.earlier && part.later && suits_tall_groups(&part)) {
                const int64_t blocks = (g->steps - step - 1) / GEMV_STEPS;
                add_middle_blocks(&part, blocks);
                step += (blocks - 1) * GEMV_STEPS;
            } else {
                gemv_by_columns(&part);
            }
        }
    }
}
