/* Launches shaders/cuda/solve.cu. Call in a device scope. */
#ifndef XD_JIT_GPU_SOLVE_LAUNCH_H
#define XD_JIT_GPU_SOLVE_LAUNCH_H

#include "jit/gpu/ops/specialised.h"

/* At least one item, by the rules of xd_solve_strided. An array that is not used is 0. */
typedef struct {
    const xd_solve_problem_t *problem;
    xd_address_t a, ipiv, b, info;
    int64_t stride_a, stride_b, count;
} xd_resident_solves_t;

/* The kernel may be that of a problem with other leading dimensions, or another positive nrhs. On
 * failure it fills in `reason`. */
bool xd_launch_solves(const xd_specialised_t *kernel, xd_queue_t *queue,
                      const xd_resident_solves_t *batch, xd_reason_t *reason);

#endif
