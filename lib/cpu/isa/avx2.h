/* AVX2 with FMA and F16C. The contract of an ISA's file is in lib/cpu/templates/kernel_tmpl.c. */
#include <immintrin.h>

enum { VECTOR_BYTES = 32, REGISTERS = 16, TILE_VECTORS = 3, TRANSPOSE_DEPTH = 16 / sizeof(real) };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    if (bytes == 16)
        return (vector)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
    if (bytes == 8)
        return (vector)_mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)from));
#ifdef XD_INTEGER
    return (vector)_mm256_set1_epi32(*from);
#else
    return (vector)_mm256_set1_ps((float)*from);
#endif
}

XD_INLINE vector in_register(vector x) {
    __asm__("" : "+x"(x));
    return x;
}

#define MASKED_LOADS
XD_INLINE vector load_leading(const real *from, int count) {
    const __m256i words = _mm256_set1_epi32(count * (int)sizeof(real) / 4);
    const __m256i mask = _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    const void *first = from;
    return (vector)_mm256_maskload_ps(first, mask);
}

#define STREAMING_STORES
XD_INLINE void store_past_caches(void *to, vector x) {
    _mm256_stream_si256(to, (__m256i)x);
}

XD_INLINE void transpose_pieces(vector pair[2], const int bytes) {
    const __m256i x = (__m256i)pair[0], y = (__m256i)pair[1];
    if (bytes == 16) {
        pair[0] = (vector)_mm256_permute2x128_si256(x, y, 0x20);
        pair[1] = (vector)_mm256_permute2x128_si256(x, y, 0x31);
    } else if (bytes == 8) {
        pair[0] = (vector)_mm256_unpacklo_epi64(x, y);
        pair[1] = (vector)_mm256_unpackhi_epi64(x, y);
    } else {
        pair[0] = (vector)_mm256_blend_epi32(x, _mm256_slli_epi64(y, 32), 0xaa);
        pair[1] = (vector)_mm256_blend_epi32(_mm256_srli_epi64(x, 32), y, 0xaa);
    }
}

#if XD_BITS == 64

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return _mm256_fmadd_pd(a, b, c);
}

XD_INLINE vector swap_pairs(vector x) {
    return (vector){x[1], x[0], x[3], x[2]};
}

XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    const vector even = _mm256_loadu2_m128d(from + 2 * ld, from);
    const vector odd = _mm256_loadu2_m128d(from + 3 * ld, from + ld);
    out[0] = _mm256_unpacklo_pd(even, odd);
    out[1] = _mm256_unpackhi_pd(even, odd);
}

#elif !defined(XD_INTEGER)

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return _mm256_fmadd_ps(a, b, c);
}

XD_INLINE vector swap_pairs(vector x) {
    return _mm256_shuffle_ps(x, x, 0xb1);
}

XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    vector row[4];
    for (int i = 0; i < 4; i++)
        row[i] = _mm256_loadu2_m128(from + (i + 4) * ld, from + i * ld);
    const vector low[2] = {_mm256_unpacklo_ps(row[0], row[1]), _mm256_unpacklo_ps(row[2], row[3])};
    const vector high[2] = {_mm256_unpackhi_ps(row[0], row[1]), _mm256_unpackhi_ps(row[2], row[3])};
    out[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
    out[1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
    out[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
    out[3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
}

#endif
