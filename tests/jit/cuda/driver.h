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

#endif
