/* What the stand-ins for NVRTC and cuBLAS need of libcuda.so.1. Any thread may call. */
#ifndef XD_TESTS_CUDA_BRIDGE_H
#define XD_TESTS_CUDA_BRIDGE_H

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

/* Counts a call. Returns the code to fail it with, or 0. */
int stand_in_intercept(const char *function);

void stand_in_report(const char *function, const char *fault);

/* Copies both, so that cuModuleLoadData can find the PTX of this cubin. */
void stand_in_remember(const void *cubin, size_t size, const char *ptx);

/* A cuBLAS handle belongs to the context that was current when it was made. */
CUresult stand_in_create_blas(CUcontext *context);
void stand_in_destroy_blas(void);

typedef struct {
    CUdeviceptr address;
    long long ld, stride;
    bool transposed;
} blas_matrix_t;

/* A valid call with a C that is not empty. */
typedef struct {
    CUcontext context;
    size_t element_size;
    int m, n, k, count;
    double alpha, beta;
    blas_matrix_t a, b, c;
} blas_gemm_t;

CUresult stand_in_queue_gemm(const blas_gemm_t *gemm, CUstream stream);

#endif
