/* Routes each call of a shape that has been promoted to a GPU: to one of the shape's programs, or
 * back to the CPU. A route is constant once it is built, so any threads may call through it at
 * once. */
#ifndef XD_JIT_GPU_SELECT_ROUTE_H
#define XD_JIT_GPU_SELECT_ROUTE_H

#include "jit/gpu/gemm/program.h"

typedef struct {
    xd_program_t program;
    unsigned won;  /* the batch sizes at which it beat the CPU; see xd_sizes_won */
    double saving; /* nanoseconds saved on each item of a large batch */
} xd_gpu_candidate_t;

/* The `state` of a GPU's xd_kernel_t. It owns its programs. */
typedef struct {
    xd_device_t *device;
    xd_gpu_candidate_t best;    /* empty if the shape leaves C as it is */
    xd_gpu_candidate_t standby; /* for batches that `best` refuses or runs badly; may be empty */
} xd_route_t;

/* The kernel's entry points, for one call and for a batch; registry/problem/gemm/entry.h gives
 * their contracts. */
xd_call_fn xd_route_call;
xd_offload_fn xd_route_batch;

/* Call after the device has not run a call. Traces `reason` unless its text is empty. Returns true
 * if the CPU should take the call. If the chain is pinned, it returns false instead, and sets
 * `*status` and the thread's last error. */
bool xd_fall_back(struct xd_slot *slot, const xd_problem_t *problem, const xd_device_t *device,
                  xd_reason_t *reason, xd_status_t *status);

#endif
