/* The CUDA driver and the toolkit's libraries, opened at run time and never closed. Load them under
 * the build lock; after that, any thread may call through `xd_cu`. A function that fails fills in
 * `reason`. */
#ifndef XD_JIT_CUDA_LOADER_H
#define XD_JIT_CUDA_LOADER_H

#include "jit/cuda/versions.h"
#include "jit/gpu/device/library.h"

/* The driver's functions, by their versioned symbols, which every later driver keeps. */
#define XD_CU_FUNCTIONS(F)                                                                         \
    F(cuCtxGetId)                                                                                  \
    F(cuCtxPopCurrent_v2)                                                                          \
    F(cuCtxPushCurrent_v2)                                                                         \
    F(cuCtxSynchronize)                                                                            \
    F(cuDeviceGet)                                                                                 \
    F(cuDeviceGetAttribute)                                                                        \
    F(cuDeviceGetCount)                                                                            \
    F(cuDeviceGetName)                                                                             \
    F(cuDevicePrimaryCtxGetState)                                                                  \
    F(cuDevicePrimaryCtxRelease_v2)                                                                \
    F(cuDevicePrimaryCtxRetain)                                                                    \
    F(cuDriverGetVersion)                                                                          \
    F(cuEventCreate)                                                                               \
    F(cuEventDestroy_v2)                                                                           \
    F(cuEventQuery)                                                                                \
    F(cuEventRecord)                                                                               \
    F(cuEventSynchronize)                                                                          \
    F(cuFuncSetAttribute)                                                                          \
    F(cuGetErrorName)                                                                              \
    F(cuGraphRetainUserObject)                                                                     \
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
    F(cuStreamDestroy_v2)                                                                          \
    F(cuStreamGetCaptureInfo_v2)                                                                   \
    F(cuStreamGetCtx)                                                                              \
    F(cuStreamIsCapturing)                                                                         \
    F(cuStreamSynchronize)                                                                         \
    F(cuStreamWaitEvent)                                                                           \
    F(cuThreadExchangeStreamCaptureMode)                                                           \
    F(cuUserObjectCreate)                                                                          \
    F(cuUserObjectRelease)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define XD_POINTER_TO(name) __typeof__(name) *name;

typedef struct {
    XD_CU_FUNCTIONS(XD_POINTER_TO)
} xd_cu_t;

extern xd_cu_t xd_cu;

/* Opens and initialises the driver, and fills in `xd_cu`. */
bool xd_cu_load(xd_reason_t *reason);

/* Whether `result` is CUDA_SUCCESS. If not, the reason names `function`, and an error that leaves
 * the context unusable also marks the device as lost. */
bool xd_cu_check(CUresult result, const char *function, xd_reason_t *reason);

#define XD_CU(reason, name, ...) xd_cu_check(xd_cu.name(__VA_ARGS__), #name, reason)

/* Opens a library of the toolkit, such as "nvrtc", and resolves `symbols` in it. It takes the
 * newest version that suits the driver and the open device: from CUDA_PATH, or else from the
 * library path or /usr/local/cuda. Returns NULL on failure. */
void *xd_open_toolkit_library(const char *name, const xd_symbol_t symbols[], size_t count,
                              xd_reason_t *reason);

#endif
