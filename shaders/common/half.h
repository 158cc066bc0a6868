/* Rounds the bits of an f32 to those of the nearest f16 or bf16, whichever HALVES names. It works
 * in integers, because a device's own conversion may truncate, or flush subnormals. */

/* x >> shift, rounded to nearest, with ties to even. */
uint shifted_to_nearest(uint x, int shift) {
    return (x + (1u << (shift - 1)) - 1u + ((x >> shift) & 1u)) >> shift;
}

uint half_bits(uint x) {
    uint sign = (x >> 16) & 0x8000u, magnitude = x & 0x7fffffffu;
    if (magnitude > 0x7f800000u)
        return 0x7fffu;
    if (HALVES == 2)
        return sign | shifted_to_nearest(magnitude, 16);
    int exponent = int(magnitude >> 23) - (127 - 15);
    uint mantissa =
        shifted_to_nearest((x & 0x7fffffu) | 0x800000u, min(25, 13 + max(0, 1 - exponent)));
    return sign | min(0x7c00u, uint(max(0, exponent - 1) << 10) + mantissa);
}
