// The types, macros and functions that shaders/common needs, for CUDA, and the kernel's entry
// point. It includes no header of the toolkit, which users may lack.

#define SHARED __shared__ __align__(32)
#define INOUT
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define PRECISE // nothing is contracted or reordered under --fmad=false

#define CONSTANT(id, name) const int name = VALUE_##id;
#include "common/constants.h"

typedef unsigned uint;

// `stored` is the type of an element. If the includer defines COMPLEX, it is a pair of `component`.
#if BITS == 64 && defined(COMPLEX)
typedef double component;
typedef double2 stored;
#elif defined(COMPLEX)
typedef float component;
typedef float2 stored;
#elif BITS == 64
typedef double stored;
#else
typedef float stored;
#endif

#ifdef COMPLEX
stored pair(component x, component y) {
    return {x, y};
}
#endif

#if BITS == 64
double from_bits(uint low, uint high) {
    return __hiloint2double(int(high), int(low));
}
#else
float from_bits(uint low, uint) {
    return __uint_as_float(low);
}

uint to_bits(float x) {
    return __float_as_uint(x);
}
#endif

// A `place` is the address of an element of A or B, and a `c_place` of C. VALUE_29 is HALVES and
// VALUE_30 is NARROW_C, in the form that the preprocessor can test.
#if VALUE_29
typedef unsigned short *place;
#else
typedef stored *place;
#endif
#if VALUE_30
typedef unsigned short *c_place;
#else
typedef stored *c_place;
#endif
typedef long long offset;
typedef const offset *table_place;
typedef int *exponent_place;
typedef const stored *bias_place;
#define EPILOGUE(p) p.epilogue
#define WIDE(type, name) type name
#define FROM_WIDE(bits) from_bits(uint(bits), uint((bits) >> 32))
#define MODE(name, value) const int name = value;
#include "common/arguments.h"

#include "common/half.h"

stored widened(stored x) {
    return x;
}

float widened(unsigned short bits) {
    float x = __uint_as_float(uint(bits) << 16);
    if (HALVES == 1)
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

stored load_a(place at) {
    return widened(__ldg(at));
}

stored load_b(place at) {
    return widened(__ldg(at));
}

stored load_c(c_place at) {
    return widened(*at);
}

stored load_bias(bias_place at) {
    return __ldg(at);
}

void prefetch_c(c_place at) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(at)));
}

void store_c(stored *at, stored x) {
    *at = x;
}

void store_c(unsigned short *at, float x) {
    *at = half_bits(__float_as_uint(x));
}

offset load_table(table_place at) {
    return *at;
}

// The int that lies `index` ints after a word of the table.
int load_int(table_place at, offset index) {
    return __ldg((const int *)at + index);
}

// The pointer that lies there, as an offset from a base of null.
offset load_pointer(table_place at, offset index) {
    return __ldg((const unsigned long long *)((const int *)at + index)) / sizeof(stored);
}

int load_exponent(exponent_place at) {
    return *at;
}

void store_exponent(exponent_place at, int x) {
    *at = x;
}

void raise_flag(exponent_place at) {
    atomicOr(at, 1);
}

void sync_block() {
    __syncthreads();
}

// Returns x, but hides that from the optimiser, which would otherwise hoist everything derived from
// x out of the outermost loop, and spill it.
int opaque(int x) {
    asm volatile("" : "+r"(x));
    return x;
}

uint shared_address(const void *pointer) {
    return uint(__cvta_generic_to_shared(pointer));
}

#include "common/job.h"

void run_block(ARGS args, int block, int thread);

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS) xd_kernel(ARGS args) {
    run_block(args, int(blockIdx.x), int(threadIdx.x));
}
