/* The functions of xd_tier_t for FFTs on a device, which CUDA and Vulkan share. registry/tier.h
 * says on which threads each runs. The operands lie on the host. */
#ifndef XD_JIT_GPU_OPS_FFT_H
#define XD_JIT_GPU_OPS_FFT_H

#include "jit/gpu/device/device.h"

/* A longer FFT's indices could overflow the kernel's ints, and its plan would not fit most
 * devices. */
enum { XD_GPU_LONGEST_FFT = 1 << 26 };

/* Whether an FFT of length n is worth trying on a GPU, by the thresholds of work and of intensity
 * that apply to a GEMM. Any thread may call this. */
bool xd_fft_passes_gates(int n);

/* Whether the chain is pinned or xd_fft_passes_gates. It gives no reason for declining. */
bool xd_gpu_accept_fft(const xd_request_t *request, xd_reason_t *reason);
/* Probes the device's FFT kernel at the request's length and, unless the chain is pinned, times it
 * against the CPU. On failure it fills in `reason`. The kernel owns nothing, and needs no
 * discard. */
bool xd_gpu_build_fft(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);

#endif
