/* AArch64 NEON. The contract of an ISA's file is in lib/cpu/solve/kernel_tmpl.c. */
#include <arm_neon.h>

enum { LANES = 16 / sizeof(real), PIECE = LANES, SWEEP_VECTORS = 4 };

#if XD_BITS == 64
typedef float64x2_t vector;
typedef uint64x2_t mask_t;
#define INTRINSIC(name) name##_f64
#define ON_MASKS(name) name##_u64
static const mask_t lane_bits = {1, 2};
#else
typedef float32x4_t vector;
typedef uint32x4_t mask_t;
#define INTRINSIC(name) name##_f32
#define ON_MASKS(name) name##_u32
static const mask_t lane_bits = {1, 2, 4, 8};
#endif

XD_INLINE vector splat(real x) {
    return INTRINSIC(vdupq_n)(x);
}

XD_INLINE vector fnmadd(vector a, vector b, vector c) {
    return INTRINSIC(vfmsq)(c, a, b);
}

XD_INLINE vector root(vector x) {
    return INTRINSIC(vsqrtq)(x);
}

XD_INLINE vector magnitude(vector x) {
    return INTRINSIC(vabsq)(x);
}

XD_INLINE mask_t greater(vector x, vector y) {
    return INTRINSIC(vcgtq)(x, y);
}

XD_INLINE mask_t at_least(vector x, vector y) {
    return INTRINSIC(vcgeq)(x, y);
}

XD_INLINE mask_t equal(vector x, vector y) {
    return INTRINSIC(vceqq)(x, y);
}

XD_INLINE mask_t mask_of(unsigned bits) {
    return ON_MASKS(vtstq)(ON_MASKS(vdupq_n)(bits), lane_bits);
}

XD_INLINE unsigned bits_of(mask_t mask) {
    return (unsigned)ON_MASKS(vaddvq)(mask & lane_bits);
}

XD_INLINE vector blend(mask_t mask, vector x, vector y) {
    return INTRINSIC(vbslq)(mask, x, y);
}

XD_INLINE vector larger(vector x, vector y) {
    return blend(greater(x, y), x, y);
}

XD_INLINE vector load_where(mask_t mask, const real *from) {
    vector x = splat(0);
    UNROLL for (int i = 0; i < LANES; i++) {
        if (mask[i])
            x[i] = from[i];
    }
    return x;
}

XD_INLINE void store_where(mask_t mask, real *to, vector x) {
    UNROLL for (int i = 0; i < LANES; i++) {
        if (mask[i])
            to[i] = x[i];
    }
}

XD_INLINE vector load_pieces(const char *base, const int64_t at[]) {
    return INTRINSIC(vld1q)((const void *)(base + at[0]));
}

XD_INLINE void store_pieces(char *base, const int64_t at[], vector x) {
    INTRINSIC(vst1q)((void *)(base + at[0]), x);
}
