/* The stand-in for cuBLAS's batched LU, which only the benchmark calls. It works on the host and
 * waits, as if the handle had the default stream. */
#include <cublas_api.h>
#include <math.h>

#include "tests/support/cuda/bridge.h"

enum { MOST_N = 32 };

static int factor(double a[MOST_N][MOST_N], int n, int ipiv[]) {
    int info = 0;
    for (int k = 0; k < n; k++) {
        int p = k;
        for (int i = k + 1; i < n; i++)
            p = fabs(a[k][i]) > fabs(a[k][p]) ? i : p;
        ipiv[k] = p + 1;
        for (int j = 0; j < n; j++) {
            const double kept = a[j][k];
            a[j][k] = a[j][p];
            a[j][p] = kept;
        }
        info = a[k][k] == 0 && info == 0 ? k + 1 : info;
        for (int i = k + 1; i < n && a[k][k] != 0; i++) {
            a[k][i] /= a[k][k];
            for (int j = k + 1; j < n; j++)
                a[j][i] -= a[k][i] * a[j][k];
        }
    }
    return info;
}

static bool move_column(double column[], CUdeviceptr at, int n, size_t size, bool out) {
    float narrow[MOST_N] = {0};
    void *host = size == sizeof(float) ? (void *)narrow : column;
    for (int i = 0; out && i < n; i++)
        narrow[i] = (float)column[i];
    if (out ? cuMemcpyHtoD(at, host, (size_t)n * size) : cuMemcpyDtoH(host, at, (size_t)n * size))
        return false;
    for (int i = 0; !out && host == narrow && i < n; i++)
        column[i] = narrow[i];
    return true;
}

static cublasStatus_t getrf(cublasHandle_t handle, size_t size, int n, CUdeviceptr pointers,
                            int lda, CUdeviceptr ipiv, CUdeviceptr info, int count) {
    if (!handle || n < 0 || n > MOST_N || lda < n || count < 0) {
        stand_in_report("cuBLAS's LU", "an argument is invalid, or n is over 32");
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    bool ok = true;
    for (size_t item = 0; ok && item < (size_t)count; item++) {
        double a[MOST_N][MOST_N] = {{0}};
        int pivots[MOST_N];
        CUdeviceptr at = 0;
        ok = !cuMemcpyDtoH(&at, pointers + item * sizeof at, sizeof at);
        for (int j = 0; ok && j < n; j++)
            ok = move_column(a[j], at + (size_t)j * (size_t)lda * size, n, size, false);
        const int result = factor(a, n, pivots);
        for (int j = 0; ok && j < n; j++)
            ok = move_column(a[j], at + (size_t)j * (size_t)lda * size, n, size, true);
        const size_t bytes = (size_t)n * sizeof *pivots;
        ok = ok && !cuMemcpyHtoD(ipiv + item * bytes, pivots, bytes) &&
             !cuMemcpyHtoD(info + item * sizeof result, &result, sizeof result);
    }
    return ok ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

// NOLINTBEGIN(readability-non-const-parameter): the prototypes are cuBLAS's

cublasStatus_t cublasDgetrfBatched(cublasHandle_t handle, int n, double *const a[], int lda,
                                   int *ipiv, int *info, int count) {
    return getrf(handle, sizeof(double), n, (uintptr_t)a, lda, (uintptr_t)ipiv, (uintptr_t)info,
                 count);
}

cublasStatus_t cublasSgetrfBatched(cublasHandle_t handle, int n, float *const a[], int lda,
                                   int *ipiv, int *info, int count) {
    return getrf(handle, sizeof(float), n, (uintptr_t)a, lda, (uintptr_t)ipiv, (uintptr_t)info,
                 count);
}

// NOLINTEND(readability-non-const-parameter)
