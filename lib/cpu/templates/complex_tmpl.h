/* Part of kernel_tmpl.c: vectors of complex numbers, and `merge`, `pack` and `expand` for complex
 * types. Complex products themselves are lowered to real ones, and need no code here. */

/* The fewest lanes, and vectors, that hold whole complex numbers. The scalar ISA needs two vectors
 * for one number. */
enum { PAIR_LANES = LANES < 2 ? 2 : LANES, PAIR_VECTORS = PAIR_LANES / LANES };

/* Complex numbers, with each real part in an even lane. Below, `lanes` is the number of lanes that
 * are in use: a power of two from 2 to PAIR_LANES. */
typedef struct {
    vector part[PAIR_VECTORS];
} pairs_t;

XD_INLINE pairs_t load_pairs(const real *from, const int lanes) {
    pairs_t z;
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = load(from + i, lanes / PAIR_VECTORS);
    return z;
}

XD_INLINE void store_pairs(real *to, pairs_t z, const int lanes) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        store(to + i, z.part[i], lanes / PAIR_VECTORS);
}

/* Exchanges real and imaginary parts. */
XD_INLINE pairs_t swapped(pairs_t z) {
    pairs_t w;
    for (int i = 0; i < PAIR_VECTORS; i++)
        w.part[i] = LANES == 1 ? z.part[PAIR_VECTORS - 1 - i] : swap_pairs(z.part[i]);
    return w;
}

/* Signs to flip, for `flipped`. */
XD_INLINE pairs_t signs_of(bool of_real, bool of_imaginary) {
    static const real signs[4][2] = {{0, 0}, {-0.F, 0}, {0, -0.F}, {-0.F, -0.F}};
    return load_pairs(signs[of_real + 2 * of_imaginary], 2);
}

/* It takes no arithmetic, which might flush a subnormal value to zero. */
XD_INLINE pairs_t flipped(pairs_t z, pairs_t signs) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = (vector)((mask_t)z.part[i] ^ (mask_t)signs.part[i]);
    return z;
}

/* The lanes of z times those of w, plus `sum`. */
XD_INLINE pairs_t add_products(pairs_t z, pairs_t w, pairs_t sum) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        sum.part[i] = fmadd(z.part[i], w.part[i], sum.part[i]);
    return sum;
}

XD_INLINE pairs_t added(pairs_t z, pairs_t w) {
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] += w.part[i];
    return z;
}

/* One real number in all lanes. */
XD_INLINE pairs_t repeated(const real *number) {
    pairs_t z;
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = load(number, 1);
    return z;
}

/* x + iy, as (x, x, ...) and (-y, y, ...). */
typedef struct {
    pairs_t straight, crossed;
    bool zero, real_one, imaginary;
} scalar_t;

XD_INLINE scalar_t scalar_of(double x, double y) {
    const real parts[] = {(real)x, sizeof(real) == sizeof y ? (real)y : xd_narrow_exactly(y)};
    return (scalar_t){repeated(parts), flipped(repeated(parts + 1), signs_of(true, false)),
                      xd_is_zero(x) && xd_is_zero(y), class_of(x) == XD_SCALAR_ONE, !xd_is_zero(y)};
}

/* The most pairs_t that `apply_scalar` and `merge_pairs` take at once. They test the kinds of the
 * scalars once for all, since the tests cost more than the arithmetic. */
enum { PAIR_GROUP = 4 / PAIR_VECTORS };

/* Multiplies z[0] to z[count - 1] by the scalar, and adds the `addends` if there are any. */
XD_INLINE void apply_scalar(const scalar_t *s, pairs_t z[], const pairs_t *addends,
                            const int count) {
    pairs_t given[PAIR_GROUP];
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        given[v] = z[v];
        z[v] = addends ? add_products(s->straight, z[v], addends[v]) : z[v];
    }
    if (!addends && !s->real_one) {
#pragma GCC unroll 4
        for (int v = 0; v < count; v++)
            for (int i = 0; i < PAIR_VECTORS; i++)
                z[v].part[i] *= s->straight.part[i];
    }
    if (s->imaginary) {
#pragma GCC unroll 4
        for (int v = 0; v < count; v++)
            z[v] = add_products(s->crossed, swapped(given[v]), z[v]);
    }
}

/* Sets `count` runs of `lanes` lanes of C, which begin `step` lanes apart, to alpha `sums` + beta
 * C, and spoils the sums. `scalars` holds alpha and beta. `sums` may be NULL. */
XD_INLINE void merge_pairs(const scalar_t scalars[2], pairs_t *sums, real *c, int64_t step,
                           const int count, const int lanes) {
    pairs_t old[PAIR_GROUP] = {{{{0}}}};
    if (!scalars[1].zero) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < count; v++)
            old[v] = load_pairs(c + v * step, lanes);
        apply_scalar(&scalars[1], old, NULL, count);
        if (sums)
            apply_scalar(&scalars[0], sums, old, count);
    } else if (sums) {
        apply_scalar(&scalars[0], sums, NULL, count);
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < count; v++)
        store_pairs(c + v * step, sums ? sums[v] : old[v], lanes);
}

/* Merges `lanes` lanes of C with the sums from index `at` on. */
XD_INLINE void merge_numbers(const scalar_t scalars[2], const xd_sums_t *s, int64_t at, real *c,
                             const int lanes) {
    if (!s->data) {
        merge_pairs(scalars, NULL, c, 0, 1, lanes);
        return;
    }
    pairs_t z = load_pairs((const real *)s->data + at, lanes);
    merge_pairs(scalars, &z, c, 0, 1, lanes);
    if (s->more) {
        z = load_pairs((const real *)s->more + at, lanes);
        apply_scalar(&scalars[0], &z, (pairs_t[]){load_pairs(c, lanes)}, 1);
        store_pairs(c, z, lanes);
    }
}

/* Whether a run that has `left` lanes after its whole vectors has a piece of so many lanes. */
XD_INLINE bool has_piece(int64_t left, const int lanes) {
    return lanes < PAIR_LANES && left & lanes;
}

static void merge_complex(const xd_sums_t *sums, const xd_scalars_t *given, void *c, int64_t ldc) {
    if (sums->data && xd_is_zero(given->alpha_imaginary) && xd_is_zero(given->beta_imaginary)) {
        merge_parts(sums, given, c, ldc, 2);
        return;
    }
    const scalar_t scalars[2] = {scalar_of(given->alpha, given->alpha_imaginary),
                                 scalar_of(given->beta, given->beta_imaginary)};
    const xd_sums_t s = *sums;
    for (int64_t j = 0; j < s.cols; j++) {
        real *column = (real *)c + 2 * j * ldc;
        const int64_t at = 2 * j * s.ld;
        int64_t i = 2 * xd_max(0, j + s.first);
        const int64_t end = xd_max(i, 2 * xd_min(s.rows, j + s.last + 1));
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            merge_numbers(scalars, &s, at + i, column + i, PAIR_LANES);
#pragma GCC unroll 3
        for (int lanes = 8; lanes >= 2; lanes /= 2)
            if (has_piece(end - i, lanes)) {
                merge_numbers(scalars, &s, at + i, column + i, lanes);
                i += lanes;
            }
    }
}

/* A c32 moves as one f64, and a contiguous column of c64 as twice as many. */
static void pack_complex(void *to, int height, const void *from, xd_strides_t strides, int rows,
                         int cols) {
    const xd_cpu_kernel_t *f64 = xd_cpu_kernel(XD_DATATYPE_F64);
    if (sizeof(real) < sizeof(double)) {
        f64->pack(to, height, from, strides, rows, cols);
        return;
    }
    if (strides.row == 1) {
        f64->pack(to, 2 * height, from, (xd_strides_t){1, 2 * strides.col}, 2 * rows, cols);
        return;
    }
    enum { TOGETHER = 4 }; /* columns, whose elements in one row fill a cache line */
    for (int64_t first = 0; first < rows; first += height)
        for (int64_t j = 0, count = xd_min(height, rows - first); j < cols; j += TOGETHER) {
            real *run = (real *)to + 2 * (first * cols + j * height);
            const real *source = (const real *)from + 2 * (first * strides.row + j);
            for (int64_t i = 0; i < count; i++, run += 2, source += 2 * strides.row)
#pragma GCC unroll 4
                for (int64_t next = 0; next < TOGETHER; next++)
                    if (j + next < cols)
                        memcpy(run + 2 * next * height, source + 2 * next, 2 * sizeof(real));
        }
}

/* Writes x + iy as (x, y) in one column of the panel, and as (-y, x) in the next. `signs` holds the
 * signs to flip for each column, which also apply any conjugation. */
XD_INLINE void expand_piece(real *to, int64_t height, const real *from, const pairs_t signs[2],
                            const int lanes) {
    const pairs_t z = flipped(load_pairs(from, lanes), signs[0]);
    store_pairs(to, z, lanes);
    store_pairs(to + height, flipped(swapped(z), signs[1]), lanes);
}

/* An A with contiguous rows is first transposed into the even columns of the panel. */
static void expand(void *panel, int height, const xd_lines_t *rows) {
    const pairs_t signs[2] = {signs_of(false, rows->conjugate_a),
                              signs_of(!rows->conjugate_b, rows->conjugate_b)};
    const int64_t end = 2 * (int64_t)rows->count, steps = rows->steps;
    const bool transposed = rows->line_stride != 1;
    if (transposed)
        pack_complex(panel, height, rows->data, (xd_strides_t){rows->line_stride, 1}, rows->count,
                     rows->steps);
    const real *from = transposed ? panel : rows->data;
    const int64_t ld = 2 * (transposed ? height : rows->step_stride);
    real *to = panel;
    for (int64_t p = 0; p < steps; p++, from += ld, to += 2 * (int64_t)height) {
        int64_t i = 0;
        for (; i + PAIR_LANES <= end; i += PAIR_LANES)
            expand_piece(to + i, height, from + i, signs, PAIR_LANES);
#pragma GCC unroll 3
        for (int lanes = 8; lanes >= 2; lanes /= 2)
            if (has_piece(end, lanes)) {
                expand_piece(to + i, height, from + i, signs, lanes);
                i += lanes;
            }
    }
}
