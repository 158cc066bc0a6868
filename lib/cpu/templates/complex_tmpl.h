/* Part of kernel_tmpl.c: `merge` and `pack` for complex types. Complex products themselves are
 * lowered to real ones, and need no code here. */

/* The fewest lanes, and vectors, that hold whole complex numbers. The scalar ISA needs two vectors
 * for one number; `i` below says which of them is meant, and is otherwise 0. */
enum { PAIR_LANES = LANES < 2 ? 2 : LANES, PAIR_VECTORS = PAIR_LANES / LANES };

/* Loads vector i of the complex numbers at `from`, with real and imaginary parts exchanged. */
XD_INLINE vector load_swapped(const real *from, int i, const int width) {
    return LANES == 1 ? load(from + (i ^ 1), 1)
                      : swap_pairs(load(from + (int64_t)i * LANES, width));
}

/* Vector i of (-y, y, -y, y, ...). To multiply by x + iy, the result of load_swapped is multiplied
 * by this. No arithmetic touches y, since that might flush a subnormal value to zero. */
XD_INLINE vector crossed(double y, int i) {
    const real part = sizeof(real) == sizeof y ? (real)y : xd_narrow_exactly(y),
               pair[2] = {-part, part};
    return LANES == 1 ? load(pair + i, 1) : load(pair, 2);
}

typedef struct {
    vector straight, crossed[PAIR_VECTORS];
    bool zero, real_one, imaginary;
} scalar_t;

XD_INLINE scalar_t scalar_of(double x, double y) {
    scalar_t s = {load(&(real){(real)x}, 1), .zero = xd_is_zero(x) && xd_is_zero(y),
                  .real_one = class_of(x) == XD_SCALAR_ONE, .imaginary = !xd_is_zero(y)};
    for (int i = 0; i < PAIR_VECTORS; i++)
        s.crossed[i] = crossed(y, i);
    return s;
}

/* The scalar times `width` lanes of vector i of x, plus `addend` if there is one. */
XD_INLINE vector times(const scalar_t *s, const real *x, int i, const int width,
                       const vector *addend) {
    const vector v = load(x + i, width), product = addend        ? fmadd(s->straight, v, *addend)
                                                   : s->real_one ? v
                                                                 : s->straight * v;
    return s->imaginary ? fmadd(s->crossed[i], load_swapped(x, i, width), product) : product;
}

/* Merges `lanes` lanes of C, an even number, with the sums from index `at` on. `scalars` holds
 * alpha and beta. Either array of sums may be NULL. */
XD_INLINE void merge_numbers(const scalar_t scalars[2], const real *const sums[2], int64_t at,
                             real *c, const int lanes) {
    const int width = (int)xd_min(lanes, LANES);
    vector results[PAIR_VECTORS];
    for (int i = 0; i < PAIR_VECTORS; i++) {
        vector x = scalars[1].zero ? (vector){0} : times(&scalars[1], c, i, width, NULL);
        if (sums[0])
            x = times(&scalars[0], sums[0] + at, i, width, scalars[1].zero ? NULL : &x);
        results[i] = sums[1] ? times(&scalars[0], sums[1] + at, i, width, &x) : x;
    }
    for (int i = 0; i < PAIR_VECTORS; i++)
        store(c + i, results[i], width);
}

static void merge_complex(const xd_sums_t *s, const xd_scalars_t *given, void *c, int64_t ldc) {
    const scalar_t scalars[2] = {scalar_of(given->alpha, given->alpha_imaginary),
                                 scalar_of(given->beta, given->beta_imaginary)};
    const real *const sums[2] = {s->data, s->more};
    for (int64_t j = 0; j < s->cols; j++) {
        real *column = (real *)c + 2 * j * ldc;
        const int64_t end = 2 * xd_min(s->rows, j + s->last + 1);
        int64_t i = 2 * xd_max(0, j + s->first);
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            merge_numbers(scalars, sums, i + 2 * j * s->ld, column + i, PAIR_LANES);
        for (; i < end; i += 2)
            merge_numbers(scalars, sums, i + 2 * j * s->ld, column + i, 2);
    }
}

static void pack_complex(void *to, int height, const void *from, xd_strides_t strides, int rows,
                         int cols) {
    for (int64_t first = 0; first < rows; first += height)
        for (int64_t j = 0; j < cols; j++) {
            real *run = (real *)to + 2 * (first * cols + j * height);
            const real *source = (const real *)from + 2 * (first * strides.row + j * strides.col);
            for (int64_t i = 0, count = xd_min(height, rows - first); i < count; i++)
                memcpy(run + 2 * i, source + 2 * i * strides.row, 2 * sizeof(real));
        }
}
