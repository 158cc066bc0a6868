/* Any CPU. The contract of an ISA's file is in lib/cpu/solve/kernel_tmpl.c. */
#define ONE_LANE

enum { LANES = 1, PIECE = 1, SWEEP_VECTORS = 2 };

typedef real vector;
typedef bool mask_t;

XD_INLINE vector splat(real x) {
    return x;
}

XD_INLINE vector fnmadd(vector a, vector b, vector c) {
#ifdef XD_UNFUSED
    return c - a * b;
#else
    return MATH(fma)(-a, b, c);
#endif
}

XD_INLINE vector root(vector x) {
    return MATH(sqrt)(x);
}

XD_INLINE vector magnitude(vector x) {
    return MATH(fabs)(x);
}

XD_INLINE vector larger(vector x, vector y) {
    return x > y ? x : y;
}

XD_INLINE mask_t greater(vector x, vector y) {
    return isgreater(x, y);
}

XD_INLINE mask_t at_least(vector x, vector y) {
    return isgreaterequal(x, y);
}

XD_INLINE mask_t equal(vector x, vector y) {
    return x == y;
}

XD_INLINE mask_t mask_of(unsigned bits) {
    return bits & 1;
}

XD_INLINE unsigned bits_of(mask_t mask) {
    return mask;
}

XD_INLINE vector blend(mask_t mask, vector x, vector y) {
    return mask ? x : y;
}

XD_INLINE vector load_where(mask_t mask, const real *from) {
    return mask ? *from : 0;
}

XD_INLINE void store_where(mask_t mask, real *to, vector x) {
    if (mask)
        *to = x;
}

XD_INLINE vector load_pieces(const char *base, const int64_t at[]) {
    return *(const real *)(base + at[0]);
}

XD_INLINE void store_pieces(char *base, const int64_t at[], vector x) {
    *(real *)(base + at[0]) = x;
}
