/* Launches shaders/cuda/operator.cu. Call in a device scope. */
#ifndef XD_JIT_GPU_BOUND_LAUNCH_H
#define XD_JIT_GPU_BOUND_LAUNCH_H

#include "jit/gpu/ops/specialised.h"

/* X or Y of every item. */
typedef struct {
    xd_address_t first;
    int64_t ld;     /* the one of its two strides that need not be 1 */
    int64_t stride; /* elements from one item to the next */
} xd_operator_side_t;

/* At least one item of `width` columns. */
typedef struct {
    xd_operator_side_t x, y;
    int width;
    int64_t count;
    double alpha, beta; /* beta is 0 only if it was when the kernel was built */
    xd_address_t bias;
    double pair[2]; /* as in xd_epilogue_values_t */
} xd_operator_batch_t;

/* Items that share their Y get a launch each, which keeps them in order. On failure it fills in
 * `reason`. */
bool xd_launch_operator(const xd_specialised_t *kernel, xd_queue_t *queue,
                        const xd_operator_batch_t *batch, xd_reason_t *reason);

#endif
