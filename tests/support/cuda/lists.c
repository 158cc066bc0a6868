/* The stand-ins for cuBLAS's GEMMs on lists of pointers, which only the benchmark calls. They read
 * the lists at once, as if the handle had the default stream, and queue the items one by one. */
#include <cublas_api.h>
#include <stdlib.h>

#include "tests/support/cuda/bridge.h"

static int by_address(const void *x, const void *y) {
    const uintptr_t first = *(const uintptr_t *)x, second = *(const uintptr_t *)y;
    return (first > second) - (first < second);
}

/* Sorts the list. */
static bool has_repeats(double *list[], size_t count) {
    qsort((void *)list, count, sizeof *list, by_address);
    for (size_t i = 1; i < count; i++)
        if (list[i] == list[i - 1])
            return true;
    return false;
}

/* The headers of older toolkits lack it. */
// NOLINTNEXTLINE(readability-redundant-declaration)
cublasStatus_t cublasDgemmGroupedBatched(cublasHandle_t, const cublasOperation_t[],
                                         const cublasOperation_t[], const int[], const int[],
                                         const int[], const double[], const double *const[],
                                         const int[], const double *const[], const int[],
                                         const double[], double *const[], const int[], int,
                                         const int[]);

cublasStatus_t cublasDgemmGroupedBatched(cublasHandle_t handle, const cublasOperation_t op_a[],
                                         const cublasOperation_t op_b[], const int m[],
                                         const int n[], const int k[], const double alpha[],
                                         const double *const a[], const int lda[],
                                         const double *const b[], const int ldb[],
                                         const double beta[], double *const c[], const int ldc[],
                                         int groups, const int sizes[]) {
    size_t count = 0;
    for (int g = 0; g < groups; g++)
        count += (size_t)sizes[g];
    double **host = (double **)calloc(3 * count + 1, sizeof *host);
    const uintptr_t lists[] = {(uintptr_t)a, (uintptr_t)b, (uintptr_t)c};
    cublasStatus_t status = host ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
    for (size_t x = 0; x < 3 && !status; x++)
        if (cuMemcpyDtoH((void *)(host + x * count), lists[x], count * sizeof *host))
            status = CUBLAS_STATUS_EXECUTION_FAILED;
    for (size_t g = 0, at = 0; g < (size_t)groups && !status; g++)
        for (int i = 0; i < sizes[g] && !status; i++, at++)
            status = cublasDgemm_v2(handle, op_a[g], op_b[g], m[g], n[g], k[g], &alpha[g], host[at],
                                    lda[g], host[count + at], ldb[g], &beta[g],
                                    host[2 * count + at], ldc[g]);
    if (!status && has_repeats(host + 2 * count, count)) {
        stand_in_report(__func__, "two items share one C");
        status = CUBLAS_STATUS_INVALID_VALUE;
    }
    free((void *)host);
    return status;
}

cublasStatus_t cublasDgemmBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                  cublasOperation_t op_b, int m, int n, int k, const double *alpha,
                                  const double *const a[], int lda, const double *const b[],
                                  int ldb, const double *beta, double *const c[], int ldc,
                                  int count) {
    return cublasDgemmGroupedBatched(handle, &op_a, &op_b, &m, &n, &k, alpha, a, &lda, b, &ldb,
                                     beta, c, &ldc, 1, &count);
}
