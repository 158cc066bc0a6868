/* The functions of xd_tier_t for GEMM on a device, which CUDA and Vulkan share. The device is the
 * tier's `context`. registry/tier.h says on which threads each runs. A function that returns false
 * has filled in `reason`. */
#ifndef XD_JIT_GPU_SELECT_PROMOTE_H
#define XD_JIT_GPU_SELECT_PROMOTE_H

#include "jit/gpu/device/device.h"

/* The fewest flops for each byte that are worth a GPU. Below this, one core is done before the
 * operands have crossed the bus. */
enum { XD_LEAST_INTENSITY = 4 };

/* Whether a request is pinned, or large and intense enough for a GPU. Loads nothing. */
bool xd_gpu_accept(const xd_request_t *request, xd_reason_t *reason);
/* Opens the device. Unless the chain is pinned, it declines a software device without
 * XD_GPU_SOFTWARE=1, and any device that an exit could crash, and it leaves the device asleep. */
bool xd_gpu_open(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason);
/* Selects the shape's programs. The kernel owns them until xd_gpu_discard. */
bool xd_gpu_build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
void xd_gpu_discard(xd_kernel_t *kernel);

/* Whether any variant of the named tier passes xd_variant_works. Any thread may call this; it opens
 * the device if need be, and waits. */
bool xd_gpu_tier_works(xd_device_t *device, const char *tier, xd_chain_t *chain,
                       xd_reason_t *reason);

#endif
