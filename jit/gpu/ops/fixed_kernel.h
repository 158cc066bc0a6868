/* Fixed kernels, such as GEMV's and the FFT's, serve every size. The device owns them, builds each
 * once, and never discards one that has passed its probe. Once `ready` is set, any thread may
 * launch the kernel with a lease. Failures fill in lease->reason. */
#ifndef XD_JIT_GPU_OPS_FIXED_KERNEL_H
#define XD_JIT_GPU_OPS_FIXED_KERNEL_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/gemm/plan.h"

/* Indices into device->fixed_kernels: a GEMV for each of four types and two layouts, and then the
 * FFT. */
enum { XD_FIXED_FFT = 8, XD_FIXED_KERNELS };

/* The threads in a block of every fixed kernel. */
enum { XD_FIXED_THREADS = 128 };

typedef struct xd_fixed_kernel {
    xd_gpu_plan_t plan; /* its variant is the device's FMA variant for the real type */
    void *kernel;
    xd_verdict_t verdict;
    atomic_bool ready;
} xd_fixed_kernel_t;

/* A plan for `shader` on the real type `lane`. TX is `across`, and TY fills the block. HALVES and
 * NARROW_C are 0, and all other constants 1. */
xd_gpu_plan_t xd_fixed_kernel_plan(const xd_device_t *device, xd_data_t lane, const char *shader,
                                   int across);

/* Whether a kernel that has just been built gives the right results. */
typedef bool xd_fixed_probe_fn(const xd_fixed_kernel_t *fixed, const void *context,
                               xd_lease_t *lease);

/* Builds the kernel and runs `probe`, which may be NULL, with `context`, unless there is already a
 * verdict. Returns whether the kernel may be used. Call in a build scope. */
bool xd_fixed_kernel_prepare(xd_fixed_kernel_t *fixed, const xd_gpu_plan_t *plan,
                             xd_fixed_probe_fn *probe, const void *context, xd_lease_t *lease);

static inline bool xd_fixed_kernel_launch(const xd_fixed_kernel_t *fixed, xd_lease_t *lease,
                                          const xd_launch_t *launch) {
    return lease->operations->launch(&lease->queue, &fixed->plan, fixed->kernel, launch,
                                     lease->reason);
}

#endif
