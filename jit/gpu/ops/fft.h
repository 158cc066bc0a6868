/* A device as one link of a chain of FFTs. */
#ifndef XD_JIT_GPU_OPS_FFT_H
#define XD_JIT_GPU_OPS_FFT_H

#include "jit/gpu/device/device.h"

/* A longer FFT's shape would not fit its ints, nor its plan most devices. */
enum { XD_GPU_LONGEST_FFT = 1 << 26 };

/* The gates of a GEMM, on an FFT's multiply-adds and bytes. */
bool xd_fft_passes_gates(int n);

bool xd_gpu_accept_fft(const xd_request_t *request, xd_reason_t *reason);
bool xd_gpu_build_fft(xd_device_t *device, const xd_request_t *request, xd_kernel_t *kernel,
                      xd_reason_t *reason);

#endif
