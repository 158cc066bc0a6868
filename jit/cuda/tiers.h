/* The CUDA device and its tiers, which are static and live as long as the process. The device and
 * tiers exist in a build without CUDA too, so that their names are known; opening then declines. */
#ifndef XD_JIT_CUDA_TIERS_H
#define XD_JIT_CUDA_TIERS_H

#include "jit/gpu/device/device.h"

extern xd_device_t xd_cuda_device;
/* xd_cuda_tier is a chain's one link for all of CUDA's GEMM tiers, and its build chooses among
 * them. xd_cuda_fft_tier is the link for FFTs. */
extern const xd_tier_t xd_cuda_tier, xd_cuda_fft_tier;
extern const xd_operations_t xd_cuda_operations;

#endif
