/* What the stand-ins for NVRTC and cuBLAS need of libcuda.so.1. Any thread may call. */
#ifndef XD_TESTS_CUDA_BRIDGE_H
#define XD_TESTS_CUDA_BRIDGE_H

#include <cuda.h>
#include <elf.h>
#include <library_types.h>
#include <stdbool.h>
#include <string.h>

/* Counts a call. Returns the code to fail it with, or 0. */
int stand_in_intercept(const char *function);

void stand_in_report(const char *function, const char *fault);

/* A cubin holds no PTX, so NVRTC's stand-in appends this mark, a zero byte and the PTX. */
#define PTX_MARK "PTX for the stand-in"

/* The bytes of a cubin, which ends with its section headers or its program headers. */
static inline size_t cubin_size(const void *cubin) {
    Elf64_Ehdr h;
    memcpy(&h, cubin, sizeof h);
    const size_t sections = h.e_shoff + (size_t)h.e_shnum * h.e_shentsize,
                 segments = h.e_phoff + (size_t)h.e_phnum * h.e_phentsize;
    return sections > segments ? sections : segments;
}

/* A cuBLAS handle belongs to the context that was current when it was made. */
CUresult stand_in_create_blas(CUcontext *context);
void stand_in_destroy_blas(void);

typedef struct {
    CUdeviceptr address;
    long long ld, stride;
    bool transposed, conjugated;
    cudaDataType type;
} blas_matrix_t;

/* A cuBLAS GEMM whose arguments have been checked, and whose C is not empty. */
typedef struct {
    CUcontext context;
    bool fixed_point; /* f64 is emulated: a row of op(A) or a column of op(B) shares an exponent */
    int m, n, k, count;
    double _Complex alpha, beta;
    blas_matrix_t a, b, c;
} blas_gemm_t;

CUresult stand_in_queue_gemm(const blas_gemm_t *gemm, CUstream stream);

#endif
