/* Says which variants the CUDA device supports, and builds, launches and discards their kernels. */
#include "jit/cuda/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct kernel {
    CUmodule module; /* NULL while the device sleeps */
    CUfunction function;
    void *image;
    int dynamic_shared;
    LIST_ENTRY(kernel) link;
} kernel_t;

/* Going to sleep and waking need no lock, as nothing is built or discarded meanwhile. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kernel) kernels;

bool xd_cu_supports(const xd_variant_t *variant, xd_reason_t *reason) {
    const int architecture = xd_cu_context.architecture;
    if (variant->engine == XD_ENGINE_F16 && architecture < 70)
        return xd_decline(reason, "sm_%d has no tensor cores", architecture);
    if (variant->type == XD_DATATYPE_BF16 && architecture < 80)
        return xd_decline(reason, "sm_%d has no tensor cores for bf16", architecture);
    if (variant->engine == XD_ENGINE_DMMA && (architecture < 80 || !xd_cu_context.fast_f64))
        return xd_decline(reason, "sm_%d has no fast f64 tensor cores", architecture);
    return variant->engine == XD_ENGINE_BLAS ? xd_cublas_open(reason) : xd_nvrtc_open(reason);
}

/* The bytes of shared memory to ask for at launch. Such a kernel may need more than it could
 * declare statically. */
static int dynamic_shared(const xd_gpu_plan_t *plan) {
    return plan->variant->engine == XD_ENGINE_DMMA || plan->asks_for_shared ? plan->shared : 0;
}

static bool load(kernel_t *kernel, xd_reason_t *reason) {
    CUmodule module = NULL;
    if (!XD_CU(reason, cuModuleLoadData, &module, kernel->image))
        return false;
    kernel->module = module;
    return XD_CU(reason, cuModuleGetFunction, &kernel->function, module, "xd_kernel") &&
           (!kernel->dynamic_shared ||
            XD_CU(reason, cuFuncSetAttribute, kernel->function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->dynamic_shared));
}

static void unload(kernel_t *kernel) {
    if (kernel->module)
        xd_cu.cuModuleUnload(kernel->module);
    kernel->module = NULL;
}

bool xd_cu_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason) {
    xd_bytes_t image;
    if (plan->variant->engine == XD_ENGINE_BLAS)
        return true;
    if (!xd_nvrtc_image(plan, &image, reason))
        return false;
    kernel_t *made = *kernel = malloc(sizeof *made);
    if (!made) {
        free(image.data);
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    }
    *made = (kernel_t){.image = image.data, .dynamic_shared = dynamic_shared(plan)};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&kernels, made, link);
    pthread_mutex_unlock(&lock);
    return load(made, reason);
}

void xd_cu_discard(void *kernel) {
    kernel_t *made = kernel;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(made, link);
    pthread_mutex_unlock(&lock);
    unload(made);
    free(made->image);
    free(made);
}

void xd_cu_unload_kernels(void) {
    for (kernel_t *kernel = LIST_FIRST(&kernels); kernel; kernel = LIST_NEXT(kernel, link))
        unload(kernel);
}

bool xd_cu_reload_kernels(xd_reason_t *reason) {
    for (kernel_t *kernel = LIST_FIRST(&kernels); kernel; kernel = LIST_NEXT(kernel, link))
        if (!load(kernel, reason))
            return false;
    return true;
}

bool xd_cu_launch(xd_queue_t *queue, const xd_gpu_plan_t *plan, void *kernel,
                  const xd_launch_t *launch, xd_reason_t *reason) {
    if (plan->variant->engine == XD_ENGINE_BLAS)
        return xd_cublas_launch(queue, plan, &launch->args.gemm, reason);
    return XD_CU(reason, cuLaunchKernel, ((const kernel_t *)kernel)->function,
                 (unsigned)launch->blocks, 1, 1, (unsigned)plan->threads, 1, 1,
                 (unsigned)dynamic_shared(plan), queue->stream, (void *[]){(void *)&launch->args},
                 NULL);
}
