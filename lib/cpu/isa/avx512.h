/* AVX-512 F, VL, DQ and BW. The contract of an ISA's file is in lib/cpu/templates/kernel_tmpl.c. */
#include <immintrin.h>

enum { VECTOR_BYTES = 64, REGISTERS = 32, TILE_VECTORS = 4, TRANSPOSE_DEPTH = 16 / sizeof(real) };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    if (bytes == 32)
        return (vector)_mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)from));
    if (bytes == 16)
        return (vector)_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)from));
    if (bytes == 8)
        return (vector)_mm512_broadcastq_epi64(_mm_loadl_epi64((const void *)from));
#ifdef XD_INTEGER
    return (vector)_mm512_set1_epi32(*from);
#else
    return (vector)_mm512_set1_ps((float)*from);
#endif
}

XD_INLINE vector in_register(vector x) {
#ifdef __AVX512F__ /* the tests also compile this file for AVX2 */
    __asm__("" : "+v"(x));
#endif
    return x;
}

#ifdef __AVX512F__
#define STREAMING_STORES
XD_INLINE void store_past_caches(void *to, vector x) {
    _mm512_stream_si512(to, (__m512i)x);
}

#define MASKED_LOADS
XD_INLINE vector load_leading(const real *from, int count) {
    const unsigned words = (unsigned)count * (XD_BITS / 32);
    return (vector)_mm512_maskz_loadu_epi32((__mmask16)((1U << words) - 1), from);
}
#endif

/* Four pieces of 16 bytes, `step` elements apart. */
XD_INLINE vector load_quarters(const real *from, int64_t step) {
    __m512i all = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from + step)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return (vector)_mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
}

XD_INLINE void transpose_pieces(vector pair[2], const int bytes) {
    const __m512i x = (__m512i)pair[0], y = (__m512i)pair[1];
    if (bytes >= 16) {
        const __m512i even = bytes == 32 ? _mm512_setr_epi64(0, 1, 2, 3, 8, 9, 10, 11)
                                         : _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
        const __m512i odd = _mm512_add_epi64(even, _mm512_set1_epi64(bytes / 8));
        pair[0] = (vector)_mm512_permutex2var_epi64(x, even, y);
        pair[1] = (vector)_mm512_permutex2var_epi64(x, odd, y);
    } else if (bytes == 8) {
        pair[0] = (vector)_mm512_unpacklo_epi64(x, y);
        pair[1] = (vector)_mm512_unpackhi_epi64(x, y);
    } else {
        pair[0] = (vector)_mm512_mask_blend_epi32(0xaaaa, x, _mm512_slli_epi64(y, 32));
        pair[1] = (vector)_mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(x, 32), y);
    }
}

#if XD_BITS == 64

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return _mm512_fmadd_pd(a, b, c);
}

XD_INLINE vector swap_pairs(vector x) {
    return (vector){x[1], x[0], x[3], x[2], x[5], x[4], x[7], x[6]};
}

/* Transposes the square in each quarter of these vectors. */
XD_INLINE void transpose_quarters(const vector row[TRANSPOSE_DEPTH], vector out[TRANSPOSE_DEPTH]) {
    out[0] = _mm512_unpacklo_pd(row[0], row[1]);
    out[1] = _mm512_unpackhi_pd(row[0], row[1]);
}

#elif !defined(XD_INTEGER)

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return _mm512_fmadd_ps(a, b, c);
}

XD_INLINE vector swap_pairs(vector x) {
    return _mm512_shuffle_ps(x, x, 0xb1);
}

XD_INLINE void transpose_quarters(const vector row[TRANSPOSE_DEPTH], vector out[TRANSPOSE_DEPTH]) {
    const vector low[2] = {_mm512_unpacklo_ps(row[0], row[2]), _mm512_unpacklo_ps(row[1], row[3])};
    const vector high[2] = {_mm512_unpackhi_ps(row[0], row[2]), _mm512_unpackhi_ps(row[1], row[3])};
    out[0] = _mm512_unpacklo_ps(low[0], low[1]);
    out[1] = _mm512_unpackhi_ps(low[0], low[1]);
    out[2] = _mm512_unpacklo_ps(high[0], high[1]);
    out[3] = _mm512_unpackhi_ps(high[0], high[1]);
}

#endif

#ifndef XD_INTEGER
XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    vector row[TRANSPOSE_DEPTH];
#pragma GCC unroll 4
    for (int i = 0; i < TRANSPOSE_DEPTH; i++)
        row[i] = load_quarters(from + i * ld, TRANSPOSE_DEPTH * ld);
    transpose_quarters(row, out);
}
#endif

#if defined(__AVX512F__) && !defined(XD_INTEGER)
#define DEEP_TRANSPOSES
XD_INLINE void load_transposed_twice(const real *from, int64_t ld,
                                     vector out[2 * TRANSPOSE_DEPTH]) {
    const int64_t step = TRANSPOSE_DEPTH * ld;
    vector squares[2][TRANSPOSE_DEPTH];
#pragma GCC unroll 2
    for (int64_t half = 0; half < 2; half++) {
        vector row[TRANSPOSE_DEPTH];
#pragma GCC unroll 4
        for (int i = 0; i < TRANSPOSE_DEPTH; i++) {
            const real *first = from + 2 * half * step + i * ld;
            const __m512i low = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)first));
            row[i] = (vector)_mm512_inserti64x4(
                low, _mm256_loadu_si256((const void *)(first + step)), 1);
        }
        transpose_quarters(row, squares[half]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < TRANSPOSE_DEPTH; i++) {
        const __m512i x = (__m512i)squares[0][i], y = (__m512i)squares[1][i];
        out[i] = (vector)_mm512_shuffle_i64x2(x, y, 0x88);
        out[i + TRANSPOSE_DEPTH] = (vector)_mm512_shuffle_i64x2(x, y, 0xdd);
    }
}
#endif
