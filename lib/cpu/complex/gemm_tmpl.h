/* Part of kernel_tmpl.c: a product whose operands are read as they are. It has the bits of the
 * lowered product, but exchanges the parts of A in registers, where lowering stores them a second
 * time. That pays if A is used only a few times. */

enum {
    GEMM_STEPS = XD_KC / 2,                /* of a block of k */
    SHORT_STEPS = XD_KC_FEW / 2,           /* the same with `short_blocks` */
    GEMM_VECTORS = PAIR_GROUP > 2 ? 3 : 2, /* of a tile of up to NARROW_COLUMNS */
    WIDE_VECTORS = REGISTERS > 16 ? 3 : 2, /* of a wider one */
    GEMM_COLUMNS = PAIR_GROUP,
    GEMM_ROWS = GEMM_VECTORS * NUMBERS,
    NARROW_COLUMNS = 2, /* with more, an A with contiguous rows is copied */
};

/* One block of k of some rows of a product, with strides in lanes. */
typedef struct {
    pairs_t signs[2]; /* to flip in the real and in the imaginary part of an element of B */
    const real *a, *b;
    real *c;
    int64_t lda, b_step, b_col, ldc;
    int64_t rows, cols, steps;
    scalar_t scalars[2];
} strip_t;

typedef pairs_t tile_sums_t[GEMM_COLUMNS][GEMM_VECTORS];

/* Adds one step to vector `v` of a tile. It flips the signs of the elements of B, which other
 * vectors can share, or with `flips_a` those of the vector. */
XD_INLINE void add_step(const strip_t *s, tile_sums_t sums, pairs_t z, const real *b, const int v,
                        const int columns, const bool flips_a) {
    const pairs_t parts[2] = {z, swapped(z)};
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns; j++)
#pragma GCC unroll 2
        for (int part = 0; part < 2; part++) {
            const pairs_t factor = repeated(b + j * s->b_col + part), signs = s->signs[part];
            sums[j][v] = flips_a ? add_products(flipped(parts[part], signs), factor, sums[j][v])
                                 : add_products(parts[part], flipped(factor, signs), sums[j][v]);
        }
}

/* Adds NUMBERS steps from `first` on, but for the first `skipped`, of an A with contiguous rows. */
XD_INLINE void add_turned_steps(const strip_t *s, tile_sums_t sums, const real *b, int64_t first,
                                int64_t skipped, const runs_t runs, const int columns) {
#pragma GCC unroll 3
    for (int v = 0; v < runs.count; v++) {
        pairs_t steps[NUMBERS];
        if (REGISTERS <= 16) /* or GCC keeps B for the next vector, and spills a sum instead */
            __asm__ volatile("" : "+r"(b));
        load_turned(s->a + start_of(runs, v) / 2 * s->lda + 2 * first, s->lda, steps);
#pragma GCC unroll 8
        for (int64_t p = 0; p < NUMBERS; p++)
            if (p >= skipped)
                add_step(s, sums, steps[p], b + (first + p) * s->b_step, v, columns, true);
    }
}

/* For at least NUMBERS steps. The last loads may overlap those before. */
XD_INLINE void sum_along_rows(const strip_t *s, tile_sums_t sums, const real *b, const runs_t runs,
                              const int columns) {
    const int64_t whole = s->steps & -(int64_t)NUMBERS;
#pragma GCC unroll 1
    for (int64_t first = 0; first < whole; first += NUMBERS)
        add_turned_steps(s, sums, b, first, 0, runs, columns);
    if (whole < s->steps)
        add_turned_steps(s, sums, b, s->steps - NUMBERS, NUMBERS + whole - s->steps, runs, columns);
}

/* Adds one step to a whole tile, with the bits of add_step. That keeps the elements of B in
 * registers, for which 16 are too few beside the sums of a wide tile. This keeps the vectors of A
 * instead, and flips their signs. */
XD_INLINE void add_step_to_tile(const strip_t *s, tile_sums_t sums, const real *a, const real *b,
                                const runs_t runs, const int columns) {
#pragma GCC unroll 2
    for (int part = 0; part < 2; part++) {
        pairs_t z[GEMM_VECTORS];
#pragma GCC unroll 3
        for (int v = 0; v < runs.count; v++) {
            z[v] = load_pairs(a + start_of(runs, v), PAIR_LANES);
            z[v] = flipped(part ? swapped(z[v]) : z[v], s->signs[part]);
        }
#pragma GCC unroll 4
        for (int64_t j = 0; j < columns; j++) {
            const pairs_t factor = repeated(b + j * s->b_col + part);
#pragma GCC unroll 3
            for (int v = 0; v < runs.count; v++)
                sums[j][v] = add_products(z[v], factor, sums[j][v]);
        }
    }
}

XD_INLINE void sum_down_columns(const strip_t *s, tile_sums_t sums, const real *b,
                                const runs_t runs, const int columns) {
    const real *a = s->a;
#pragma GCC unroll 1
    for (int64_t p = 0; p < s->steps; p++, a += s->lda, b += s->b_step) {
        if (REGISTERS <= 16 && columns > 2) {
            add_step_to_tile(s, sums, a, b, runs, columns);
            continue;
        }
#pragma GCC unroll 3
        for (int v = 0; v < runs.count; v++)
            add_step(s, sums, loaded_once(a + start_of(runs, v), PAIR_LANES), b, v, columns, false);
    }
}

/* Runs whole tiles of `columns` columns from `j` on, and returns the first column that is left. */
XD_INLINE int64_t run_tiles(const strip_t *s, int64_t j, const int vectors, const int columns,
                            const bool turned) {
    const runs_t runs = runs_over(s->rows, vectors);
    for (; j + columns <= s->cols; j += columns) {
        tile_sums_t sums = {{{{{0}}}}};
        if (turned)
            sum_along_rows(s, sums, s->b + j * s->b_col, runs, columns);
        else
            sum_down_columns(s, sums, s->b + j * s->b_col, runs, columns);
#pragma GCC unroll 4
        for (int64_t i = 0; i < columns; i++)
            merge_pairs(s->scalars, sums[i], s->c + (j + i) * s->ldc, runs);
    }
    return j;
}

XD_INLINE void run_columns(const strip_t *s, const int vectors, const bool turned) {
    const int64_t j = turned || GEMM_COLUMNS == 2 || vectors > WIDE_VECTORS
                          ? 0
                          : run_tiles(s, 0, vectors, GEMM_COLUMNS, false);
    run_tiles(s, run_tiles(s, j, vectors, 2, turned), vectors, 1, turned);
}

/* A strip has from NUMBERS to GEMM_ROWS rows. */
XD_INLINE void run_strip(const strip_t *given, const bool turned) {
    const strip_t s = *given;
    if (s.rows == NUMBERS)
        run_columns(&s, 1, turned);
    else if (GEMM_VECTORS == 2 || s.rows <= 2 * (int64_t)NUMBERS)
        run_columns(&s, 2, turned);
    else
        run_columns(&s, GEMM_VECTORS, turned);
}

__attribute__((noinline)) static void run_plain_strip(const strip_t *s) {
    run_strip(s, false);
}

__attribute__((noinline)) static void run_turned_strip(const strip_t *s) {
    run_strip(s, true);
}

/* Runs a strip of fewer than NUMBERS rows, whose A has been filled up with copies of a row. Its
 * sums pass through a buffer. */
static void run_short_strip(const strip_t *s, const xd_scalars_t *scalars) {
    enum { TOGETHER = 16 };
    _Alignas(XD_CACHE_LINE) real sums[TOGETHER * PAIR_LANES];
    strip_t part = *s;
    part.scalars[0] = scalar_of(1, 0);
    part.scalars[1] = scalar_of(0, 0);
    part.c = sums;
    part.ldc = PAIR_LANES;
    part.rows = NUMBERS;
    for (int64_t j = 0; j < s->cols; j += TOGETHER) {
        part.cols = xd_min(TOGETHER, s->cols - j);
        part.b = s->b + j * s->b_col;
        run_plain_strip(&part);
        merge_complex(
            &(xd_sums_t){sums, NULL, NUMBERS, (int)s->rows, (int)part.cols, -TOGETHER, NUMBERS},
            scalars, s->c + j * s->ldc, s->ldc / 2);
    }
}

/* Runs a strip on a copy of its A, which has `strides`. */
__attribute__((noinline)) static void run_copied_strip(strip_t s, xd_strides_t strides,
                                                       const xd_scalars_t *scalars) {
    _Alignas(XD_CACHE_LINE) real panel[2 * GEMM_ROWS * GEMM_STEPS];
    _Static_assert(sizeof panel <= XD_STACK_PANEL, "the panel fits a small stack");
    const real *a = s.a;
    s.a = panel;
    s.lda = 2 * xd_round_up(s.rows, NUMBERS);
    if (s.rows >= NUMBERS) {
        pack_complex(panel, (int)s.lda / 2, a, strides, (int)s.rows, (int)s.steps);
        run_plain_strip(&s);
        return;
    }
    for (int64_t p = 0; p < s.steps; p++, a += 2 * strides.col) {
        real *column = panel + p * PAIR_LANES;
        store_pairs(column, load_pairs(a, 2), PAIR_LANES);
        for (int64_t i = 1; i < s.rows; i++)
            memcpy(column + 2 * i, a + 2 * i * strides.row, 2 * sizeof(real));
    }
    run_short_strip(&s, scalars);
}

/* Runs each row of C alone, along all of k in short blocks, which the processor overlaps. */
XD_INLINE void run_rows_apart(strip_t s, const xd_complex_gemm_t *x, const int columns) {
    const scalar_t beta = scalar_of(x->scalars.beta, x->scalars.beta_imaginary);
    for (int64_t i = 0; i < x->m; i++) {
        const real *a = (const real *)x->a + 2 * i * x->a_strides.row, *b = x->b;
        s.scalars[1] = beta;
        for (int64_t left = x->k; left > 0; left -= SHORT_STEPS) {
            tile_sums_t sums = {{{{{0}}}}};
#pragma GCC unroll 2
            for (int64_t p = xd_min(SHORT_STEPS, left); p > 0; p--) {
                add_step(&s, sums, loaded_once(a, 2), b, 0, columns, true);
                a += 2 * x->a_strides.col;
                b += s.b_step;
            }
#pragma GCC unroll 2
            for (int64_t j = 0; j < columns; j++)
                merge_pairs(s.scalars, sums[j], (real *)x->c + 2 * i + j * s.ldc, one_run(2));
            s.scalars[1] = scalar_of(1, 0);
        }
    }
}

__attribute__((noinline)) static void run_few_numbers(const strip_t *s,
                                                      const xd_complex_gemm_t *x) {
    if (x->n == 1)
        run_rows_apart(*s, x, 1);
    else
        run_rows_apart(*s, x, 2);
}

/* Prefetches so many lanes to L2, and returns their end. */
XD_INLINE const real *prefetched(const real *first, int64_t lanes) {
    for (int64_t at = 0; at < lanes; at += XD_CACHE_LINE / (int64_t)sizeof(real))
        __builtin_prefetch(first + at, 0, 2);
    return first + lanes;
}

/* Unless `ahead` is NULL, it meanwhile prefetches as much memory from there on as A spans. */
static void run_strips(const xd_complex_gemm_t *x, const real *ahead) {
    const xd_scalars_t later = {x->scalars.alpha, 1, x->scalars.alpha_imaginary, 0};
    const scalar_t beta = scalar_of(x->scalars.beta, x->scalars.beta_imaginary);
    const bool plain = x->a_strides.row == 1;
    strip_t s = {.scalars = {scalar_of(x->scalars.alpha, x->scalars.alpha_imaginary)},
                 .signs = {signs_of(false, x->conjugate_a),
                           signs_of(x->conjugate_a == x->conjugate_b, x->conjugate_b)},
                 .lda = 2 * (plain ? x->a_strides.col : x->a_strides.row),
                 .b_step = 2 * x->b_strides.row,
                 .b_col = 2 * x->b_strides.col,
                 .ldc = 2 * x->ldc,
                 .cols = x->n};
    if (x->short_blocks && x->m < NUMBERS) {
        run_few_numbers(&s, x);
        return;
    }
    const int64_t kc = x->short_blocks ? SHORT_STEPS : GEMM_STEPS;
    const int vectors = x->n <= NARROW_COLUMNS ? GEMM_VECTORS : WIDE_VECTORS;
    for (int64_t row = 0; row < x->m; row += s.rows) {
        s.rows = xd_min(x->m - row, (int64_t)next_group(x->m - row, vectors) * NUMBERS);
        s.c = (real *)x->c + 2 * row;
        for (int64_t step = 0; step < x->k; step += kc) {
            s.scalars[1] = step ? scalar_of(1, 0) : beta;
            s.steps = xd_min(kc, x->k - step);
            s.a = (const real *)x->a + 2 * (row * x->a_strides.row + step * x->a_strides.col);
            s.b = (const real *)x->b + step * s.b_step;
            if (ahead)
                ahead = prefetched(ahead, s.rows * s.steps * s.lda / x->m);
            if (s.rows >= NUMBERS && plain)
                run_plain_strip(&s);
            else if (s.rows >= NUMBERS && s.steps >= NUMBERS && x->n <= NARROW_COLUMNS)
                run_turned_strip(&s);
            else
                run_copied_strip(s, x->a_strides, step ? &later : &x->scalars);
        }
    }
}

/* Runs one block of k after another, and prefetches a dense A of each during the one before. */
__attribute__((noinline)) static void run_blocks_of_k(const xd_complex_gemm_t *x) {
    xd_complex_gemm_t block = *x;
    const bool dense = x->a_strides.row == 1 && x->a_strides.col <= x->m + x->m / 4;
    for (int64_t step = 0; step < x->k; step += GEMM_STEPS) {
        const real *a = (const real *)x->a + 2 * step * x->a_strides.col;
        const bool has_next = step + 2 * (int64_t)GEMM_STEPS < x->k;
        block.k = (int)xd_min(GEMM_STEPS, x->k - step);
        block.a = a;
        block.b = (const real *)x->b + 2 * step * x->b_strides.row;
        run_strips(&block, dense && has_next ? a + 2 * x->a_strides.col * GEMM_STEPS : NULL);
        block.scalars.beta = 1;
        block.scalars.beta_imaginary = 0;
    }
}

/* A strip that ran along all of k would wait for memory at each step of a large A with contiguous
 * columns, and would read a large B from memory again. */
static void gemm(const xd_complex_gemm_t *x) {
    enum { CACHED_NUMBERS = (1 << 20) / (2 * sizeof(real)) };
    const bool large_a = x->a_strides.row == 1 && (int64_t)x->m * x->k > CACHED_NUMBERS;
    const bool large_b =
        x->m > GEMM_ROWS && x->n > NARROW_COLUMNS && (int64_t)x->n * x->k > CACHED_NUMBERS / 2;
    if (large_a || large_b)
        run_blocks_of_k(x);
    else
        run_strips(x, NULL);
}
