/* What the files of the CUDA interface share. */
#ifndef XD_JIT_CUDA_CONTEXT_H
#define XD_JIT_CUDA_CONTEXT_H

#include "jit/cuda/loader.h"
#include "jit/cuda/tiers.h"
#include "jit/gpu/gemm/plan.h"
#include "registry/cache/cache.h"

/* Constant once the device is open. */
typedef struct {
    CUcontext primary;
    int architecture; /* such as 90 */
    bool fast_f64;
} xd_cu_context_t;

extern xd_cu_context_t xd_cu_context;

/* In kernel.c. */
bool xd_cu_supports(const xd_variant_t *variant, xd_reason_t *reason);
bool xd_cu_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
void xd_cu_discard(void *kernel);
bool xd_cu_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason);

/* In nvrtc.c; all under the lock of builds. A cubin may come from the disk cache. */
bool xd_nvrtc_open(xd_reason_t *reason);
bool xd_nvrtc_cubin(const xd_gpu_plan_t *plan, xd_bytes_t *cubin, xd_reason_t *reason);
bool xd_nvrtc_ptx(const xd_gpu_plan_t *plan, char **ptx, xd_reason_t *reason);

/* In cublas.c. The first is called under the lock of builds. */
bool xd_cublas_open(xd_reason_t *reason);
bool xd_cublas_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, const struct GemmArgs *args,
                      xd_reason_t *reason);

#endif
