/* Conversions between f32 and f16 or bf16. They are pure and use integer arithmetic, so they raise
 * no floating-point exception and ignore the rounding mode. */
#ifndef XD_REGISTRY_BASE_HALF_H
#define XD_REGISTRY_BASE_HALF_H

#include "registry/base/arith.h"

/* All take or give the bits of an f32. Narrowing rounds to nearest, ties to even. */

XD_INLINE uint32_t xd_from_bf16(uint16_t x) {
    return (uint32_t)x << 16;
}

XD_INLINE uint16_t xd_to_bf16(uint32_t x) {
    const int is_nan = (int32_t)(x & 0x7fffffff) > 0x7f800000;
    return (uint16_t)((is_nan ? x | 0x400000 : x + 0x7fff + (x >> 16 & 1)) >> 16);
}

static inline uint32_t xd_from_f16(uint16_t x) {
    const uint32_t sign = (uint32_t)(x & 0x8000) << 16, magnitude = x & 0x7fff;
    if (magnitude >= 0x7c00)
        return sign | 0x7f800000 | magnitude << 13;
    if (magnitude == 0)
        return sign;
    const uint32_t shift = (uint32_t)xd_max(0, __builtin_clz(magnitude) - 21); /* if subnormal */
    return sign | ((magnitude << (13 + shift)) + ((127 - 15 - shift) << 23));
}

static inline uint16_t xd_to_f16(uint32_t x) {
    const uint32_t sign = x >> 16 & 0x8000, magnitude = x & 0x7fffffff;
    const int exponent = (int)(magnitude >> 23) - (127 - 15);
    if (magnitude > 0x7f800000)
        return (uint16_t)(sign | 0x7e00);
    const int shift = (int)xd_min(25, 13 + xd_max(0, 1 - exponent));
    const uint32_t mantissa = (magnitude & 0x7fffff) | 0x800000;
    const uint32_t rounded =
        (mantissa + (1U << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift;
    return (uint16_t)(sign | xd_min(0x7c00, (xd_max(0, exponent - 1) << 10) + rounded));
}

#endif
