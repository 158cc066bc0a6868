/* AVX-512 F and DQ. The contract of an ISA's file is in lib/cpu/solve/kernel_tmpl.c. */
#include <immintrin.h>

enum { LANES = 64 / sizeof(real), PIECE = 16 / sizeof(real), SWEEP_VECTORS = 4 };

typedef real vector __attribute__((vector_size(64)));

#if XD_BITS == 64
typedef __mmask8 mask_t;
#define INTRINSIC(name) _mm512_##name##_pd
#define COMPARE _mm512_cmp_pd_mask
#else
typedef __mmask16 mask_t;
#define INTRINSIC(name) _mm512_##name##_ps
#define COMPARE _mm512_cmp_ps_mask
#endif

#include "lib/cpu/solve/isa/x86.h"

XD_INLINE vector magnitude(vector x) {
    return INTRINSIC(abs)(x);
}

XD_INLINE mask_t mask_of(unsigned bits) {
    return (mask_t)bits;
}

XD_INLINE unsigned bits_of(mask_t mask) {
    return mask;
}

XD_INLINE vector blend(mask_t mask, vector x, vector y) {
    return INTRINSIC(mask_blend)(mask, y, x);
}

#define MASKED_FNMADD
XD_INLINE vector fnmadd_where(mask_t mask, vector a, vector b, vector c) {
    return INTRINSIC(mask3_fnmadd)(a, b, c, mask);
}

XD_INLINE vector load_where(mask_t mask, const real *from) {
    return INTRINSIC(maskz_loadu)(mask, from);
}

XD_INLINE void store_where(mask_t mask, real *to, vector x) {
    INTRINSIC(mask_storeu)(to, mask, x);
}

XD_INLINE vector load_pieces(const char *base, const int64_t at[]) {
    __m512 all = _mm512_castps128_ps512(_mm_loadu_ps((const void *)(base + at[0])));
    all = _mm512_insertf32x4(all, _mm_loadu_ps((const void *)(base + at[PIECE])), 1);
    all = _mm512_insertf32x4(all, _mm_loadu_ps((const void *)(base + at[2 * PIECE])), 2);
    return (vector)_mm512_insertf32x4(all, _mm_loadu_ps((const void *)(base + at[3 * PIECE])), 3);
}

XD_INLINE void store_pieces(char *base, const int64_t at[], vector x) {
    _mm_storeu_ps((void *)(base + at[0]), _mm512_castps512_ps128((__m512)x));
    _mm_storeu_ps((void *)(base + at[PIECE]), _mm512_extractf32x4_ps((__m512)x, 1));
    _mm_storeu_ps((void *)(base + at[2 * PIECE]), _mm512_extractf32x4_ps((__m512)x, 2));
    _mm_storeu_ps((void *)(base + at[3 * PIECE]), _mm512_extractf32x4_ps((__m512)x, 3));
}
