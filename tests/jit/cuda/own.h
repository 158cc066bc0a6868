/* What a program does with the CUDA driver itself. Any error fails the running test. */
#ifndef XD_TESTS_JIT_CUDA_OWN_H
#define XD_TESTS_JIT_CUDA_OWN_H

#include "tests/jit/gpu/fixture/fixture.h"
#include "tests/support/cuda/stand_in.h"

#include <cuda.h>

#define CU(call) assert_int_equal(call, CUDA_SUCCESS)

/* Retains a device's primary context, and makes it current. */
static inline CUcontext use_device(int number) {
    CUcontext context;
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, number));
    CU(cuCtxSetCurrent(context));
    return context;
}

/* A copy of a matrix, in memory from cuMemAlloc. */
static inline void *own_copy(const matrix_t *x) {
    CUdeviceptr address;
    CU(cuMemAlloc(&address, extent_of(x)));
    CU(cuMemcpyHtoD(address, x->data, extent_of(x)));
    return xd_pointer(address);
}

#endif
