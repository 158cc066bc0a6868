/* The CUDA driver and the toolkit's libraries, opened at run time. */
#ifndef XD_JIT_CUDA_LOADER_H
#define XD_JIT_CUDA_LOADER_H

#include "jit/gpu/device/library.h"

#include <cuda.h>

/* By the exact names of the symbols, which a driver keeps for good. */
#define XD_CU_FUNCTIONS(F)                                                                         \
    F(cuCtxGetId)                                                                                  \
    F(cuCtxPopCurrent_v2)                                                                          \
    F(cuCtxPushCurrent_v2)                                                                         \
    F(cuCtxSynchronize)                                                                            \
    F(cuDeviceGet)                                                                                 \
    F(cuDeviceGetAttribute)                                                                        \
    F(cuDeviceGetCount)                                                                            \
    F(cuDeviceGetName)                                                                             \
    F(cuDevicePrimaryCtxRetain)                                                                    \
    F(cuDriverGetVersion)                                                                          \
    F(cuEventCreate)                                                                               \
    F(cuEventDestroy_v2)                                                                           \
    F(cuEventQuery)                                                                                \
    F(cuEventRecord)                                                                               \
    F(cuEventSynchronize)                                                                          \
    F(cuFuncSetAttribute)                                                                          \
    F(cuGetErrorName)                                                                              \
    F(cuInit)                                                                                      \
    F(cuLaunchKernel)                                                                              \
    F(cuMemAlloc_v2)                                                                               \
    F(cuMemcpyAsync)                                                                               \
    F(cuMemFree_v2)                                                                                \
    F(cuMemFreeHost)                                                                               \
    F(cuMemGetAddressRange_v2)                                                                     \
    F(cuMemHostAlloc)                                                                              \
    F(cuMemsetD8Async)                                                                             \
    F(cuModuleGetFunction)                                                                         \
    F(cuModuleLoadData)                                                                            \
    F(cuModuleUnload)                                                                              \
    F(cuPointerGetAttributes)                                                                      \
    F(cuStreamCreate)                                                                              \
    F(cuStreamGetCtx)                                                                              \
    F(cuStreamSynchronize)                                                                         \
    F(cuStreamWaitEvent)                                                                           \
    F(cuThreadExchangeStreamCaptureMode)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define XD_POINTER_TO(name) __typeof__(name) *name;

typedef struct {
    XD_CU_FUNCTIONS(XD_POINTER_TO)
} xd_cu_t;

extern xd_cu_t xd_cu;

/* Opens and initialises the driver. */
bool xd_cu_load(xd_reason_t *reason);

/* Whether a call succeeded. If not, the reason names it, and a sticky error loses the device. */
bool xd_cu_check(CUresult result, const char *function, xd_reason_t *reason);

#define XD_CU(reason, name, ...) xd_cu_check(xd_cu.name(__VA_ARGS__), #name, reason)

/* Opens a library of the toolkit, such as "nvrtc", in the newest version that suits the driver and
 * the open device: in CUDA_PATH, or else on the library path and in /usr/local/cuda. NULL on
 * failure. */
void *xd_open_toolkit_library(const char *name, const xd_symbol_t symbols[], size_t count,
                              xd_reason_t *reason);

#endif
