/* Part of kernel_tmpl.c: vectors of complex numbers, and the scalars alpha and beta. */

/* The fewest lanes, and vectors, that hold whole complex numbers. The scalar ISA needs two vectors
 * for one number. */
enum { PAIR_LANES = LANES < 2 ? 2 : LANES, PAIR_VECTORS = PAIR_LANES / LANES };

enum { NUMBERS = PAIR_LANES / 2 }; /* in a pairs_t */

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

/* Like load_pairs, for a value that two multiply-adds use. GCC would make each of them load it. */
XD_INLINE pairs_t loaded_once(const real *from, const int lanes) {
    pairs_t z = load_pairs(from, lanes);
    for (int i = 0; i < PAIR_VECTORS; i++)
        z.part[i] = in_register(z.part[i]);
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

/* x + iy. */
typedef struct {
    real x, y;
    bool zero, real_one, imaginary;
} scalar_t;

XD_INLINE scalar_t scalar_of(double x, double y) {
    const bool imaginary = !xd_is_zero(y);
    return (scalar_t){(real)x,
                      !imaginary                 ? 0
                      : sizeof(real) == sizeof y ? (real)y
                                                 : xd_narrow_exactly(y),
                      xd_is_zero(x) && !imaginary, xd_bits(x) == xd_bits(1), imaginary};
}

/* The most pairs_t that `apply_scalar` and `merge_pairs` take at once. They test the kinds of the
 * scalars once for all, since the tests cost more than the arithmetic. */
enum { PAIR_GROUP = 4 / PAIR_VECTORS };

/* Multiplies z[0] to z[count - 1] by the scalar, and adds the `addends` if there are any. */
XD_INLINE void apply_scalar(const scalar_t *s, pairs_t z[], const pairs_t *addends,
                            const int count) {
    const pairs_t x = repeated(&s->x);
    pairs_t given[PAIR_GROUP];
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        given[v] = z[v];
        z[v] = addends ? add_products(x, z[v], addends[v]) : z[v];
    }
    if (!addends && !s->real_one) {
#pragma GCC unroll 4
        for (int v = 0; v < count; v++)
            for (int i = 0; i < PAIR_VECTORS; i++)
                z[v].part[i] *= x.part[i];
    }
    if (s->imaginary) {
        const pairs_t y = flipped(repeated(&s->y), signs_of(true, false));
#pragma GCC unroll 4
        for (int v = 0; v < count; v++)
            z[v] = add_products(y, swapped(given[v]), z[v]);
    }
}

/* Where each of `count` runs of lanes begins: `step` after the one before, but the last at `last`,
 * so that it may overlap its neighbour. */
typedef struct {
    int count, lanes;
    int64_t step, last;
} runs_t;

XD_INLINE runs_t one_run(const int lanes) {
    return (runs_t){1, lanes, 0, 0};
}

/* `count` whole vectors, which cover so many adjacent numbers. */
XD_INLINE runs_t runs_over(int64_t numbers, const int count) {
    return (runs_t){count, PAIR_LANES, PAIR_LANES, count > 1 ? 2 * numbers - PAIR_LANES : 0};
}

XD_INLINE int64_t start_of(const runs_t runs, const int64_t index) {
    return index == runs.count - 1 ? runs.last : index * runs.step;
}

/* The vectors of the next group over `numbers` numbers, which fill at least one. The last group is
 * never a single vector that overlaps the group before it. */
XD_INLINE int next_group(int64_t numbers, const int most) {
    const int64_t left = (numbers + NUMBERS - 1) / NUMBERS;
    return left <= most ? (int)left : left == most + 1 ? most - 1 : most;
}

XD_INLINE void store_runs(real *c, const pairs_t z[], const runs_t runs) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < runs.count; v++)
        store_pairs(c + start_of(runs, v), z[v], runs.lanes);
}

/* Sets `z` to beta times these runs of C. Beta is not zero. */
XD_INLINE void load_scaled(const scalar_t *beta, pairs_t z[], const real *c, const runs_t runs) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < runs.count; v++)
        z[v] = load_pairs(c + start_of(runs, v), runs.lanes);
    apply_scalar(beta, z, NULL, runs.count);
}

/* Sets `sums` to alpha `sums` + beta C, for these runs of C. `scalars` holds alpha and beta. */
XD_INLINE void combine_pairs(const scalar_t scalars[2], pairs_t sums[], const real *c,
                             const runs_t runs) {
    if (scalars[1].zero) {
        apply_scalar(&scalars[0], sums, NULL, runs.count);
        return;
    }
    pairs_t old[PAIR_GROUP];
    load_scaled(&scalars[1], old, c, runs);
    apply_scalar(&scalars[0], sums, old, runs.count);
}

/* Stores the result of combine_pairs in C. `sums` may be NULL, for beta C alone. */
XD_INLINE void merge_pairs(const scalar_t scalars[2], pairs_t *sums, real *c, const runs_t runs) {
    pairs_t scaled[PAIR_GROUP] = {{{{0}}}};
    if (sums)
        combine_pairs(scalars, sums, c, runs);
    else if (!scalars[1].zero)
        load_scaled(&scalars[1], scaled, c, runs);
    store_runs(c, sums ? sums : scaled, runs);
}

/* Whether a run that has `left` lanes after its whole vectors has a piece of so many lanes. */
XD_INLINE bool has_piece(int64_t left, const int lanes) {
    return lanes < PAIR_LANES && left & lanes;
}
