/* Part of avx512.h and avx2.h: the primitives that differ only in the prefix of their intrinsic. */

XD_INLINE vector splat(real x) {
    return INTRINSIC(set1)(x);
}

XD_INLINE vector fnmadd(vector a, vector b, vector c) {
    return INTRINSIC(fnmadd)(a, b, c);
}

XD_INLINE vector root(vector x) {
    return INTRINSIC(sqrt)(x);
}

XD_INLINE vector larger(vector x, vector y) {
    return INTRINSIC(max)(x, y);
}

XD_INLINE mask_t greater(vector x, vector y) {
    return COMPARE(x, y, _CMP_GT_OQ);
}

XD_INLINE mask_t at_least(vector x, vector y) {
    return COMPARE(x, y, _CMP_GE_OQ);
}

XD_INLINE mask_t equal(vector x, vector y) {
    return COMPARE(x, y, _CMP_EQ_OQ);
}
