// f64 GEMM in double-float arithmetic: a number is the unevaluated sum of two f32. The algorithms
// rely on each operation being rounded exactly as written, which only `precise` promises.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "vulkan/binary64.glsl"
#include "vulkan/wide.glsl"

#define real vec2
const bool SCALED = true;

// A line's largest element is scaled to about 2^TOP. Long sums of products then stay below 2^128,
// and the rounding errors of the smallest products stay normal numbers.
const int TOP = 48;

real zero() { return vec2(0); }
stored padding(int side) { return uvec2(0u); }

// Dekker's fast two-sum, which needs |high| >= |low|.
real renormalised(float high, float low) {
    PRECISE float sum = high + low;
    PRECISE float error = low - (sum - high);
    return vec2(sum, error);
}

real decode(stored x, int line_exponent) {
    uint head = x.y & 0x80000000u | uint(127 + TOP + biased_exponent(x) - line_exponent) << 23;
    float high = uintBitsToFloat(head | (x.y & 0xfffffu) << 3 | x.x >> 29);
    float low = float(x.x & 0x1fffffffu) * uintBitsToFloat(head - (52u << 23));
    return is_zero(x) ? zero() : renormalised(high, low);
}

real add(real x, real y) {
    PRECISE float sum = x.x + y.x;
    PRECISE float share = sum - x.x;
    PRECISE float error = (x.x - (sum - share)) + (y.x - share) + (x.y + y.y);
    return renormalised(sum, error);
}

// The upper 12 bits of x's significand. A mask takes them, because Veltkamp's split can overflow.
float upper_half(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }

// The rounding error of product = a * b. Vulkan does not promise that fma() rounds once, so there
// are two forms, and the probe decides which one is used.
float product_error(float a, float b, float product) {
    PRECISE float error;
    if (REFINED != 0) {
        error = fma(a, b, -product);
    } else {
        PRECISE float a_high = upper_half(a), a_low = a - a_high;
        PRECISE float b_high = upper_half(b), b_low = b - b_high;
        error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    }
    return error;
}

real multiply_add(real a, real b, real sum) {
    PRECISE float product = a.x * b.x;
    return add(sum, vec2(product, fma(a.x, b.y, fma(a.y, b.x, product_error(a.x, b.x, product)))));
}

bool reads_c(GemmArgs p, bool first) { return !first || !is_zero(uvec2(p.beta, p.beta_high)); }

stored merge(GemmArgs p, real sum, int exponents, stored c, bool first) {
    const uvec2 one = uvec2(0u, 0x3ff00000u);
    uvec2 beta = first ? uvec2(p.beta, p.beta_high) : one;
    if (biased_exponent(c) == NOT_FINITE)
        return uvec2(c.x, c.y ^ beta.y & 0x80000000u);
    int scale = exponents - 2 * (1023 + TOP);
    Wide total = wide_sum(from_f32(sum.x, scale), from_f32(sum.y, scale));
    return to_f64(wide_sum(wide_product(from_f64(uvec2(p.alpha, p.alpha_high)), total),
                           wide_product(from_f64(beta), from_f64(c))));
}

// No product with an epilogue comes here.
stored finished(GemmArgs p, stored x, int row, int col) { return x; }

#include "common/panel.h"
#include "common/tile.h"

void main() { run_block(args, block_number(), int(gl_LocalInvocationIndex)); }
