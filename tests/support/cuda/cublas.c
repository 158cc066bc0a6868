/* A stand-in for libcublas. It checks the arguments, and leaves the arithmetic to driver/blas.c. */
#include <complex.h>
#include <cublas_api.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/support/cuda/bridge.h"

enum { MAX_HANDLES = 1024 };

typedef enum { UNUSED, IDLE, BUSY } state_t;

static struct cublasContext {
    CUcontext context;
    CUstream stream;
    _Atomic state_t state;
    cublasMath_t mode;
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
            candidate->mode = CUBLAS_DEFAULT_MATH;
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

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    if (mode & ~(unsigned)CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
        return refuse(__func__, "unknown mode", CUBLAS_STATUS_INVALID_VALUE);
    const cublasStatus_t status = claim(__func__, handle);
    if (status)
        return status;
    handle->mode = mode;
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
static blas_matrix_t matrix(const void *address, cudaDataType type, cublasOperation_t op, int ld,
                            long long stride) {
    const bool known = op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C;
    return (blas_matrix_t){(uintptr_t)address, known ? ld : 0,    stride,
                           op != CUBLAS_OP_N,  op == CUBLAS_OP_C, type};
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

/* Reads alpha or beta, which has the type of the sums for a C of this type. */
static double complex scalar(const void *pointer, cudaDataType type) {
    switch (type) {
    case CUDA_C_64F: return *(const double complex *)pointer;
    case CUDA_C_32F: return *(const float complex *)pointer;
    case CUDA_R_64F: return *(const double *)pointer;
    default: return *(const float *)pointer;
    }
}

/* The rows of cublasGemmEx's table of types that sum in f32 or f64. */
static bool is_supported(cublasComputeType_t compute, cudaDataType in, cudaDataType out) {
    if (compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC)
        return in == out && (in == CUDA_R_64F || in == CUDA_C_64F);
    if (compute != CUBLAS_COMPUTE_32F && compute != CUBLAS_COMPUTE_32F_PEDANTIC)
        return false;
    if (in == CUDA_R_16F || in == CUDA_R_16BF)
        return out == in || out == CUDA_R_32F;
    return in == out && (in == CUDA_R_32F || in == CUDA_C_32F);
}

static bool is_on(const char *variable) {
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

static bool emulates(cublasComputeType_t compute) {
    return is_on("XD_EMULATE_FIXED_POINT") ||
           (compute == CUBLAS_COMPUTE_64F && is_on("CUBLAS_EMULATE_DOUBLE_PRECISION"));
}

static cublasStatus_t gemm(const char *function, cublasHandle_t handle, cublasComputeType_t compute,
                           int m, int n, int k, const void *alpha, blas_matrix_t a, blas_matrix_t b,
                           const void *beta, blas_matrix_t c, int count) {
    cublasStatus_t status = claim(function, handle);
    if (status)
        return status;
    const bool narrow = c.type == CUDA_R_16F || c.type == CUDA_R_16BF;
    if (!alpha || !beta) {
        status = refuse(function, "a scalar is NULL", CUBLAS_STATUS_INVALID_VALUE);
    } else if (a.type != b.type || !is_supported(compute, a.type, c.type)) {
        status = refuse(function, "these types do not go together", CUBLAS_STATUS_NOT_SUPPORTED);
    } else if (narrow && !(handle->mode & CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)) {
        status = refuse(function, "this math mode allows partial sums in C's narrow type",
                        CUBLAS_STATUS_NOT_SUPPORTED);
    } else {
        const blas_gemm_t call = {handle->context,
                                  a.type == CUDA_R_64F && emulates(compute),
                                  m,
                                  n,
                                  k,
                                  count,
                                  scalar(alpha, c.type),
                                  scalar(beta, c.type),
                                  a,
                                  b,
                                  c};
        status = check_and_queue(function, &call, handle->stream);
    }
    handle->state = IDLE;
    return status;
}

cublasStatus_t cublasDgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const double *alpha, const double *a, int lda,
                              const double *b, int ldb, const double *beta, double *c, int ldc) {
    return gemm(__func__, handle, CUBLAS_COMPUTE_64F, m, n, k, alpha,
                matrix(a, CUDA_R_64F, op_a, lda, 0), matrix(b, CUDA_R_64F, op_b, ldb, 0), beta,
                matrix(c, CUDA_R_64F, CUBLAS_OP_N, ldc, 0), 1);
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float *alpha, const float *a, int lda,
                              const float *b, int ldb, const float *beta, float *c, int ldc) {
    return gemm(__func__, handle, CUBLAS_COMPUTE_32F, m, n, k, alpha,
                matrix(a, CUDA_R_32F, op_a, lda, 0), matrix(b, CUDA_R_32F, op_b, ldb, 0), beta,
                matrix(c, CUDA_R_32F, CUBLAS_OP_N, ldc, 0), 1);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const double *alpha, const double *a, int lda,
                                         long long step_a, const double *b, int ldb,
                                         long long step_b, const double *beta, double *c, int ldc,
                                         long long step_c, int count) {
    return gemm(__func__, handle, CUBLAS_COMPUTE_64F, m, n, k, alpha,
                matrix(a, CUDA_R_64F, op_a, lda, step_a), matrix(b, CUDA_R_64F, op_b, ldb, step_b),
                beta, matrix(c, CUDA_R_64F, CUBLAS_OP_N, ldc, step_c), count);
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const float *alpha, const float *a, int lda,
                                         long long step_a, const float *b, int ldb,
                                         long long step_b, const float *beta, float *c, int ldc,
                                         long long step_c, int count) {
    return gemm(__func__, handle, CUBLAS_COMPUTE_32F, m, n, k, alpha,
                matrix(a, CUDA_R_32F, op_a, lda, step_a), matrix(b, CUDA_R_32F, op_b, ldb, step_b),
                beta, matrix(c, CUDA_R_32F, CUBLAS_OP_N, ldc, step_c), count);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void *alpha, const void *a,
                            cudaDataType type_a, int lda, const void *b, cudaDataType type_b,
                            int ldb, const void *beta, void *c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    if (algorithm != CUBLAS_GEMM_DEFAULT)
        return refuse(__func__, "unknown algorithm", CUBLAS_STATUS_NOT_SUPPORTED);
    return gemm(__func__, handle, compute, m, n, k, alpha, matrix(a, type_a, op_a, lda, 0),
                matrix(b, type_b, op_b, ldb, 0), beta, matrix(c, type_c, CUBLAS_OP_N, ldc, 0), 1);
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType type_a, int lda, long long step_a, const void *b,
    cudaDataType type_b, int ldb, long long step_b, const void *beta, void *c, cudaDataType type_c,
    int ldc, long long step_c, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    if (algorithm != CUBLAS_GEMM_DEFAULT)
        return refuse(__func__, "unknown algorithm", CUBLAS_STATUS_NOT_SUPPORTED);
    return gemm(__func__, handle, compute, m, n, k, alpha, matrix(a, type_a, op_a, lda, step_a),
                matrix(b, type_b, op_b, ldb, step_b), beta,
                matrix(c, type_c, CUBLAS_OP_N, ldc, step_c), count);
}
