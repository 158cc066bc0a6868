/* Runs GEMM launches on cuBLAS. Each queue keeps a cuBLAS handle of its own, because a handle
 * serves one thread and one stream at a time. */
#include "jit/cuda/context.h"

#include "registry/base/stack.h"
#include "registry/host/thread.h"

#include <cublas_v2.h>

#define FUNCTIONS(F)                                                                               \
    F(cublasCreate_v2)                                                                             \
    F(cublasDgemm_v2)                                                                              \
    F(cublasDgemmStridedBatched)                                                                   \
    F(cublasGetStatusString)                                                                       \
    F(cublasSetStream_v2)                                                                          \
    F(cublasSgemm_v2)                                                                              \
    F(cublasSgemmStridedBatched)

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

/* cuBLAS's default math mode keeps f32's precision. If an environment variable overrides the mode,
 * the probe detects the loss. */
static bool multiply(xd_queue_t *queue, const xd_gpu_plan_t *plan, const struct GemmArgs *p,
                     xd_reason_t *reason) {
    cublasHandle_t handle = queue->library;
    if (!handle && !CUBLAS(reason, cublasCreate_v2, &handle))
        return false;
    queue->library = handle;
    if (!CUBLAS(reason, cublasSetStream_v2, handle, queue->stream))
        return false;
    const cublasOperation_t ta = plan->piece.transa == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T,
                            tb = plan->piece.transb == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T;
    const void *a = xd_pointer((uintptr_t)p->a), *b = xd_pointer((uintptr_t)p->b);
    void *c = xd_pointer((uintptr_t)p->c);
    const int lda = (int)p->lda, ldb = (int)p->ldb, ldc = (int)p->ldc;
    const union {
        int64_t bits;
        double f64;
        float f32;
    } alpha = {p->alpha}, beta = {p->beta};
    const bool f64 = plan->piece.datatype == XD_DATATYPE_F64;
    if (p->groups == 1)
        return f64 ? CUBLAS(reason, cublasDgemm_v2, handle, ta, tb, p->m, p->n, p->k, &alpha.f64, a,
                            lda, b, ldb, &beta.f64, c, ldc)
                   : CUBLAS(reason, cublasSgemm_v2, handle, ta, tb, p->m, p->n, p->k, &alpha.f32, a,
                            lda, b, ldb, &beta.f32, c, ldc);
    return f64 ? CUBLAS(reason, cublasDgemmStridedBatched, handle, ta, tb, p->m, p->n, p->k,
                        &alpha.f64, a, lda, p->stride_a, b, ldb, p->stride_b, &beta.f64, c, ldc,
                        p->stride_c, p->groups)
               : CUBLAS(reason, cublasSgemmStridedBatched, handle, ta, tb, p->m, p->n, p->k,
                        &alpha.f32, a, lda, p->stride_a, b, ldb, p->stride_b, &beta.f32, c, ldc,
                        p->stride_c, p->groups);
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
