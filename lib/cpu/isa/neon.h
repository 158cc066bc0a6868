/* AArch64 NEON. The contract of an ISA's file is in lib/cpu/templates/kernel_tmpl.c. */
#include <arm_neon.h>

enum { VECTOR_BYTES = 16, REGISTERS = 32, TILE_VECTORS = 4, TRANSPOSE_DEPTH = 2 };

#if XD_BITS == 64

typedef float64x2_t vector;

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    (void)bytes;
    return vld1q_dup_f64(from);
}

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return vfmaq_f64(c, a, b);
}

XD_INLINE vector swap_pairs(vector x) {
    return vextq_f64(x, x, 1);
}

XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    const vector upper = vld1q_f64(from), lower = vld1q_f64(from + ld);
    out[0] = vzip1q_f64(upper, lower);
    out[1] = vzip2q_f64(upper, lower);
}

#elif defined(XD_INTEGER)

typedef int32x4_t vector;

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    return bytes == 8 ? vcombine_s32(vld1_s32(from), vld1_s32(from)) : vld1q_dup_s32(from);
}

#else

typedef float32x4_t vector;

XD_INLINE vector load_repeated(const real *from, const int bytes) {
    return bytes == 8 ? vcombine_f32(vld1_f32(from), vld1_f32(from)) : vld1q_dup_f32(from);
}

XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return vfmaq_f32(c, a, b);
}

XD_INLINE vector swap_pairs(vector x) {
    return vrev64q_f32(x);
}

XD_INLINE void load_transposed(const real *from, int64_t ld, vector out[TRANSPOSE_DEPTH]) {
    const vector upper = vcombine_f32(vld1_f32(from), vld1_f32(from + ld));
    const vector lower = vcombine_f32(vld1_f32(from + 2 * ld), vld1_f32(from + 3 * ld));
    out[0] = vuzp1q_f32(upper, lower);
    out[1] = vuzp2q_f32(upper, lower);
}

#endif

XD_INLINE void transpose_pieces(vector pair[2], const int bytes) {
    const vector x = pair[0], y = pair[1];
    if (bytes == 8) {
        pair[0] = (vector)vtrn1q_u64((uint64x2_t)x, (uint64x2_t)y);
        pair[1] = (vector)vtrn2q_u64((uint64x2_t)x, (uint64x2_t)y);
    } else {
        pair[0] = (vector)vtrn1q_u32((uint32x4_t)x, (uint32x4_t)y);
        pair[1] = (vector)vtrn2q_u32((uint32x4_t)x, (uint32x4_t)y);
    }
}

XD_INLINE vector in_register(vector x) {
    return x;
}
