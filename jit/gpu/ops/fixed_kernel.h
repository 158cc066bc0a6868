/* Kernels that serve every size, of which a device builds and probes each once. They are never
 * discarded. */
#ifndef XD_JIT_GPU_OPS_FIXED_KERNEL_H
#define XD_JIT_GPU_OPS_FIXED_KERNEL_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/plan.h"

/* A GEMV for each of four types and two layouts, and then the FFT. */
enum { XD_FIXED_FFT = 8, XD_FIXED_KERNELS };

enum { XD_FIXED_THREADS = 128 };

typedef struct xd_fixed_kernel {
    xd_gpu_plan_t plan; /* its variant is the device's plain one for the lanes */
    void *kernel;
    xd_verdict_t verdict;
    atomic_bool ready;
} xd_fixed_kernel_t;

/* With TX = `across`, TY to fill the block, and the other constants as for a plain type. */
xd_gpu_plan_t xd_fixed_kernel_plan(const xd_device_t *device, xd_data_t lane, const char *shader,
                                   int across);

/* On the bench: builds it, unless that has been done, and lets it pass `probe` if there is one. */
bool xd_fixed_kernel_prepare(xd_fixed_kernel_t *fixed, const xd_gpu_plan_t *plan,
                             bool (*probe)(const xd_fixed_kernel_t *, xd_lease_t *),
                             xd_lease_t *lease);

static inline bool xd_fixed_kernel_launch(const xd_fixed_kernel_t *fixed, xd_lease_t *lease,
                                          const xd_launch_t *launch) {
    return lease->operations->launch(&lease->queue, &fixed->plan, fixed->kernel, launch,
                                     lease->reason);
}

#endif
