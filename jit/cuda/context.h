/* What the files of the CUDA back end share. An xd_cu_* function that is named after a member of
 * xd_operations_t implements it, and jit/gpu/device/seam.h gives its contract. A function that
 * returns false has filled in `reason`. */
#ifndef XD_JIT_CUDA_CONTEXT_H
#define XD_JIT_CUDA_CONTEXT_H

#include "jit/cuda/loader.h"
#include "jit/cuda/tiers.h"
#include "jit/gpu/gemm/plan.h"
#include "registry/cache/cache.h"

/* Written while the device is opened, and constant after that but for `primary`, which each waking
 * retains anew. */
typedef struct {
    CUcontext primary;
    int architecture; /* the compute capability, such as 90 for sm_90 */
    bool fast_f64;
} xd_cu_context_t;

extern xd_cu_context_t xd_cu_context;

/* In kernel.c. */
bool xd_cu_supports(const xd_variant_t *variant, xd_reason_t *reason);
bool xd_cu_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason);
void xd_cu_discard(void *kernel);
/* Unload the modules of all kernels, and load them again. Call with the context current. */
void xd_cu_unload_kernels(void);
bool xd_cu_reload_kernels(xd_reason_t *reason);
bool xd_cu_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason);

/* In graph.c. */
bool xd_cu_allocate_for_graph(xd_queue_t *queue, size_t bytes, bool pinned, xd_memory_t *memory,
                              xd_reason_t *reason);
/* Frees the memory of the graphs that have been destroyed. Freeing waits for the device, so call
 * this only where that has just been done. */
void xd_cu_free_graph_memory(void);

/* In nvrtc.c. Call these three under the build lock. xd_nvrtc_open loads NVRTC unless that has been
 * done, and must succeed before the other two are called. */
bool xd_nvrtc_open(xd_reason_t *reason);
/* Compiles a plan to what cuModuleLoadData takes, a cubin or PTX, or takes that from the disk
 * cache. The caller frees image->data. */
bool xd_nvrtc_image(const xd_gpu_plan_t *plan, xd_bytes_t *image, xd_reason_t *reason);
/* Compiles a plan to PTX text, which the caller frees. */
bool xd_nvrtc_ptx(const xd_gpu_plan_t *plan, char **ptx, xd_reason_t *reason);

/* In cublas.c. Loads cuBLAS unless that has been done. Call under the build lock. */
bool xd_cublas_open(xd_reason_t *reason);
/* Destroys the queue's cuBLAS handle, if it has one. */
void xd_cublas_close(xd_queue_t *queue);
/* Queues a strided batch whose groups have one item each. Call in a device scope. */
bool xd_cublas_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, const struct GemmArgs *args,
                      xd_reason_t *reason);

#endif
