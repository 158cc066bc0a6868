/* Part of kernel_tmpl.c: chooses how to run a GEMV. It has its own code because lowering it to a
 * real product would expand all of A for the sake of a single column. */

enum {
    COPIED_LANES = 3072 / sizeof(real), /* of a y with gaps, at a time */
    COPIED_ROWS = 48,                   /* of an A with short rows, at a time */
    WORTH_COPYING = 16,                 /* rows */
};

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
__attribute__((noinline)) static void scale_y(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    for (int64_t row = 0; row < g.rows; row++)
        merge_pairs(g.scalars, NULL, g.y + row * g.y_step, one_run(2));
}

__attribute__((noinline)) static void run_numbers(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    add_numbers(&g, (columns_t){0, 0, g.steps, NULL}, g.rows);
}

__attribute__((noinline)) static void run_vectors(const xd_gemv_t *given) {
    const gemv_t g = gemv_of(given);
    add_vectors(&g, (columns_t){0, 0, g.steps, NULL}, g.rows);
}

XD_INLINE void run_in_registers(const xd_gemv_t *given) {
    const gemv_t layout = {.a_row = 2 * given->strides.row, .y_step = 2 * given->y.step};
    (fills_vectors(&layout, given->rows) ? run_vectors : run_numbers)(given);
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

__attribute__((noinline)) static void run_by_rows(const xd_gemv_t *given, const real *x) {
    const gemv_t g = gemv_of(given);
    if (!x)
        __builtin_unreachable();
    gemv_by_rows(&g, x, NULL);
}

/* An x with gaps is gathered once if it is short, and otherwise for every few rows. */
__attribute__((noinline)) static void run_by_rows_with_gaps(const xd_gemv_t *given) {
    _Alignas(XD_CACHE_LINE) real copy[2 * XD_KC_DOT];
    if (given->steps <= XD_KC_DOT) {
        copy_numbers(copy, 1, xd_pointer(given->x.first), given->x.step, given->steps);
        run_by_rows(given, copy);
        return;
    }
    const gemv_t g = gemv_of(given);
    gemv_by_rows(&g, NULL, copy);
}

/* Rows that are shorter than a vector of partial sums are summed as columns are. */
static void gemv(const xd_gemv_t *g, bool by_rows) {
    const bool by_columns = !by_rows || 2 * (int64_t)g->steps < PARTIALS;
    if (g->steps == 0)
        scale_y(g);
    else if (by_columns && g->rows <= PAIR_GROUP)
        run_in_registers(g);
    else if (by_columns && g->y.step != 1 && (g->steps > GEMV_STEPS || is_worth_copying(g)))
        run_on_copy_of_y(g);
    else if (by_columns)
        run_by_columns(g);
    else if (g->x.step == 1)
        run_by_rows(g, xd_pointer(g->x.first));
    else
        run_by_rows_with_gaps(g);
}
