/* Scalar operations, in the C that CUDA accepts too: interpreter.c includes this file to get the
 * host compiler's answers. */
#include "common.cu"

enum { RESULTS = 30 };

#ifdef __CUDACC__
#define PORTABLE __device__
#else
#include <math.h>
#include <string.h>
#define PORTABLE static
#endif

typedef unsigned long long word_t;

PORTABLE word_t *mix_integers(word_t a, word_t b, word_t *out) {
    const long long p = (long long)a, q = (long long)b >> (a & 31);
    const unsigned u = (unsigned)a, v = (unsigned)b, shift = v & 31;
    const int i = (int)u, j = (int)v >> (a & 15);
    *out++ = a * b + (a - ~b) + (a << shift ^ a >> (b & 63));
    *out++ = (word_t)(p >> shift) + (word_t)((long long)i * j) + (word_t)u * v;
    *out++ = a / (b >> shift | 1) + a % (v | 1);
    *out++ = (word_t)(p / (q | 1)) + (word_t)(p % (q | 1));
    *out++ = (word_t)(i / (j | 1)) ^ (word_t)(i % (j | 1));
    *out++ = a / 7 + (word_t)(p / 11) + u / 13 + (word_t)(i / 37);
    *out++ = (word_t)(i < j ? i : j) + (u > v ? u : v) + (word_t)(p > q ? p : q);
    *out++ = (word_t)(j < 0 ? -j : j) + (word_t)(i >> shift) + (u >> shift);
    *out++ = (u << shift | u >> (-shift & 31)) ^ (u >> 7 | v << 25);
    *out++ = (u >> 5 & 0x3ff) + (word_t)((int)(v << 7) >> 20) + (a >> 13 & 0xfffff);
    *out++ = (u & ~0xff0U) | (v << 4 & 0xff0);
    *out++ = u << 24 | (u << 8 & 0xff0000) | (u >> 8 & 0xff00) | u >> 24;
    *out++ = (word_t)((short)a * (short)b) + (word_t)(signed char)a + (unsigned short)a / 9U;
    *out++ = (i <= j ? 1U : 0) + (u >= v ? 2 : 0) + (p > q ? 4 : 0) + (a < b ? 8 : 0);
    return out;
}

PORTABLE word_t double_word(double value) {
    word_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value == value ? bits : 0; /* NOLINT(misc-redundant-expression) */
}

/* Every exponent occurs, so some results are subnormal and some infinite. */
PORTABLE void mix(word_t a, word_t b, word_t *out) {
    double x, y;
    float f, g;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    memcpy(&f, &a, sizeof f);
    memcpy(&g, &b, sizeof g);
    const double fraction = (int)a * 0x1p-20;
    out = mix_integers(a, b, out);
    *out++ = double_word(x * y);
    *out++ = double_word(fma(x, y, -(x * y)));
    *out++ = double_word(fabs(x) - y + fraction);
    *out++ = double_word(x / y);
    *out++ = double_word(f * g);
    *out++ = double_word(fmaf(f, g, -(f * g)));
    *out++ = double_word(f / g - f);
    *out++ = double_word(1 / sqrtf(fabsf(f)));
    *out++ = double_word(copysign(fmin(x * 2, fraction), y));
    *out++ = double_word(fmaxf(f * 2, g * 2));
    *out++ = double_word((float)x);
    *out++ = double_word((float)a + (float)(int)b);
    *out++ = double_word((double)(long long)a + (unsigned)b);
    *out++ = double_word(rint(fraction) + 3 * floor(fraction) + 9 * ceil(fraction));
    *out++ = (word_t)(int)fraction + (word_t)fabs(fraction);
    *out++ = (x < y ? 1U : 0) + (f <= g ? 0 : 2) + (f != g ? 4 : 0) + (f >= g ? 8 : 0);
}

#ifdef __CUDACC__
KERNEL arithmetic(call_t call) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    mix(((const word_t *)call.a)[i], ((const word_t *)call.b)[i], (word_t *)call.c + RESULTS * i);
}

#define TRY(text) asm(text : "=r"(*out++) : "r"(0x8899aabb), "r"(0x00112233))

/* Instructions that not every compiler picks for the code above. */
KERNEL move_bits(call_t call) {
    unsigned *out = (unsigned *)call.c;
    TRY("bfe.u32 %0, %1, 4, 8;");
    TRY("bfe.s32 %0, %1, 4, 8;");
    TRY("bfe.s32 %0, %1, 28, 8;");
    TRY("bfi.b32 %0, %2, %1, 28, 8;");
    TRY("prmt.b32 %0, %1, %2, 0x8c53;");
    TRY("shf.l.wrap.b32 %0, %1, %2, 40;");
    TRY("shf.r.clamp.b32 %0, %1, %2, 40;");
    TRY("shr.s32 %0, %1, 40;");
    TRY("clz.b32 %0, %2;");
    TRY("popc.b32 %0, %2;");
    TRY("{ .reg .b16 low, high; mov.b32 {low, high}, %1; mov.b32 %0, {high, low}; }");
}

KERNEL exchange(call_t call) {
    const unsigned lane = threadIdx.x, square = lane * lane;
    unsigned *out = (unsigned *)call.c + 3 * lane;
    if (call.fault == DIVERGENT && lane == 5)
        return;
    out[0] = __shfl_sync(~0U, square, 11, 8);
    out[1] = __shfl_xor_sync(~0U, square, 6);
    out[2] = __reduce_max_sync(~0U, square << 24);
}

/* Through f16 and back. */
KERNEL round_to_half(call_t call) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(to_half(((const double *)call.a)[threadIdx.x])));
    ((double *)call.c)[threadIdx.x] = value;
}

#ifdef UNKNOWN
KERNEL sine(call_t call) {
    *(float *)call.c = __sinf(call.n);
}
#endif
#endif
