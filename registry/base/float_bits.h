/* Looks at floating-point numbers in ways that the caller's flushing of subnormal numbers cannot
 * change. The functions are pure, and raise no floating-point exception. */
#ifndef XD_REGISTRY_BASE_FLOAT_BITS_H
#define XD_REGISTRY_BASE_FLOAT_BITS_H

#include "registry/base/arith.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

XD_INLINE uint64_t xd_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* True for +0 and -0, and false for a subnormal number. */
XD_INLINE bool xd_is_zero(double value) {
    return xd_bits(value) << 1 == 0;
}

/* Converts to double, and keeps a subnormal value that a cast might flush to zero. */
static inline double xd_widen_exactly(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (bits << 1 >> FLT_MANT_DIG) /* a nonzero exponent: neither subnormal nor zero */
        return value;
    return (bits & INT32_MAX) * (bits >> 31 ? -0x1p-149 : 0x1p-149);
}

/* The inverse of xd_widen_exactly, for a value that a float holds exactly. */
static inline float xd_narrow_exactly(double value) {
    if (!isless(fabs(value), FLT_MIN))
        return (float)value;
    const uint32_t bits = (uint32_t)(fabs(value) * 0x1p149) | (signbit(value) ? 1U << 31 : 0);
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    return narrow;
}

/* The integer part of a number of 1 or more, but at most 2^62. Unlike a cast, it does not raise
 * FE_INEXACT. A smaller positive number gives 1. */
static inline uint64_t xd_integer_part(double value) {
    const uint64_t bits = xd_bits(value);
    const int64_t exponent = (int64_t)(bits >> 52) - 1023;
    return exponent >= 62 ? 1ULL << 62 : (bits << 11 | 1ULL << 63) >> (63 - xd_max(0, exponent));
}

#endif
