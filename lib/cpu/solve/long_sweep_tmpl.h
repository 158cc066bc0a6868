/* Part of kernel_tmpl.c: a sweep of a single right-hand side, with vectors along its elements. It
 * solves for a few of them, and then subtracts their products from all that remain. The order of
 * operations is that of any other sweep. */

enum { LONG_STEPS = 8 };

/* Gives the vectors of T's columns from `left` on, for the rows from `i` on. Only the rows from
 * `first` until `end` are read. */
XD_INLINE void load_columns(const triangle_t *t, vector columns[LONG_STEPS], int64_t left, int i,
                            int first, int end, const bool transposed) {
    enum { WIDTH = LANES - LONG_STEPS <= 0 ? LANES : PIECE };
    if (!transposed) {
        const mask_t used = lanes_between(first - i, end - i);
        UNROLL for (int c = 0; c < LONG_STEPS; c++)
            columns[c] = load_where(used, t->numbers + i + (left + c) * t->col_stride);
        return;
    }
    int64_t at[LANES];
    const int64_t stride = t->row_stride * (int64_t)sizeof(real);
    if (i >= first && i + LANES <= end) {
        UNROLL for (int r = 0; r < LANES; r++)
            at[r] = (i + r) * stride;
    } else {
        UNROLL for (int r = 0; r < LANES; r++)
            at[r] = xd_min(xd_max(i + r, first), end - 1) * stride;
    }
    UNROLL for (int c = 0; c < LONG_STEPS; c += WIDTH)
        move_block(columns + c, adjacent, (char *)(t->numbers + left + c), at, WIDTH, false);
}

/* Subtracts from the sums `x` what the solved elements `s` from `top` on contribute to them. It
 * begins with the vector that is needed next. */
XD_INLINE void subtract_solved(const triangle_t *t, real *x, vector s[][SWEEP_VECTORS], int top,
                               const bool backward, const bool transposed) {
    const int left = backward ? top - (LONG_STEPS - 1) : top;
    const int first = backward ? 0 : left + LONG_STEPS, end = backward ? left : t->n;
    for (int i = (backward ? end - 1 : first) / LANES * LANES; first < end && i >= 0 && i < end;
         i += backward ? -LANES : LANES) {
        const mask_t used = lanes_between(first - i, end - i);
        vector columns[LONG_STEPS], sums = load(x + i);
        load_columns(t, columns, left, i, first, end, transposed);
        UNROLL for (int c = 0; c < LONG_STEPS; c++)
            sums = fnmadd_where(used, columns[backward ? LONG_STEPS - 1 - c : c], s[c][0], sums);
        store(x + i, sums);
    }
}

/* `x` has whole vectors, and is overwritten. The solution goes to `solved`. */
static void long_sweep(const triangle_t *restrict t, real *restrict x, real *restrict solved) {
    const bool backward = t->sweep.backward, transposed = t->sweep.transposed;
    const int step = backward ? -1 : 1, end = backward ? -1 : t->n;
    int top = backward ? t->n - 1 : 0;
    for (int count = t->n / LONG_STEPS; count > 0; count--, top += step * LONG_STEPS) {
        vector s[LONG_STEPS][SWEEP_VECTORS];
        UNROLL for (int r = 0; r < LONG_STEPS; r++)
            s[r][0] = splat(x[top + step * r]);
        solve_diagonal(t, s, top, LONG_STEPS, 1, true);
        UNROLL for (int r = 0; r < LONG_STEPS; r++)
            solved[top + step * r] = first_lane(s[r][0]);
        if (backward && transposed)
            subtract_solved(t, x, s, top, true, true);
        else if (backward)
            subtract_solved(t, x, s, top, true, false);
        else if (transposed)
            subtract_solved(t, x, s, top, false, true);
        else
            subtract_solved(t, x, s, top, false, false);
    }
    for (int i = top; i != end; i += step) {
        vector sum = splat(x[i]);
        for (int p = top; p != i; p += step)
            sum = fnmadd(triangle_at(t, triangle_row(t, i, true), p, true), splat(solved[p]), sum);
        divide_row(t, i, &sum, 1, true);
        solved[i] = first_lane(sum);
    }
}
