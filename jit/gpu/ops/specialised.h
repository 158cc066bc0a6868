/* A specialised kernel is a CUDA shader with generated source, made for one problem on resident
 * operands. It needs no lease and no buffer, so a call only launches it, and can be captured in a
 * graph. A function that returns false has filled in `reason` or lease->reason. */
#ifndef XD_JIT_GPU_OPS_SPECIALISED_H
#define XD_JIT_GPU_OPS_SPECIALISED_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/plan.h"

/* The `state` of such a kernel. It never changes once it is built. */
typedef struct {
    xd_device_t *device;
    xd_gpu_plan_t plan;
    void *code;
    xd_memory_t table; /* constant data on the device, which the kernel owns; may be empty */
    int per_block;     /* how many items or columns a block takes */
} xd_specialised_t;

/* How to make one. Both functions run in a build scope, and get `context`. */
typedef struct {
    const char *shader;
    xd_data_t type; /* f64 or f32 */
    /* Writes "generated.h", and sets `per_block` and the plan's threads and shared memory. */
    bool (*generate)(void *context, xd_specialised_t *kernel, FILE *source, xd_reason_t *reason);
    /* Gives the built kernel its table, if it has one, and checks its results. */
    bool (*probe)(void *context, xd_specialised_t *kernel, xd_lease_t *lease);
    void *context;
} xd_specialiser_t;

/* For a tier's `build`, whose `context` is the device. The kernel's tier becomes cuda-f64 or
 * cuda-f32, and discarding it waits for the device. */
bool xd_specialised_build(const xd_specialiser_t *how, xd_kernel_t *kernel, xd_reason_t *reason);

/* For a tier's `list`: the PTX, which the caller frees. */
bool xd_specialised_list(const xd_specialiser_t *how, xd_device_t *device, char **code,
                         xd_reason_t *reason);

/* The name of the tier that has the specialised kernels of f64 or f32. */
const char *xd_specialised_tier(xd_data_t type);

/* Queues blocks for `count` items or columns, of which there is at least one. Call in a device
 * scope. */
bool xd_specialised_launch(const xd_specialised_t *kernel, xd_queue_t *queue, xd_args_t args,
                           int64_t count, xd_reason_t *reason);

#endif
