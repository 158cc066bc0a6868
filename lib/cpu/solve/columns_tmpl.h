/* Part of kernel_tmpl.c: factors one matrix, with vectors down its columns. Vectors begin at
 * multiples of LANES rows, so that a load finds the whole of an earlier store. Their spare lanes
 * are masked or have zeros in every operand, and so raise no exception. */

XD_INLINE vector only(mask_t used, vector x) {
    return blend(used, x, splat(0));
}

/* Copies rows `first` until `end` of a column into a padded one, or `out` of it. */
XD_INLINE void copy_column(real *padded, real *column, int first, int end, const bool out) {
    for (int i = first / LANES * LANES; i < end; i += LANES) {
        const mask_t used = lanes_between(first - i, end - i);
        const bool whole = i >= first && i + LANES <= end;
        if (!out)
            store(padded + i, whole ? load(column + i) : load_where(used, column + i));
        else if (whole)
            store(column + i, load(padded + i));
        else
            store_where(used, column + i, load(padded + i));
    }
}

/* Copies a triangle into the lower one of `padded`, or `out` of it. */
XD_INLINE void copy_triangle(real *padded, real *a, int64_t lda, int n, bool upper,
                             const bool out) {
    for (int j = 0; j < n; j++) {
        real *column = padded + j * XD_SOLVE_LEAF;
        if (!upper) {
            copy_column(column, a + j * lda, j, n, out);
            continue;
        }
        if (!out) {
            store(column + j / LANES * LANES, splat(0));
            store(column + (n - 1) / LANES * LANES, splat(0));
        }
        for (int i = j; i < n; i++)
            *(out ? &a[j + i * lda] : &column[i]) = out ? column[i] : a[j + i * lda];
    }
}

/* Reduces `height` vectors of column j from row `i` on into `s`, and the diagonal into `square`
 * unless that is NULL. */
XD_INLINE void reduce_column(const real *l, int n, int j, int i, vector s[], vector *square,
                             const int height) {
    enum { LD = XD_SOLVE_LEAF };
    mask_t used[2];
    UNROLL for (int v = 0; v < height; v++) {
        used[v] = lanes_between(j + 1 - i - v * LANES, n - i - v * LANES);
        s[v] = only(used[v], load(l + i + v * LANES + j * LD));
    }
    ROLLED for (const real *column = l; column < l + j * LD; column += LD) {
        const vector factor = splat(column[j]);
        if (square)
            *square = fnmadd(factor, factor, *square);
        UNROLL for (int v = 0; v < height; v++)
            s[v] = fnmadd_where(used[v], load(column + i + v * LANES), factor, s[v]);
    }
}

/* Column j is computed from those before it. So on failure the later ones are untouched. */
XD_INLINE int cholesky_padded(real *l, int n) {
    for (int j = 0; j < n; j++) {
        real *column = l + j * XD_SOLVE_LEAF;
        const int top = j / LANES * LANES;
        vector square = splat(column[j]), s[2] = {splat(0), splat(0)};
        if (top + LANES < n)
            reduce_column(l, n, j, top, s, &square, 2);
        else
            reduce_column(l, n, j, top, s, &square, 1);
        if (!isgreater(first_lane(square), 0)) {
            column[j] = first_lane(square);
            return j + 1;
        }
        const real diagonal = MATH(sqrt)(first_lane(square));
        const vector scale = splat(1 / diagonal);
        store(column + top, blend(mask_of(1U << (j - top)), splat(diagonal), s[0] * scale));
        for (int i = top; i < n; i += 2 * LANES) {
            if (i > top && i + LANES < n)
                reduce_column(l, n, j, i, s, NULL, 2);
            else if (i > top)
                reduce_column(l, n, j, i, s, NULL, 1);
            if (i > top)
                store(column + i, s[0] * scale);
            if (i + LANES < n)
                store(column + i + LANES, s[1] * scale);
        }
    }
    return 0;
}

static int cholesky(void *a, int64_t lda, int n, bool upper) {
    _Alignas(XD_CACHE_LINE) real padded[XD_SOLVE_LEAF * XD_SOLVE_LEAF];
    copy_triangle(padded, a, lda, n, upper, false);
    const int info = cholesky_padded(padded, n);
    copy_triangle(padded, a, lda, n, upper, true);
    return info;
}

/* As `larger`, but x may hold a NaN, which loses and raises no exception. */
XD_INLINE vector larger_or_old(vector x, vector old) {
    return blend(greater(x, old), x, old);
}

XD_INLINE vector largest_lane(vector x) {
    UNROLL for (int stage = 0; stage < 4; stage++) {
        if (1 << stage < LANES)
            x = larger(interleave(x, x, 1 << stage, false), interleave(x, x, 1 << stage, true));
    }
    return x;
}

/* Divides a vector by the pivot. `scale` is its reciprocal, or NULL if it has none. */
XD_INLINE vector over_pivot(vector x, const real *pivot, const real *scale) {
    if (__builtin_expect(scale != NULL, 1))
        return x * splat(*scale);
    return *pivot != 0 ? x / splat(*pivot) : x;
}

/* Returns the `scale` for over_pivot, which it keeps in `storage`, and notes a first zero pivot.
 */
XD_INLINE const real *take_pivot(real pivot, int k, real *storage, int *info) {
    if (__builtin_expect(has_reciprocal(pivot), 1)) {
        *storage = 1 / pivot;
        return storage;
    }
    if (pivot == 0 && *info == 0)
        *info = k + 1;
    return NULL;
}

/* Has a bit for each of the rows in `left` whose magnitude no other exceeds, and none for a NaN. */
XD_INLINE uint32_t largest_rows(const real *column, uint32_t left, const int vectors) {
    vector best = splat(0);
    for (int i = 0; i < vectors * LANES; i += LANES)
        best = larger_or_old(magnitude(only(mask_of(left >> i), load(column + i))), best);
    best = largest_lane(best);
    uint32_t found = 0;
    for (int i = 0; i < vectors * LANES; i += LANES)
        found |= bits_of(equal(magnitude(load(column + i)), best)) << i;
    return found & left;
}

/* For the rows in `left` of `height` vectors from row `i` on: divides `column` by its pivot, which
 * lies in row p, and subtracts its products with that row from the columns until `end`. */
XD_INLINE void eliminate_short(real *column, const real *end, int p, int i, uint32_t left,
                               const real *scale, const int height) {
    mask_t used[2];
    vector l[2];
    UNROLL for (int v = 0; v < height; v++) {
        real *rows = column + i + v * LANES;
        used[v] = mask_of(left >> (i + v * LANES));
        l[v] = over_pivot(only(used[v], load(rows)), column + p, scale);
        store(rows, blend(used[v], l[v], load(rows)));
    }
    ROLLED for (column += XD_SOLVE_LEAF; column < end; column += XD_SOLVE_LEAF) {
        const vector u = splat(column[p]);
        UNROLL for (int v = 0; v < height; v++) {
            real *rows = column + i + v * LANES;
            store(rows, fnmadd_where(used[v], l[v], u, load(rows)));
        }
    }
}

/* The rows stay where they are, since a vector load would wait for the scalar stores of an
 * exchange. Row i of the factors ends up as row order[i]. */
XD_INLINE int lu_padded(real *padded, int rows, int n, int ipiv[], int order[XD_SOLVE_LEAF],
                        const int vectors) {
    int places[XD_SOLVE_LEAF], info = 0; /* the inverse of `order` */
    memcpy(order, adjacent, sizeof adjacent);
    memcpy(places, adjacent, sizeof adjacent);
    uint32_t left = ~0U >> (32 - rows); /* the rows that have not been a pivot's */
    const real *end = padded + n * XD_SOLVE_LEAF;
    for (int k = 0; k < n; k++) {
        real *column = padded + k * XD_SOLVE_LEAF;
        uint32_t found =
            isnan(column[order[k]]) ? 1U << order[k] : largest_rows(column, left, vectors);
        int p = __builtin_ctz(found);
        while (__builtin_expect((found &= found - 1) != 0, 0))
            p = places[__builtin_ctz(found)] < places[p] ? __builtin_ctz(found) : p;
        const real *scale = take_pivot(column[p], k, &(real){0}, &info);
        left &= ~(1U << p);
        for (int v = 0; v + 2 <= vectors; v += 2)
            eliminate_short(column, end, p, v * LANES, left, scale, 2);
        if (vectors % 2)
            eliminate_short(column, end, p, (vectors - 1) * LANES, left, scale, 1);
        const int place = places[p];
        ipiv[k] = place + 1;
        order[place] = order[k], places[order[k]] = place;
        order[k] = p;
    }
    return info;
}

/* Factors a copy, whose rows are put in order on their way to `to`. */
static int short_lu(const real *a, int64_t lda, int rows, int n, int ipiv[], real *to,
                    int64_t to_ld) {
    _Alignas(XD_CACHE_LINE) real padded[XD_SOLVE_LEAF * XD_SOLVE_LEAF];
    int order[XD_SOLVE_LEAF];
    for (int j = 0; j < n; j++)
        copy_column(padded + j * XD_SOLVE_LEAF, (real *)a + j * lda, 0, rows, false);
    const int vectors = (rows + LANES - 1) / LANES;
    const int info = vectors == 1   ? lu_padded(padded, rows, n, ipiv, order, 1)
                     : vectors == 2 ? lu_padded(padded, rows, n, ipiv, order, 2)
                                    : lu_padded(padded, rows, n, ipiv, order, vectors);
    for (int i = 0; i < rows; i++) {
        _Pragma("GCC unroll 4") for (int j = 0; j < n; j++) to[i + j * to_ld] =
            padded[order[i] + j * XD_SOLVE_LEAF];
    }
    return info;
}

XD_INLINE int find_pivot(const real *column, int k, int rows) {
    const int top = k / LANES * LANES;
    if (isnan(column[k]))
        return k;
    vector best = splat(0);
    for (int i = top; i < rows; i += LANES)
        best =
            larger_or_old(magnitude(load_where(lanes_between(k - i, rows - i), column + i)), best);
    best = largest_lane(best);
    /* A branch for each vector would be mispredicted, so 64 rows are compared at a time. */
    for (int first = top; first < rows; first += 64) {
        uint64_t found = 0;
        for (int i = first; i < xd_min(rows, first + 64); i += LANES) {
            const mask_t used = lanes_between(k - i, rows - i);
            const vector x = magnitude(load_where(used, column + i));
            found |= (uint64_t)(bits_of(equal(x, best)) & bits_of(used)) << (i - first);
        }
        if (found)
            return first + __builtin_ctzll(found);
    }
    return k;
}

/* As eliminate_short, for one vector of a matrix whose pivot has been moved to row k. Unless the
 * vector is `whole`, only its `used` lanes are touched. */
XD_INLINE void eliminate_tall(real *a, int64_t lda, int n, int k, int i, mask_t used,
                              const real *scale, const bool whole) {
    real *column = a + k * lda;
    vector l = splat(0);
    for (int j = k; j < n; j++, column += lda) {
        vector x = whole ? load(column + i) : load_where(used, column + i);
        if (j == k)
            x = l = over_pivot(x, column + k, scale);
        else
            x = whole ? fnmadd(l, splat(column[k]), x) : fnmadd_where(used, l, splat(column[k]), x);
        if (whole)
            store(column + i, x);
        else
            store_where(used, column + i, x);
    }
}

static int tall_lu(real *a, int64_t lda, int rows, int n, int ipiv[]) {
    int info = 0;
    for (int k = 0; k < n; k++) {
        const int p = find_pivot(a + k * lda, k, rows);
        const real *scale = take_pivot(a[p + k * lda], k, &(real){0}, &info);
        ipiv[k] = p + 1;
        for (int j = 0; j < n; j++) {
            const real kept = a[k + j * lda];
            a[k + j * lda] = a[p + j * lda];
            a[p + j * lda] = kept;
        }
        for (int i = (k + 1) / LANES * LANES; i < rows; i += LANES) {
            const mask_t used = lanes_between(k + 1 - i, rows - i);
            if (i > k && i + LANES <= rows)
                eliminate_tall(a, lda, n, k, i, used, scale, true);
            else
                eliminate_tall(a, lda, n, k, i, used, scale, false);
        }
    }
    return info;
}

static int lu(void *a, int64_t lda, int rows, int n, int ipiv[], void *copy) {
    if (rows > XD_SOLVE_LEAF)
        return tall_lu(a, lda, rows, n, ipiv);
    return short_lu(a, lda, rows, n, ipiv, copy ? copy : a, copy ? XD_SOLVE_LEAF : lda);
}

/* Four columns at a time share each load of a pivot, and still fit the ways of a cache. */
static void swap_rows(void *b, int64_t row_stride, int64_t col_stride, int cols, const int ipiv[],
                      int first, int end, int step) {
    for (int64_t j = 0; j < cols; j += 4) {
        real *columns = (real *)b + j * col_stride;
        for (int k = first; k != end; k += step) {
            real *x = columns + k * row_stride, *y = columns + (ipiv[k] - 1) * row_stride;
            UNROLL for (int c = 0; c < 4; c++) {
                if (j + c >= cols)
                    break;
                const real kept = x[c * col_stride];
                x[c * col_stride] = y[c * col_stride];
                y[c * col_stride] = kept;
            }
        }
    }
}
