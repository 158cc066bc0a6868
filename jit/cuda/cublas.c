/* Runs GEMM launches on cuBLAS. Each queue keeps a cuBLAS handle of its own, because a handle
 * serves one thread and one stream at a time. */
#include "jit/cuda/context.h"

#include "registry/base/settings.h"
#include "registry/base/stack.h"
#include "registry/host/thread.h"

#include <cublas_v2.h>

#define FUNCTIONS(F)                                                                               \
    F(cublasCreate_v2)                                                                             \
    F(cublasDestroy_v2)                                                                            \
    F(cublasGemmEx)                                                                                \
    F(cublasGemmStridedBatchedEx)                                                                  \
    F(cublasGetStatusString)                                                                       \
    F(cublasSetMathMode)                                                                           \
    F(cublasSetStream_v2)

static struct {
    FUNCTIONS(XD_POINTER_TO)
} cublas;

static bool check(cublasStatus_t status, const char *function, xd_reason_t *reason) {
    return status == CUBLAS_STATUS_SUCCESS ||
           xd_give_up(reason,
                      status == CUBLAS_STATUS_ALLOC_FAILED ? XD_ERROR_MEMORY : XD_ERROR_DEVICE,
                      "%s: %s", function, cublas.cublasGetStatusString(status));
}

#define CUBLAS(reason, name, ...) check(cublas.name(__VA_ARGS__), #name, reason)

bool xd_cublas_open(xd_reason_t *reason) {
#define SYMBOL(name) {#name, (void *)&cublas.name},
    static const xd_symbol_t symbols[] = {FUNCTIONS(SYMBOL)};
    static bool opened;
    return opened = opened || xd_open_toolkit_library("cublas", symbols, XD_COUNT(symbols), reason);
}

/* The math mode allows no arithmetic below the type of the sums, not even between the parts into
 * which cuBLAS may split k. */
static bool create_handle(xd_queue_t *queue, xd_reason_t *reason) {
    cublasHandle_t handle;
    if (!CUBLAS(reason, cublasCreate_v2, &handle))
        return false;
    if (CUBLAS(reason, cublasSetMathMode, handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION))
        queue->library = handle;
    else
        cublas.cublasDestroy_v2(handle);
    return queue->library != NULL;
}

void xd_cublas_close(xd_queue_t *queue) {
    if (queue->library)
        cublas.cublasDestroy_v2(queue->library);
}

static cudaDataType data_type(xd_data_t type) {
    switch (type) {
    case XD_DATATYPE_F64: return CUDA_R_64F;
    case XD_DATATYPE_C64: return CUDA_C_64F;
    case XD_DATATYPE_C32: return CUDA_C_32F;
    case XD_DATATYPE_F16: return CUDA_R_16F;
    case XD_DATATYPE_BF16: return CUDA_R_16BF;
    default: return CUDA_R_32F;
    }
}

/* The environment can make cuBLAS emulate f64 or f32 whatever its math mode, and only on shapes
 * larger than a probe's. The pedantic types ensure standard arithmetic, but may be slower, so they
 * are kept for that case. */
static cublasComputeType_t compute_type(xd_data_t type) {
    if (xd_type(type)->lane == XD_DATATYPE_F64)
        return xd_settings()->cublas_emulates_f64 ? CUBLAS_COMPUTE_64F_PEDANTIC
                                                  : CUBLAS_COMPUTE_64F;
    return xd_settings()->cublas_emulates_f32 && !xd_is_half(type) ? CUBLAS_COMPUTE_32F_PEDANTIC
                                                                   : CUBLAS_COMPUTE_32F;
}

static cublasOperation_t operation(char transpose) {
    return transpose == 'N' ? CUBLAS_OP_N : transpose == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/* Aligned as a cuDoubleComplex is. A real scalar is only the first part. */
typedef union {
    _Alignas(16) int64_t f64[2];
    uint32_t f32[2];
} scalar_t;

static scalar_t scalar(xd_data_t type, int64_t real_bits, int64_t imaginary_bits) {
    if (xd_type(type)->lane == XD_DATATYPE_F64)
        return (scalar_t){.f64 = {real_bits, imaginary_bits}};
    return (scalar_t){.f32 = {(uint32_t)real_bits, (uint32_t)imaginary_bits}};
}

static bool multiply(xd_queue_t *queue, const xd_gpu_plan_t *plan, const struct GemmArgs *p,
                     xd_reason_t *reason) {
    if (!queue->library && !create_handle(queue, reason))
        return false;
    cublasHandle_t handle = queue->library;
    if (!CUBLAS(reason, cublasSetStream_v2, handle, queue->stream))
        return false;
    const xd_data_t type = plan->piece.datatype;
    const cublasOperation_t ta = operation(plan->piece.transa), tb = operation(plan->piece.transb);
    const cudaDataType in = data_type(type),
                       out = data_type(xd_output_type(type, plan->variant->output));
    const void *a = xd_pointer((uintptr_t)p->a), *b = xd_pointer((uintptr_t)p->b);
    void *c = xd_pointer((uintptr_t)p->c);
    const int lda = (int)p->lda, ldb = (int)p->ldb, ldc = (int)p->ldc;
    const scalar_t alpha = scalar(type, p->alpha, p->epilogue.first),
                   beta = scalar(type, p->beta, p->epilogue.second);
    if (p->groups == 1)
        return CUBLAS(reason, cublasGemmEx, handle, ta, tb, p->m, p->n, p->k, &alpha, a, in, lda, b,
                      in, ldb, &beta, c, out, ldc, compute_type(type), CUBLAS_GEMM_DEFAULT);
    return CUBLAS(reason, cublasGemmStridedBatchedEx, handle, ta, tb, p->m, p->n, p->k, &alpha, a,
                  in, lda, p->stride_a, b, in, ldb, p->stride_b, &beta, c, out, ldc, p->stride_c,
                  p->groups, compute_type(type), CUBLAS_GEMM_DEFAULT);
}

typedef struct {
    xd_queue_t *queue;
    const xd_gpu_plan_t *plan;
    const struct GemmArgs *args;
    xd_reason_t *reason;
    bool ok;
} call_t;

static void multiply_on_new_thread(void *context) {
    call_t *call = context;
    xd_device_scope_t scope;
    if (!xd_device_enter(&xd_cuda_device, &scope, call->reason))
        return;
    call->ok = multiply(call->queue, call->plan, call->args, call->reason);
    xd_device_leave(&scope);
}

/* cuBLAS overruns a stack of 64 KiB. A thread with a small stack gets here only if no other tier
 * may run its call, and then a helper thread queues the work. */
bool xd_cublas_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, const struct GemmArgs *args,
                      xd_reason_t *reason) {
    if (xd_has_ample_stack())
        return multiply(queue, plan, args, reason);
    if (queue->stream == CU_STREAM_PER_THREAD)
        return xd_decline(reason, "cuBLAS needs 1 MB of stack on the thread whose stream it uses");
    call_t call = {queue, plan, args, reason, false};
    return xd_run_on_new_thread(multiply_on_new_thread, &call)
               ? call.ok
               : xd_give_up(reason, XD_ERROR_MEMORY, "no thread could be started for cuBLAS");
}
