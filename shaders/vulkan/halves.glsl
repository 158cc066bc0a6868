// Loads and stores for operands of 32 or 16 bits, as HALVES and NARROW_C say. The includer defines
// FROM_WORD and TO_WORD, which convert the bits of an f32 to `stored` and back.
#include "common/half.h"

layout(binding = 0) readonly buffer HalfA { uint16_t a_halves[]; };
layout(binding = 1) readonly buffer HalfB { uint16_t b_halves[]; };
layout(binding = 2) buffer HalfC { uint16_t c_halves[]; };

stored widened(uint bits) {
    return FROM_WORD(HALVES == 2 ? bits << 16 : floatBitsToUint(unpackHalf2x16(bits).x));
}

// These use `if`, because ?: may evaluate both loads, one of which can be out of bounds.
stored load_a(place at) {
    if (HALVES != 0)
        return widened(uint(a_halves[at]));
    return a_data[at];
}

stored load_b(place at) {
    if (HALVES != 0)
        return widened(uint(b_halves[at]));
    return b_data[at];
}

stored load_c(place at) {
    if (NARROW_C != 0)
        return widened(uint(c_halves[at]));
    return c_data[at];
}

void store_c(place at, stored x) {
    if (NARROW_C != 0)
        c_halves[at] = uint16_t(half_bits(TO_WORD(x)));
    else
        c_data[at] = x;
}
