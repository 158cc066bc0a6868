/* Part of kernel_tmpl.c and of the complex kernel: the PARTIALS partial sums that a dot product
 * keeps along k, and their reduction, as registry/problem/gemm/order.h prescribes. */

enum { PARTIALS = XD_DOT_BYTES / sizeof(real) };

/* The bits of a vector. */
typedef int32_t mask_t __attribute__((vector_size(VECTOR_BYTES)));

/* Lanes from `first` on of a sequence in which only the first `count` lanes are set. */
XD_INLINE mask_t first_lanes(int64_t count, int64_t first) {
    static const int64_t words[2 * XD_DOT_BYTES / sizeof(int64_t)] = {-1, -1, -1, -1,
                                                                      -1, -1, -1, -1};
    mask_t mask;
    memcpy(&mask, (const char *)words + (PARTIALS - count + first) * (int64_t)sizeof(real),
           sizeof mask);
    return mask;
}

/* Reduces each of `count` vectors to one number of `unit` lanes, by adding its upper half to its
 * lower until no more is left. Number i of the result is that of sums[i % count]. `count` is a
 * power of two, and at most the numbers in a vector. It spoils `sums`. */
XD_INLINE vector totals_of(vector sums[], const int count, const int unit) {
#pragma GCC unroll 4
    for (int level = 3; level >= 0; level--) {
        const int half = 1 << level, apart = half / unit;
#pragma GCC unroll 16
        for (int i = 0; i < count; i++) {
            if (half >= LANES || i >= apart)
                continue;
            vector pair[2] = {sums[i], sums[(i + apart) & (count - 1)]};
            transpose_pieces(pair, half * (int)sizeof(real));
            sums[i] = pair[0] + pair[1];
        }
    }
    return sums[0];
}
