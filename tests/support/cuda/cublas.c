/* A stand-in for libcublas. It checks the arguments, and leaves the arithmetic to driver/blas.c. */
#include <cublas_api.h>
#include <sched.h>
#include <stdatomic.h>

#include "tests/support/cuda/bridge.h"

enum { MAX_HANDLES = 1024 };

typedef enum { UNUSED, IDLE, BUSY } state_t;

static struct cublasContext {
    _Atomic state_t state;
    CUcontext context;
    CUstream stream;
} handles[MAX_HANDLES];

static cublasStatus_t refuse(const char *function, const char *fault, cublasStatus_t status) {
    stand_in_report(function, fault);
    return status;
}

/* On success the handle is marked busy, and the caller must clear the mark. */
static cublasStatus_t claim(const char *function, cublasHandle_t handle) {
    const int injected = stand_in_intercept(function);
    if (injected)
        return (cublasStatus_t)injected;
    const size_t index = ((uintptr_t)handle - (uintptr_t)handles) / sizeof *handles % MAX_HANDLES;
    state_t state = handle == &handles[index] ? IDLE : UNUSED;
    if (state == IDLE && atomic_compare_exchange_strong(&handles[index].state, &state, BUSY)) {
        sched_yield(); /* so that a thread that shares the handle is caught */
        return CUBLAS_STATUS_SUCCESS;
    }
    if (state == BUSY)
        return refuse(function, "two threads use one handle at once", CUBLAS_STATUS_INTERNAL_ERROR);
    return refuse(function, "a handle is stale, or was never made", CUBLAS_STATUS_NOT_INITIALIZED);
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    static atomic_uint taken;
    const int injected = stand_in_intercept(__func__);
    if (injected)
        return (cublasStatus_t)injected;
    CUcontext context;
    if (stand_in_create_blas(&context))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    for (int tries = 0; tries < MAX_HANDLES; tries++) {
        cublasHandle_t candidate = &handles[taken++ % MAX_HANDLES];
        if (atomic_compare_exchange_strong(&candidate->state, &(state_t){UNUSED}, IDLE)) {
            candidate->context = context;
            candidate->stream = NULL;
            *handle = candidate;
            return CUBLAS_STATUS_SUCCESS;
        }
    }
    stand_in_destroy_blas();
    return CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    const cublasStatus_t status = claim(__func__, handle);
    if (status)
        return status;
    stand_in_destroy_blas();
    handle->state = UNUSED;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    const cublasStatus_t status = claim(__func__, handle);
    if (status)
        return status;
    handle->stream = stream;
    handle->state = IDLE;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED: return "cuBLAS is not initialised";
    case CUBLAS_STATUS_ALLOC_FAILED: return "cuBLAS is out of memory";
    case CUBLAS_STATUS_INVALID_VALUE: return "an argument is invalid";
    case CUBLAS_STATUS_EXECUTION_FAILED: return "a kernel could not be launched";
    case CUBLAS_STATUS_INTERNAL_ERROR: return "an internal error";
    case CUBLAS_STATUS_NOT_SUPPORTED: return "not supported";
    default: return "unknown status";
    }
}

/* An unknown operation gets a leading dimension that no call accepts. */
static blas_matrix_t matrix(const void *address, cublasOperation_t op, int ld, long long stride) {
    const bool known = op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C;
    return (blas_matrix_t){(uintptr_t)address, known ? ld : 0, stride, op != CUBLAS_OP_N};
}

static bool is_valid(const blas_matrix_t *matrix, int rows, int columns) {
    return rows >= 0 && matrix->ld >= 1 && matrix->ld >= (matrix->transposed ? columns : rows);
}

static cublasStatus_t check_and_queue(const char *function, const blas_gemm_t *call,
                                      CUstream stream) {
    if (call->n < 0 || call->count < 0 || !is_valid(&call->a, call->m, call->k) ||
        !is_valid(&call->b, call->k, call->n) || !is_valid(&call->c, call->m, call->n))
        return refuse(function, "an argument is invalid", CUBLAS_STATUS_INVALID_VALUE);
    if (call->m == 0 || call->n == 0 || call->count == 0)
        return CUBLAS_STATUS_SUCCESS;
    if (call->count > 1 && call->c.stride == 0)
        return refuse(function, "the items share one C", CUBLAS_STATUS_INVALID_VALUE);
    const CUresult error = stand_in_queue_gemm(call, stream);
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

static double scalar(const void *pointer, size_t size) {
    return size == sizeof(float) ? *(const float *)pointer : *(const double *)pointer;
}

static cublasStatus_t gemm(const char *function, cublasHandle_t handle, size_t size, int m, int n,
                           int k, const void *alpha, blas_matrix_t a, blas_matrix_t b,
                           const void *beta, blas_matrix_t c, int count) {
    cublasStatus_t status = claim(function, handle);
    if (status)
        return status;
    if (alpha && beta) {
        const blas_gemm_t call = {handle->context,    size, m, n, k, count, scalar(alpha, size),
                                  scalar(beta, size), a,    b, c};
        status = check_and_queue(function, &call, handle->stream);
    } else {
        status = refuse(function, "a scalar is NULL", CUBLAS_STATUS_INVALID_VALUE);
    }
    handle->state = IDLE;
    return status;
}

cublasStatus_t cublasDgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const double *alpha, const double *a, int lda,
                              const double *b, int ldb, const double *beta, double *c, int ldc) {
    return gemm(__func__, handle, sizeof *c, m, n, k, alpha, matrix(a, op_a, lda, 0),
                matrix(b, op_b, ldb, 0), beta, matrix(c, CUBLAS_OP_N, ldc, 0), 1);
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float *alpha, const float *a, int lda,
                              const float *b, int ldb, const float *beta, float *c, int ldc) {
    return gemm(__func__, handle, sizeof *c, m, n, k, alpha, matrix(a, op_a, lda, 0),
                matrix(b, op_b, ldb, 0), beta, matrix(c, CUBLAS_OP_N, ldc, 0), 1);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const double *alpha, const double *a, int lda,
                                         long long step_a, const double *b, int ldb,
                                         long long step_b, const double *beta, double *c, int ldc,
                                         long long step_c, int count) {
    return gemm(__func__, handle, sizeof *c, m, n, k, alpha, matrix(a, op_a, lda, step_a),
                matrix(b, op_b, ldb, step_b), beta, matrix(c, CUBLAS_OP_N, ldc, step_c), count);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const float *alpha, const float *a, int lda,
                                         long long step_a, const float *b, int ldb,
                                         long long step_b, const float *beta, float *c, int ldc,
                                         long long step_c, int count) {
    return gemm(__func__, handle, sizeof *c, m, n, k, alpha, matrix(a, op_a, lda, step_a),
                matrix(b, op_b, ldb, step_b), beta, matrix(c, CUBLAS_OP_N, ldc, step_c), count);
}
