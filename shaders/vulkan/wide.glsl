// Software floating point in 32-bit integers: finite numbers with a 63-bit mantissa and an int for
// an exponent. df64.comp updates C in this format, so that alpha, beta and C keep f64's range and
// precision.

struct Wide {
    uvec2 mantissa; // low word first; the highest set bit is 62, unless the number is zero
    int exponent;   // the number is mantissa * 2^exponent
    bool negative;
};

const int EXPONENT_OF_ZERO = -(1 << 20);

uvec2 shifted_right(uvec2 x, int bits) {
    if (bits >= 32)
        return uvec2(bits >= 64 ? 0u : x.y >> (bits & 31), 0u);
    return uvec2(x.x >> bits | x.y << 1 << (31 - bits), x.y >> bits);
}

uvec2 shifted_left(uvec2 x, int bits) {
    if (bits >= 32)
        return uvec2(0u, x.x << (bits & 31));
    return uvec2(x.x << bits, x.y << bits | x.x >> 1 >> (31 - bits));
}

uvec2 plus(uvec2 x, uvec2 y) {
    uint low = x.x + y.x;
    return uvec2(low, x.y + y.y + uint(low < x.x));
}

uvec2 negated(uvec2 x) { return plus(~x, uvec2(1u, 0u)); }

Wide normalised(uvec2 mantissa, int exponent, bool negative) {
    int top = mantissa.y != 0u ? 32 + findMSB(mantissa.y) : findMSB(mantissa.x);
    mantissa = top == 63 ? shifted_right(mantissa, 1) : shifted_left(mantissa, 62 - top);
    return Wide(mantissa, top < 0 ? EXPONENT_OF_ZERO : exponent + top - 62, negative);
}

Wide from_f64(uvec2 x) {
    int exponent = biased_exponent(x);
    uvec2 mantissa = uvec2(x.x, x.y & 0xfffffu | uint(exponent != 0) << 20);
    return normalised(mantissa, max(exponent, 1) - 1075, x.y >> 31 != 0u);
}

// x times 2^scale. A subnormal x counts as zero.
Wide from_f32(float x, int scale) {
    uint bits = floatBitsToUint(x);
    int exponent = int(bits >> 23) & 255;
    uint mantissa = exponent != 0 ? bits << 9 >> 2 | 1u << 30 : 0u;
    return Wide(uvec2(0u, mantissa), exponent != 0 ? exponent - 127 - 62 + scale : EXPONENT_OF_ZERO,
                bits >> 31 != 0u);
}

Wide wide_sum(Wide x, Wide y) {
    int exponent = max(x.exponent, y.exponent);
    uvec2 first = shifted_right(x.mantissa, exponent - x.exponent);
    uvec2 second = shifted_right(y.mantissa, exponent - y.exponent);
    bool opposed = x.negative != y.negative;
    uvec2 total = plus(first, opposed ? negated(second) : second);
    bool turned = opposed && total.y >> 31 != 0u, cancelled = opposed && total == uvec2(0u);
    return normalised(turned ? negated(total) : total, exponent, !cancelled && x.negative != turned);
}

// Forms only the high half of the product, without the carries from the low half. About 59 bits are
// right.
Wide wide_product(Wide x, Wide y) {
    uvec2 high, left, right;
    umulExtended(x.mantissa.y, y.mantissa.y, high.y, high.x);
    umulExtended(x.mantissa.y, y.mantissa.x, left.y, left.x);
    umulExtended(x.mantissa.x, y.mantissa.y, right.y, right.x);
    return normalised(plus(plus(high, uvec2(left.y, 0u)), uvec2(right.y, 0u)),
                      x.exponent + y.exponent + 64, x.negative != y.negative);
}

uvec2 to_f64(Wide x) {
    int exponent = x.exponent + 62 + 1023;
    uvec2 halves = shifted_right(x.mantissa, 9 + max(0, 1 - exponent));
    uvec2 bits = shifted_right(plus(halves, uvec2(1u, 0u)), 1);
    bits.y += uint(max(exponent, 1) - 1) << 20; // the mantissa's leading one adds the rest
    if (exponent >= NOT_FINITE)
        bits = uvec2(0u, uint(NOT_FINITE) << 20);
    return uvec2(bits.x, bits.y | uint(x.negative) << 31);
}
