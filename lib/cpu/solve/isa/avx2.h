/* AVX2 with FMA. The contract of an ISA's file is in lib/cpu/solve/kernel_tmpl.c. */
#include <immintrin.h>

enum { LANES = 32 / sizeof(real), PIECE = 16 / sizeof(real), SWEEP_VECTORS = 2 };

typedef real vector __attribute__((vector_size(32)));
typedef vector mask_t; /* all bits of a chosen lane are set */

#if XD_BITS == 64
#define INTRINSIC(name) _mm256_##name##_pd
#define LANE_BITS _mm256_setr_epi32(1, 1, 2, 2, 4, 4, 8, 8)
#else
#define INTRINSIC(name) _mm256_##name##_ps
#define LANE_BITS _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128)
#endif
#define COMPARE INTRINSIC(cmp)

#include "lib/cpu/solve/isa/x86.h"

XD_INLINE vector magnitude(vector x) {
    return INTRINSIC(andnot)(splat(-(real)0), x);
}

XD_INLINE mask_t mask_of(unsigned bits) {
    return (mask_t)_mm256_cmpeq_epi32(_mm256_set1_epi32((int)bits) & LANE_BITS, LANE_BITS);
}

XD_INLINE unsigned bits_of(mask_t mask) {
    return (unsigned)INTRINSIC(movemask)(mask);
}

XD_INLINE vector blend(mask_t mask, vector x, vector y) {
    return INTRINSIC(blendv)(y, x, mask);
}

XD_INLINE vector load_where(mask_t mask, const real *from) {
    return INTRINSIC(maskload)(from, (__m256i)mask);
}

XD_INLINE void store_where(mask_t mask, real *to, vector x) {
    INTRINSIC(maskstore)(to, (__m256i)mask, x);
}

XD_INLINE vector load_pieces(const char *base, const int64_t at[]) {
    return (vector)_mm256_loadu2_m128((const void *)(base + at[PIECE]),
                                      (const void *)(base + at[0]));
}

XD_INLINE void store_pieces(char *base, const int64_t at[], vector x) {
    _mm256_storeu2_m128((void *)(base + at[PIECE]), (void *)(base + at[0]), (__m256)x);
}
