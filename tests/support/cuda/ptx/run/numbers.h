/* Values and their bits. */
#ifndef XD_TESTS_SUPPORT_CUDA_PTX_RUN_NUMBERS_H
#define XD_TESTS_SUPPORT_CUDA_PTX_RUN_NUMBERS_H

#include <math.h>
#include <string.h>

#include "tests/support/cuda/ptx/instruction.h"

static inline uint64_t low_bits(uint64_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Extends to 64 bits, with the sign if the type has one. */
static inline uint64_t extend(uint64_t bits, type_t type) {
    const uint64_t mask = low_bits(type.bits), sign = type.family == SIGNED ? mask ^ mask >> 1 : 0;
    return ((bits & mask) ^ sign) - sign;
}

/* Compares two integers that have been through `extend`. */
static inline bool is_less(uint64_t a, uint64_t b, type_t type) {
    const uint64_t bias = type.family == SIGNED ? UINT64_C(1) << 63 : 0;
    return (a ^ bias) < (b ^ bias);
}

static inline double as_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float as_float(uint64_t bits) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Without a branch, so that loops over it vectorise. */
static inline float as_half(uint64_t bits) {
    const uint32_t magnitude = bits & 0x7fff, sign = (uint32_t)(bits & 0x8000) << 16;
    const uint32_t subnormal = float_bits((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t normal =
        (magnitude << 13) + ((magnitude < 0x7c00 ? 127U - 15 : 255U - 31) << 23);
    const uint32_t is_subnormal = -(uint32_t)(magnitude < 0x400);
    return as_float(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

static inline uint64_t half_bits(double value) {
    if (isnan(value))
        return 0x7fff;
    const uint64_t bits = double_bits(value), sign = bits >> 63 << 15;
    const int64_t found = (int64_t)(bits >> 52 & 0x7ff) - 1023,
                  exponent = found < -14 ? -14 : found;
    if (exponent > 15)
        return sign | 0x7c00;
    /* In units of the last place. A carry passes into the exponent, and on to infinity. */
    const double units = rint(fabs(value) * as_double((uint64_t)(1023 + 10 - exponent) << 52));
    return sign | (uint64_t)(((exponent + 14) << 10) + (int64_t)units);
}

#endif
