/* What the stand-in's tests and all their kernels share. */
#pragma once

typedef enum {
    NONE,
    NO_BARRIER,
    WARP_BARRIER,
    DIVERGENT,
    NO_STORE,
    OVERRUN,
    EARLY_REUSE,
    LATE_WAIT,
    WRONG_ORDER,
    UNSET_REGISTER,
} fault_t;

/* The parameter of every kernel. */
typedef struct {
    unsigned long long a, b, c;
    int n;
    fault_t fault;
} call_t;

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void

__device__ unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

__device__ unsigned short to_half(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}
#endif
