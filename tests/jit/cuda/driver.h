/* Calls the CUDA driver that xd has opened, which may be a real one. Any error fails the running
 * test. */
#ifndef XD_TESTS_JIT_CUDA_DRIVER_H
#define XD_TESTS_JIT_CUDA_DRIVER_H

#include "tests/support/test.h"

#include <cuda.h>
#include <dlfcn.h>

#define CU(name, ...)                                                                              \
    assert_int_equal((__extension__(__typeof__(&(name))) driver(#name))(__VA_ARGS__), CUDA_SUCCESS)

static inline void *driver(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW),
         *function = library ? dlsym(library, name) : NULL;
    assert_non_null(function);
    return function;
}

/* Makes the primary context of xd's device current, and has xd queue its work on a new stream. */
static inline CUstream use_new_stream(void) {
    CUdevice device;
    CUcontext context;
    CUstream stream;
    const char *chosen = getenv("XD_GPU_DEVICE");
    CU(cuDeviceGet, &device, chosen ? (int)strtol(chosen, NULL, 10) : 0);
    CU(cuDevicePrimaryCtxRetain, &context, device);
    CU(cuCtxSetCurrent, context);
    CU(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    xd_device_use_stream(stream);
    return stream;
}

#endif
