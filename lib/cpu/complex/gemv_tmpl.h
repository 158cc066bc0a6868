/* Part of kernel_tmpl.c: chooses how to run a GEMV. It has its own code because lowering it to a
 * real product would expand all of A for the sake of a single column.
 *
 * Each way is a function of its own, so that it takes only the stack that it needs. */

enum {
    COPIED_LANES =
        8192 / sizeof(real), /* of a y with gaps, at a time; so that A is read in long runs */
    COPIED_ROWS = 48,        /* of an A with short rows, at a time */
    COPYING_ROWS = 16,       /* from which a copy of A or y may pay */
    COPYING_NUMBERS = 96,    /* of A, the same */
    FEW_STEPS = 3,           /* up to which a copy of A does not pay */
    GATHERING_ROWS = 6,      /* up to which a copy of x does not pay */
    /* Up to these sizes, rows are best summed one at a time. */
    SINGLE_ROWS = 3,
    SINGLE_STEPS = 32,
};

__attribute__((noinline)) static void scale_y(const gemv_t *g) {
    for (int64_t row = 0; row < g->rows; row++)
        merge_into_y(g, NULL, g->y + row * g->y_step, one_run(2));
}

/* For rows of fewer than PARTIALS lanes, which it transposes so that several share a vector. */
__attribute__((noinline)) static void run_on_copy_of_a(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[PARTIALS * COPIED_ROWS];
    gemv_t part = *g;
    part.a = copy;
    part.a_row = 2;
    part.a_step = 2 * (int64_t)COPIED_ROWS;
    for (int64_t row = 0; row < g->rows; row += COPIED_ROWS) {
        part.rows = xd_min(COPIED_ROWS, g->rows - row);
        part.y = g->y + row * g->y_step;
        pack_complex(copy, COPIED_ROWS, g->a + row * g->a_row, (xd_strides_t){g->a_row / 2, 1},
                     (int)part.rows, (int)g->steps);
        gemv_by_columns(&part);
    }
}

/* Whether copying A or y, so that rows can share a vector, saves more than it costs. */
XD_INLINE bool is_worth_copying(const gemv_t *g) {
    return g->rows >= COPYING_ROWS && g->rows * g->steps >= COPYING_NUMBERS &&
           (g->steps > FEW_STEPS || (g->a_row == 2 && NUMBERS > 2)) && PAIR_LANES > 2;
}

XD_INLINE void run_by_columns(const gemv_t *g) {
    const int64_t column = 2 * (int64_t)sizeof(real) * g->rows;
    if (g->steps > GEMV_STEPS && (column > 6 * (int64_t)XD_CACHE_LINE || suits_tall_groups(g)) &&
        column * g->steps > XD_STACK_PANEL)
        gemv_by_blocks(g);
    else if (g->a_row != 2 && is_worth_copying(g))
        run_on_copy_of_a(g);
    else
        gemv_by_columns(g);
}

/* The steps count lanes. */
static void copy_numbers(real *to, int64_t to_step, const real *from, int64_t step, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * step, 2 * sizeof(real));
}

/* For a y with gaps. */
__attribute__((noinline)) static void run_on_copy_of_y(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[COPIED_LANES];
    gemv_t part = *g;
    part.y = copy;
    part.y_step = 2;
    for (int64_t row = 0; row < g->rows; row += COPIED_LANES / 2) {
        real *y = g->y + row * g->y_step;
        part.rows = xd_min(COPIED_LANES / 2, g->rows - row);
        part.a = g->a + row * g->a_row;
        copy_numbers(copy, 2, y, g->y_step, !g->only_adds && g->scalars[1].zero ? 0 : part.rows);
        run_by_columns(&part);
        copy_numbers(y, g->y_step, copy, 2, part.rows);
    }
}

__attribute__((noinline)) static void run_by_rows(const gemv_t *g, const real *x) {
    gemv_by_rows(g, (factors_t){x, false});
}

XD_INLINE void add_single_rows(const gemv_t *g, const bool gaps) {
    for (int64_t row = 0; row < g->rows; row++) {
        kept_t kept;
        sum_rows(g, g->a + row * g->a_row, (factors_t){g->x, gaps}, &kept, 0, 1);
        merge_dots(g, &kept, 0, g->y + row * g->y_step, 1);
    }
}

/* It takes less time to set up than run_by_rows. */
__attribute__((noinline)) static void run_single_rows(const gemv_t *g) {
    if (g->x_step == 2)
        add_single_rows(g, false);
    else
        add_single_rows(g, true);
}

/* For an x with gaps, which it gathers again for every few rows. */
__attribute__((noinline)) static void run_by_rows_with_gaps(const gemv_t *g) {
    gemv_by_rows(g, (factors_t){g->x, true});
}

/* For an x of at most XD_KC_DOT numbers. */
__attribute__((noinline)) static void run_on_copy_of_x(const gemv_t *g) {
    _Alignas(XD_CACHE_LINE) real copy[2 * XD_KC_DOT];
    copy_numbers(copy, 2, g->x, g->x_step, g->steps);
    run_by_rows(g, copy);
}

/* Sets `g` member by member, which takes a tiny GEMV less time. */
XD_INLINE void read_gemv(const xd_gemv_t *given, bool only_adds, gemv_t *g) {
    const xd_scalars_t *s = &given->scalars;
    g->only_adds = only_adds;
    g->scalars[0].x = (real)s->alpha;
    if (!only_adds) {
        g->scalars[0] = scalar_of(s->alpha, s->alpha_imaginary);
        g->scalars[1] = scalar_of(s->beta, s->beta_imaginary);
    }
    g->a = xd_pointer(given->a);
    g->x = xd_pointer(given->x.first);
    g->y = xd_pointer(given->y.first);
    g->a_row = 2 * given->strides.row;
    g->a_step = 2 * given->strides.col;
    g->x_step = 2 * given->x.step;
    g->y_step = 2 * given->y.step;
    g->rows = given->rows;
    g->steps = given->steps;
    g->conjugate = given->conjugate;
    g->earlier = g->later = NULL;
}

/* For so many rows and one block of steps, in a GEMV that only adds. Its gemv_t stays in registers.
 */
XD_INLINE void add_few_numbers(const xd_gemv_t *given, const int rows) {
    gemv_t g = {0};
    read_gemv(given, true, &g);
    if (g.steps > GEMV_STEPS)
        __builtin_unreachable();
    add_apart(&g, 0, rows);
}

__attribute__((noinline)) static void run_any_gemv(const xd_gemv_t *given, bool by_columns,
                                                   bool only_adds) {
    gemv_t g;
    read_gemv(given, only_adds, &g);
    if (g.steps == 0)
        scale_y(&g);
    else if (by_columns && g.rows <= PAIR_GROUP)
        gemv_by_columns(&g);
    else if (by_columns && g.y_step != 2 && (g.steps > GEMV_STEPS || is_worth_copying(&g)))
        run_on_copy_of_y(&g);
    else if (by_columns)
        run_by_columns(&g);
    else if (g.rows == 1 || (g.rows <= SINGLE_ROWS && g.steps <= SINGLE_STEPS))
        run_single_rows(&g);
    else if (g.x_step == 2)
        run_by_rows(&g, g.x);
    else if (g.rows <= GATHERING_ROWS || g.steps > XD_KC_DOT)
        run_by_rows_with_gaps(&g);
    else
        run_on_copy_of_x(&g);
}

/* Rows that are shorter than a vector of partial sums are summed as columns are. */
static void gemv(const xd_gemv_t *g, bool by_rows) {
    const xd_scalars_t *s = &g->scalars;
    const bool only_adds = xd_is_zero(s->alpha_imaginary) && xd_bits(s->beta) == xd_bits(1) &&
                           xd_is_zero(s->beta_imaginary);
    const bool by_columns = !by_rows || g->steps < PARTIALS / 2;
    if (!only_adds || !by_columns || g->rows > xd_min(3, PAIR_GROUP) || g->steps == 0 ||
        g->steps > GEMV_STEPS)
        run_any_gemv(g, by_columns, only_adds);
    else if (g->rows == 1)
        add_few_numbers(g, 1);
    else if (g->rows == 2)
        add_few_numbers(g, 2);
    else
        add_few_numbers(g, PAIR_GROUP > 2 ? 3 : 2);
}
