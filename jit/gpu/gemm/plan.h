/* How a kernel is specialised: a pure function of the shape, the variant and the limits. */
#ifndef XD_JIT_GPU_GEMM_PLAN_H
#define XD_JIT_GPU_GEMM_PLAN_H

#include "jit/gpu/device/device.h"

enum {
#define CONSTANT(id, name) XD_GPU_##name,
#include "shaders/common/constants.h"
#undef CONSTANT
    XD_GPU_CONSTANTS
};

/* The geometry of shaders/common/scan.h. */
enum { XD_SCAN_LINES = 16, XD_SCAN_THREADS = 128 };

struct xd_gpu_plan {
    const xd_variant_t *variant;
    const char *shader;
    xd_gemm_shape_t piece; /* the most that one launch takes of an item */
    int constant[XD_GPU_CONSTANTS];
    int threads;
    int shared; /* bytes */
};

/* For a shape from xd_device_shape whose C is not empty. The kernel also runs the shapes that are
 * probed and timed for it: whatever they change is left to the launch. */
xd_gpu_plan_t xd_gpu_plan(const xd_gemm_shape_t *shape, const xd_variant_t *variant,
                          const xd_limits_t *limits);

/* That of the scan which goes before it. */
xd_gpu_plan_t xd_scan_plan(const xd_gpu_plan_t *plan);

/* The rows or columns of its tile. */
int xd_tile_lines(const xd_gpu_plan_t *plan, xd_operand_t side);

#endif
