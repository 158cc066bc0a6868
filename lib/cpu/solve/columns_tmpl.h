/* Part of kernel_tmpl.c: factors one matrix, with vectors down its columns. Vectors begin at
 * multiples of LANES rows, so that a load finds the whole of an earlier store. Their spare lanes
 * have zeros in every operand, and so raise no exception. */

/* How a vector of rows is loaded and stored. */
typedef enum {
    WHOLE,  /* all its lanes are used */
    PADDED, /* it lies in a copy, where spare lanes may be read and written back */
    MASKED,
} access_t;

XD_INLINE vector only(mask_t used, vector x, const access_t access) {
    return access == WHOLE ? x : blend(used, x, splat(0));
}

XD_INLINE vector load_rows(mask_t used, const real *from, const access_t access) {
    return access == MASKED ? load_where(used, from) : only(used, load(from), access);
}

XD_INLINE void store_rows(mask_t used, real *to, vector x, const access_t access) {
    if (access == MASKED)
        store_where(used, to, x);
    else
        store(to, access == WHOLE ? x : blend(used, x, load(to)));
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

/* Column j is computed from those before it. So on failure the later ones are untouched. */
XD_INLINE int cholesky_padded(real *l, int n) {
    enum { LD = XD_SOLVE_LEAF };
    for (int j = 0; j < n; j++) {
        vector square = splat(l[j + j * LD]);
        for (int p = 0; p < j; p++)
            square = fnmadd(splat(l[j + p * LD]), splat(l[j + p * LD]), square);
        if (!isgreater(first_lane(square), 0)) {
            l[j + j * LD] = first_lane(square);
            return j + 1;
        }
        const real diagonal = MATH(sqrt)(first_lane(square));
        const vector scale = splat(1 / diagonal);
        for (int i = j / LANES * LANES; i < n; i += LANES) {
            const mask_t used = lanes_between(j + 1 - i, n - i);
            vector s = load_rows(used, l + i + j * LD, PADDED);
            for (int p = 0; p < j; p++)
                s = fnmadd(load_rows(used, l + i + p * LD, PADDED),
                           only(used, splat(l[j + p * LD]), PADDED), s);
            store(l + i + j * LD, blend(used, s * scale, splat(diagonal)));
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

XD_INLINE vector largest_lane(vector x) {
    UNROLL for (int stage = 0; stage < 4; stage++) {
        if (1 << stage < LANES)
            x = larger(interleave(x, x, 1 << stage, false), interleave(x, x, 1 << stage, true));
    }
    return x;
}

/* Divides the `used` rows from `i` on of column k by its pivot, which lies in row p, and subtracts
 * their products with that row from the later columns. `scale` is the pivot's reciprocal, or NULL
 * if it has none. */
XD_INLINE void eliminate(real *a, int64_t lda, int n, int k, int p, int i, mask_t used,
                         const real *scale, const access_t access) {
    real *column = a + k * lda;
    vector l = load_rows(used, column + i, access);
    if (__builtin_expect(scale != NULL, 1))
        l *= splat(*scale);
    else if (column[p] != 0)
        l /= splat(column[p]);
    store_rows(used, column + i, l, access);
    for (int j = k + 1; j < n; j++) {
        column += lda;
        const vector u = only(used, splat(column[p]), access);
        store_rows(used, column + i, fnmadd(l, u, load_rows(used, column + i, access)), access);
    }
}

/* Returns the `scale` for `eliminate`, which it keeps in `storage`, and notes a first zero pivot.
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
XD_INLINE uint32_t largest_rows(const real *column, uint32_t left, int rows) {
    vector best = splat(0);
    for (int i = 0; i < rows; i += LANES)
        best = larger(magnitude(load_rows(mask_of(left >> i), column + i, PADDED)), best);
    best = largest_lane(best);
    uint32_t found = 0;
    for (int i = 0; i < rows; i += LANES)
        found |= bits_of(equal(magnitude(load(column + i)), best)) << i;
    return found & left;
}

/* Factors a copy in which the rows stay where they are, since a vector load would wait for the
 * scalar stores of an exchange. The factors are put in order on their way to `to`. */
static int short_lu(const real *a, int64_t lda, int rows, int n, int ipiv[], real *to,
                    int64_t to_ld) {
    _Alignas(XD_CACHE_LINE) real padded[XD_SOLVE_LEAF * XD_SOLVE_LEAF];
    /* Row i of the factors is row order[i] of the copy, and places[] is the inverse of that. */
    int order[XD_SOLVE_LEAF], places[XD_SOLVE_LEAF], info = 0;
    memcpy(order, adjacent, sizeof order);
    memcpy(places, adjacent, sizeof places);
    for (int j = 0; j < n; j++)
        copy_column(padded + j * XD_SOLVE_LEAF, (real *)a + j * lda, 0, rows, false);
    uint32_t left = ~0U >> (32 - rows); /* the rows that have not been a pivot's */
    for (int k = 0; k < n; k++) {
        const real *column = padded + k * XD_SOLVE_LEAF;
        uint32_t found =
            isnan(column[order[k]]) ? 1U << order[k] : largest_rows(column, left, rows);
        int p = __builtin_ctz(found);
        while (__builtin_expect((found &= found - 1) != 0, 0))
            p = places[__builtin_ctz(found)] < places[p] ? __builtin_ctz(found) : p;
        const real *scale = take_pivot(column[p], k, &(real){0}, &info);
        left &= ~(1U << p);
        for (int i = 0; i < rows; i += LANES)
            eliminate(padded, XD_SOLVE_LEAF, n, k, p, i, mask_of(left >> i), scale, PADDED);
        const int place = places[p];
        ipiv[k] = place + 1;
        order[place] = order[k], places[order[k]] = place;
        order[k] = p;
    }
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
        best = larger(magnitude(load_where(lanes_between(k - i, rows - i), column + i)), best);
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
                eliminate(a, lda, n, k, k, i, used, scale, WHOLE);
            else
                eliminate(a, lda, n, k, k, i, used, scale, MASKED);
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
