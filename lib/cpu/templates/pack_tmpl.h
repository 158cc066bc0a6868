/* Part of kernel_tmpl.c: xd_cpu_kernel_t's `pack` for real types. The last vector of a contiguous
 * run overlaps its neighbour. Elements move only as bytes, since an f64 here may really be a c32,
 * which is less aligned. */

enum { PACK_COLUMNS = 8 };

/* The barriers keep the compiler from making a call of memcpy out of these few elements. */
XD_INLINE void copy_run(real *to, const real *from, int count) {
    if (count < LANES) {
        for (int i = 0; i < count; i++) {
            memcpy(to + i, from + i, sizeof *to);
            __asm__("");
        }
        return;
    }
    for (int i = 0; i < count - LANES; i += LANES) {
        store(to + i, load(from + i, LANES), LANES);
        __asm__("");
    }
    store(to + count - LANES, load(from + count - LANES, LANES), LANES);
}

/* Packs a matrix with contiguous columns, PACK_COLUMNS at a time through all panels, so that memory
 * is read in long runs. */
static void pack_columns(real *to, int height, const real *from, int64_t ld, int rows, int cols) {
    for (int64_t first = 0; first < cols; first += PACK_COLUMNS) {
        const int64_t last = xd_min(cols, first + PACK_COLUMNS);
        for (int64_t i = 0; i < rows; i += height) {
            const int count = (int)xd_min(height, rows - i);
            for (int64_t j = first; j < last; j++)
                copy_run(to + i * cols + j * height, from + i + j * ld, count);
        }
    }
}

/* Transposes LANES rows of TRANSPOSE_DEPTH elements. */
XD_INLINE void transpose_block(real *to, int64_t height, const real *from, int64_t ld) {
    vector column[TRANSPOSE_DEPTH];
    load_transposed(from, ld, column);
#pragma GCC unroll 4
    for (int j = 0; j < TRANSPOSE_DEPTH; j++)
        store(to + j * height, column[j], LANES);
}

#ifdef DEEP_TRANSPOSES
/* Transposes as many of the `cols` elements of LANES rows as the ISA can with wider loads, and
 * returns their number. */
XD_INLINE int64_t transpose_deep_blocks(real *to, int64_t height, const real *from, int64_t ld,
                                        int cols) {
    enum { DEPTH = 2 * TRANSPOSE_DEPTH };
    int64_t done = 0;
    for (; done + DEPTH <= cols; done += DEPTH) {
        vector column[DEPTH];
        load_transposed_twice(from + done, ld, column);
#pragma GCC unroll 8
        for (int j = 0; j < DEPTH; j++)
            store(to + (done + j) * height, column[j], LANES);
    }
    return done;
}
#endif

/* Transposes TRANSPOSE_DEPTH rows of as many elements. */
XD_INLINE void transpose_square(real *to, int64_t height, const real *from, int64_t ld) {
    vector line[TRANSPOSE_DEPTH];
#pragma GCC unroll 4
    for (int i = 0; i < TRANSPOSE_DEPTH; i++)
        line[i] = load(from + i * ld, TRANSPOSE_DEPTH);
#pragma GCC unroll 2
    for (int apart = TRANSPOSE_DEPTH / 2; apart > 0; apart /= 2)
#pragma GCC unroll 4
        for (int i = 0; i < TRANSPOSE_DEPTH; i++) {
            if (i & apart)
                continue;
            vector pair[2] = {line[i], line[i | apart]};
            transpose_pieces(pair, apart * (int)sizeof(real));
            line[i] = pair[0];
            line[i | apart] = pair[1];
        }
#pragma GCC unroll 4
    for (int j = 0; j < TRANSPOSE_DEPTH; j++)
        store(to + j * height, line[j], TRANSPOSE_DEPTH);
}

/* Packs one panel, from rows that are contiguous and lie `ld` apart. */
static void pack_rows(real *to, int64_t height, const real *from, int64_t ld, int rows, int cols) {
    if (rows < TRANSPOSE_DEPTH || cols < TRANSPOSE_DEPTH) {
        /* The inner loop is the longer one. */
        for (int64_t j = 0; j < cols && cols < rows; j++)
            for (int64_t i = 0; i < rows; i++)
                memcpy(to + j * height + i, from + i * ld + j, sizeof *to);
        for (int64_t i = 0; i < rows && cols >= rows; i++)
#pragma GCC unroll 4
            for (int64_t j = 0; j < cols; j++)
                memcpy(to + j * height + i, from + i * ld + j, sizeof *to);
        return;
    }
    const int64_t last = cols - TRANSPOSE_DEPTH;
    if (rows < LANES) {
        for (int64_t next = 0; next < rows; next += TRANSPOSE_DEPTH) {
            const int64_t i = xd_min(next, rows - TRANSPOSE_DEPTH);
            for (int64_t j = 0; j < last; j += TRANSPOSE_DEPTH)
                transpose_square(to + j * height + i, height, from + i * ld + j, ld);
            transpose_square(to + last * height + i, height, from + i * ld + last, ld);
        }
        return;
    }
    for (int64_t next = 0; next < rows; next += LANES) {
        const int64_t i = xd_min(next, rows - LANES);
#ifdef DEEP_TRANSPOSES
        int64_t j = transpose_deep_blocks(to + i, height, from + i * ld, ld, cols);
#else
        int64_t j = 0;
#endif
        for (; j < last; j += TRANSPOSE_DEPTH)
            transpose_block(to + j * height + i, height, from + i * ld + j, ld);
        if (j < cols)
            transpose_block(to + last * height + i, height, from + i * ld + last, ld);
    }
}

static void pack(void *to, int height, const void *from, xd_strides_t strides, int rows, int cols) {
    if (strides.row == 1) {
        pack_columns(to, height, from, strides.col, rows, cols);
        return;
    }
    for (int64_t i = 0; i < rows; i += height)
        pack_rows((real *)to + i * cols, height, (const real *)from + i * strides.row, strides.row,
                  (int)xd_min(height, rows - i), cols);
}
