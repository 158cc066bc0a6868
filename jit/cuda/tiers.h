/* The CUDA device and its tiers. They have their names with or without CUDA in the build. */
#ifndef XD_JIT_CUDA_TIERS_H
#define XD_JIT_CUDA_TIERS_H

#include "jit/gpu/device/device.h"

extern xd_device_t xd_cuda_device;
extern const xd_tier_t xd_cuda_tier, xd_cuda_fft_tier; /* the link that stands for them all */
extern const xd_operations_t xd_cuda_operations;

#endif
