/* Says which variants the CUDA device supports, and builds, launches and discards their kernels. */
#include "jit/cuda/context.h"

#include <stdlib.h>

typedef struct {
    CUmodule module;
    CUfunction function;
} kernel_t;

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

bool xd_cu_build(const xd_gpu_plan_t *plan, void **kernel, xd_reason_t *reason) {
    if (plan->variant->engine == XD_ENGINE_BLAS)
        return true;
    kernel_t *made = *kernel = calloc(1, sizeof *made);
    if (!made)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    xd_bytes_t image;
    if (!xd_nvrtc_image(plan, &image, reason))
        return false;
    CUmodule module = NULL;
    if (XD_CU(reason, cuModuleLoadData, &module, image.data))
        made->module = module;
    free(image.data);
    return made->module &&
           XD_CU(reason, cuModuleGetFunction, &made->function, module, "xd_kernel") &&
           (!dynamic_shared(plan) ||
            XD_CU(reason, cuFuncSetAttribute, made->function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, plan->shared));
}

void xd_cu_discard(void *kernel) {
    kernel_t *made = kernel;
    if (made->module)
        xd_cu.cuModuleUnload(made->module);
    free(made);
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
