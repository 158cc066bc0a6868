/* y = alpha A x + beta y for any strides, and the two passes of a norm; see GemvArgs. A block takes
 * one chunk of each of TX rows. TY threads, called lanes, share a row's chunk. RM is 1 for real
 * numbers and 2 for complex ones. */

SHARED stored partial[2 * TX * TY];

/* The larger of x and y, or NaN if either is NaN. */
stored larger(stored x, stored y) {
    return x > y || isnan(x) ? x : y;
}

stored combined(int mode, stored x, stored y) {
    return mode == GEMV_LARGEST ? larger(x, y) : x + y;
}

/* Accumulates into `sum` every TY-th of the `count` columns that begin at `first`, starting with
 * the one numbered `lane`. */
void sum_lane(GemvArgs p, int row, int first, int count, int lane, INOUT stored sum[2]) {
    ROLLED for (int step = lane; step < count; step += TY) {
        place from = p.a + (row * p.row_stride + (first + step) * p.col_stride),
              of_x = p.x + (first + step) * p.incx;
        stored a = load_a(from), a_imaginary = stored(0);
        if (RM == 2)
            a_imaginary = p.mode == GEMV_CONJUGATE ? -load_a(from + 1) : load_a(from + 1);
        if (p.mode == GEMV_LARGEST) {
            sum[0] = larger(sum[0], abs(a));
        } else if (p.mode == GEMV_SQUARES) {
            PRECISE stored scaled = a * FROM_WIDE(p.factor);
            sum[0] = fma(scaled, scaled, sum[0]);
        } else if (p.mode == GEMV_SUM) {
            sum[0] += a;
            sum[1] += a_imaginary;
        } else {
            stored x = load_b(of_x);
            sum[0] = fma(a, x, sum[0]);
            if (RM == 2) {
                stored x_imaginary = load_b(of_x + 1);
                sum[0] = fma(-a_imaginary, x_imaginary, sum[0]);
                sum[1] = fma(a, x_imaginary, fma(a_imaginary, x, sum[1]));
            }
        }
    }
}

/* The real (0) or imaginary (1) part of (x + iy) (z[0] + i z[1]). */
stored part_of_product(int part, stored x, stored y, stored z[2]) {
    if (RM == 1 || y == stored(0))
        return x * z[part];
    return fma(part == 0 ? -y : y, z[1 - part], x * z[part]);
}

/* y[row] = alpha sum + beta y[row]. Does not read y if beta is 0. */
void merge_row(GemvArgs p, int row, stored sum[2]) {
    stored beta = FROM_WIDE(p.beta), beta_imaginary = FROM_WIDE(p.beta_imaginary), old[2];
    bool reads = beta != stored(0) || beta_imaginary != stored(0);
    c_place to = p.y + row * p.incy;
    old[0] = old[1] = stored(0);
    UNROLL for (int part = 0; part < RM; part++)
        if (reads)
            old[part] = load_c(to + part);
    UNROLL for (int part = 0; part < RM; part++)
        store_c(to + part,
                part_of_product(part, FROM_WIDE(p.alpha), FROM_WIDE(p.alpha_imaginary), sum) +
                    part_of_product(part, beta, beta_imaginary, old));
}

void run_block(GemvArgs p, int block, int thread) {
    /* the distance between the threads of adjacent lanes */
    const int apart = A_ALONG_K != 0 ? 1 : TX;
    int lane = thread / apart % TY, chunk = block % p.chunks;
    int row = block / p.chunks * TX + (A_ALONG_K != 0 ? thread / TY : thread % TX);
    stored sum[2];
    sum[0] = sum[1] = stored(0);
    if (row < p.rows)
        sum_lane(p, row, chunk * p.chunk_cols, min(p.chunk_cols, p.cols - chunk * p.chunk_cols),
                 lane, sum);
    for (int distance = TY / 2; distance > 0; distance /= 2) {
        UNROLL for (int part = 0; part < RM; part++)
            if (lane >= distance && lane < 2 * distance)
                partial[part * TX * TY + thread] = sum[part];
        sync_block();
        UNROLL for (int part = 0; part < RM; part++)
            if (lane < distance)
                sum[part] = combined(p.mode, sum[part],
                                     partial[part * TX * TY + thread + distance * apart]);
    }
    if (lane != 0 || row >= p.rows)
        return;
    if (p.chunks == 1)
        merge_row(p, row, sum);
    UNROLL for (int part = 0; part < RM; part++)
        if (p.chunks > 1)
            store_c(p.y + (row * p.chunks + chunk) * RM + part, sum[part]);
}
