/* Part of kernel_tmpl.c: a sweep of substitution over right-hand sides that lie in a buffer.
 * Element i of vector v of them is x[i * width + v]. The triangle is either `shared`, so that each
 * of its numbers is repeated over the lanes, or has a number of its own in each lane. */

/* A tile that is one vector wide is twice as high, or it would wait for its multiply-adds. */
enum { SWEEP_ROWS = 4, NARROW_SWEEP_ROWS = 8 };

typedef struct {
    int n;
    xd_sweep_t sweep;
    /* Shared: T(i, p) is numbers[i * row_stride + p * col_stride]. */
    const real *numbers;
    int64_t row_stride, col_stride;
    /* Otherwise it is vectors[rows[i] + cols[p]]. */
    const vector *vectors;
    const int *rows, *cols;
    const vector *scales; /* the reciprocals of the diagonal */
    bool irregular;       /* some of a shared diagonal have none, and must be divided by */
} triangle_t;

XD_INLINE bool has_reciprocal(real divisor) {
    return isgreaterequal(MATH(fabs)(divisor), LEAST_NORMAL) &&
           islessequal(MATH(fabs)(divisor), 1 / LEAST_NORMAL);
}

XD_INLINE real diagonal(const triangle_t *t, int64_t i) {
    return t->numbers[i * (t->row_stride + t->col_stride)];
}

XD_INLINE const void *triangle_row(const triangle_t *t, int64_t i, const bool shared) {
    return shared ? (const void *)(t->numbers + i * t->row_stride) : t->vectors + t->rows[i];
}

XD_INLINE vector triangle_at(const triangle_t *t, const void *row, int64_t p, const bool shared) {
    return shared ? splat(((const real *)row)[p * t->col_stride])
                  : ((const vector *)row)[t->cols[p]];
}

XD_INLINE void divide_row(const triangle_t *t, int64_t i, vector s[], const int width,
                          const bool shared) {
    if (t->sweep.unit)
        return;
    if (shared && __builtin_expect(t->irregular, 0) && !has_reciprocal(diagonal(t, i))) {
        UNROLL for (int v = 0; v < width; v++)
            s[v] /= splat(diagonal(t, i));
        return;
    }
    UNROLL for (int v = 0; v < width; v++)
        s[v] *= t->scales[i];
}

/* Solves the triangle on the diagonal from row `top` on, for the sums `s` of `height` rows. */
XD_INLINE void solve_diagonal(const triangle_t *t, vector s[][SWEEP_VECTORS], int64_t top,
                              const int height, const int width, const bool shared) {
    const int64_t step = t->sweep.backward ? -1 : 1;
    UNROLL for (int r = 0; r < height; r++) {
        const void *row = triangle_row(t, top + step * r, shared);
        UNROLL for (int q = 0; q < r; q++) {
            const vector factor = triangle_at(t, row, top + step * q, shared);
            UNROLL for (int v = 0; v < width; v++)
                s[r][v] = fnmadd(factor, s[q][v], s[r][v]);
        }
        divide_row(t, top + step * r, s[r], width, shared);
    }
}

/* Solves for `height` elements, after the `done` with which the sweep has begun. */
XD_INLINE void sweep_tile(const triangle_t *t, vector *x, int done, const int height,
                          const int width, const bool shared) {
    const int64_t step = t->sweep.backward ? -1 : 1, first = t->sweep.backward ? t->n - 1 : 0;
    const int64_t top = first + step * done;
    const void *rows[NARROW_SWEEP_ROWS];
    vector s[NARROW_SWEEP_ROWS][SWEEP_VECTORS];
    UNROLL for (int r = 0; r < height; r++) {
        rows[r] = triangle_row(t, top + step * r, shared);
        UNROLL for (int v = 0; v < width; v++)
            s[r][v] = x[(top + step * r) * width + v];
    }
    ROLLED for (int64_t p = first; p != top; p += step) {
        UNROLL for (int r = 0; r < height; r++) {
            const vector factor = triangle_at(t, rows[r], p, shared);
            UNROLL for (int v = 0; v < width; v++)
                s[r][v] = fnmadd(factor, x[p * width + v], s[r][v]);
        }
    }
    solve_diagonal(t, s, top, height, width, shared);
    UNROLL for (int r = 0; r < height; r++) {
        UNROLL for (int v = 0; v < width; v++)
            x[(top + step * r) * width + v] = s[r][v];
    }
}

/* The rows that fill no tile come first, where they have the least to subtract. */
XD_INLINE void sweep_tiles(const triangle_t *t, vector *x, const int width, const bool shared) {
    int done = 0;
    ROLLED for (; done < t->n % SWEEP_ROWS; done++)
        sweep_tile(t, x, done, 1, width, shared);
    if (width == 1 && t->n & SWEEP_ROWS) {
        sweep_tile(t, x, done, SWEEP_ROWS, width, shared);
        done += SWEEP_ROWS;
    }
    const int height = width == 1 ? NARROW_SWEEP_ROWS : SWEEP_ROWS;
    for (; done < t->n; done += height)
        sweep_tile(t, x, done, height, width, shared);
}

XD_INLINE void sweep(const triangle_t *restrict t, vector *restrict x, int width,
                     const bool shared) {
    if (width == 1)
        sweep_tiles(t, x, 1, shared);
    else if (width == 2 || SWEEP_VECTORS == 2)
        sweep_tiles(t, x, 2, shared);
    else if (width == 3)
        sweep_tiles(t, x, 3, shared);
    else
        sweep_tiles(t, x, SWEEP_VECTORS, shared);
}
