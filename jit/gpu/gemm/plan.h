/* Plans: the shader and the constants from which a kernel is built. A plan is a pure function of
 * the shape, the variant and the device's limits. It owns nothing, and planning cannot fail. */
#ifndef XD_JIT_GPU_GEMM_PLAN_H
#define XD_JIT_GPU_GEMM_PLAN_H

#include "jit/gpu/device/device.h"
#include "registry/problem/gemm/order.h"

enum {
#define CONSTANT(id, name) XD_GPU_##name,
#include "shaders/common/constants.h"
#undef CONSTANT
    XD_GPU_CONSTANTS
};

/* The lines and the threads of one block of shaders/common/scan.h. */
enum { XD_SCAN_LINES = 16, XD_SCAN_THREADS = 128 };

/* The overhead of an item for a thread, counted as steps of k against limits->depth. */
enum { XD_ITEM_STEPS = 32 };

struct xd_gpu_plan {
    const xd_variant_t *variant;
    const char *shader;
    xd_gemm_shape_t piece; /* the largest part of an item that one launch takes */
    int constant[XD_GPU_CONSTANTS];
    int threads;
    int shared; /* bytes of shared memory in a block */
    /* Only for CUDA, and NULL for most kernels: source that the shader includes as "generated.h".
     * It is read only while the kernel is built or listed. */
    const char *generated;
    bool asks_for_shared; /* `shared` is dynamic memory, which each launch asks for */
};

/* The order in which a kernel with this engine sums a shape: the CPU's, if it can give the CPU's
 * bits. */
xd_order_t xd_gpu_order(const xd_gemm_shape_t *shape, xd_engine_t engine,
                        const xd_limits_t *limits);

/* Plans for a shape from xd_request_device_shape whose C is not empty. The kernel can also run that
 * shape's xd_probed_shape and xd_timed_shape, because no size that they shrink is fixed at compile
 * time. */
xd_gpu_plan_t xd_gpu_plan(const xd_gemm_shape_t *shape, const xd_variant_t *variant,
                          const xd_limits_t *limits);

/* Makes a plan apply a bias and an activation, which its variant must be able to. */
void xd_plan_epilogue(xd_gpu_plan_t *plan, xd_epilogue_kind_t epilogue);

/* The plan of the scan that runs before `plan`'s kernel, if its variant has one. */
xd_gpu_plan_t xd_scan_plan(const xd_gpu_plan_t *plan);

/* The rows of a tile of C for side A, or its columns for side B. */
int xd_tile_lines(const xd_gpu_plan_t *plan, xd_operand_t side);

#endif
