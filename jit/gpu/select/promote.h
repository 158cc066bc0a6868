/* A device as one link of a chain: its gates, and the life of its kernels. */
#ifndef XD_JIT_GPU_SELECT_PROMOTE_H
#define XD_JIT_GPU_SELECT_PROMOTE_H

#include "jit/gpu/device/device.h"

/* Flops for each byte. Below this, one core is done before the operands have crossed the bus. */
enum { XD_LEAST_INTENSITY = 4 };

bool xd_gpu_accept(const xd_request_t *request, xd_reason_t *reason);
bool xd_gpu_open(xd_device_t *device, const xd_chain_t *chain, xd_reason_t *reason);
bool xd_gpu_build(xd_device_t *device, const xd_request_t *request, xd_kernel_t *kernel,
                  xd_reason_t *reason);
void xd_gpu_discard(xd_kernel_t *kernel);

/* Whether any variant of a tier works on the device, against this chain's floor. Any thread may
 * ask. */
bool xd_gpu_tier_works(xd_device_t *device, const char *tier, xd_chain_t *chain,
                       xd_reason_t *reason);

#endif
