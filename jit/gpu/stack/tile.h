/* The tiles of shaders/common/stack.h. Its kernels take all sizes at run time, so a few of them
 * serve every stack. These are pure functions, and cannot fail. */
#ifndef XD_JIT_GPU_STACK_TILE_H
#define XD_JIT_GPU_STACK_TILE_H

#include "jit/gpu/gemm/plan.h"

/* What tells the kernels for one type, pair of transposes and epilogue apart. A kernel can run
 * items of any m and n whose order of summation has one lane or is `order`. */
typedef struct {
    int rows, cols;
    xd_order_t order;
} xd_stack_tile_t;

/* The order in which these kernels sum a shape from xd_config_device_shape. */
static inline xd_order_t xd_stack_order(const xd_gemm_shape_t *shape, const xd_limits_t *limits) {
    return xd_gpu_order(shape, XD_ENGINE_FMA, limits);
}

/* The best tile for a shape's type, m and n. */
xd_stack_tile_t xd_stack_tile(const xd_gemm_shape_t *shape, xd_order_t order,
                              const xd_limits_t *limits);

static inline int64_t xd_stack_tile_count(xd_stack_tile_t tile, int m, int n) {
    return xd_ceil_div(m, tile.rows) * xd_ceil_div(n, tile.cols);
}

/* Whether a kernel reaches only the memory that is bound for its launch, and so cannot follow
 * pointers. */
static inline bool xd_binds_memory(const xd_limits_t *limits) {
    return limits->range < INT64_MAX;
}

/* How many items a block should take at least, of `count` whose runs may be short. */
int xd_stack_window(int64_t count, const xd_limits_t *limits);

/* The plan of a tile's kernel, for the type, transposes and epilogue of `config`. */
xd_gpu_plan_t xd_stack_plan(const xd_device_t *device, const xd_gemm_config_t *config,
                            xd_stack_tile_t tile);

/* A launch with the config's scalars and epilogue, and nothing else. */
xd_launch_t xd_stack_launch(const xd_gemm_config_t *config);

#endif
