#include "jit/cuda/context.h"

#include "registry/base/settings.h"

#include <dlfcn.h>
#include <stdio.h>

enum { OLDEST_MAJOR = 12 };

xd_cu_t xd_cu;
static int driver_major;

/* Values of CUresult that the headers of older toolkits lack. */
enum { CONTAINED = 226, TENSOR_MEMORY_LEAK = 721 };

/* Whether every later call in the context will fail too. */
static bool is_sticky(CUresult result) {
    switch ((int)result) {
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_ASSERT:
    case TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_UNKNOWN: return true;
    default: return result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED;
    }
}

bool xd_cu_check(CUresult result, const char *function, xd_reason_t *reason) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    xd_cu.cuGetErrorName(result, &name);
    xd_give_up(reason, result == CUDA_ERROR_OUT_OF_MEMORY ? XD_ERROR_MEMORY : XD_ERROR_DEVICE,
               "%s: %s (%d)", function, name ? name : "error", (int)result);
    if (is_sticky(result))
        xd_device_lose(&xd_cuda_device, reason);
    return false;
}

bool xd_cu_load(xd_reason_t *reason) {
#define XD_CU_SYMBOL(name) {#name, (void *)&xd_cu.name},
    static const xd_symbol_t symbols[] = {XD_CU_FUNCTIONS(XD_CU_SYMBOL)};
    if (!xd_settings()->gpu_cuda)
        return xd_decline(reason, "XD_GPU_CUDA=0 turns CUDA off");
    void *driver = xd_open_driver("libcuda.so.1", "no CUDA driver", reason);
    if (!driver || !xd_find_symbols(driver, symbols, XD_COUNT(symbols), reason))
        return false;
    const CUresult result = xd_cu.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return xd_decline(reason, "no CUDA driver: libcuda.so.1 is the toolkit's stub");
    if (result == CUDA_ERROR_NO_DEVICE)
        return xd_decline(reason, "there is no CUDA device");
    int version = 0;
    const bool ok =
        xd_cu_check(result, "cuInit", reason) && XD_CU(reason, cuDriverGetVersion, &version);
    driver_major = version / 1000;
    snprintf(xd_cuda_device.driver, sizeof xd_cuda_device.driver, "CUDA %d.%d", driver_major,
             version % 1000 / 10);
    return ok;
}

/* The newest major version of the toolkit that suits the driver and the device. CUDA 13's toolkit
 * has dropped the devices before sm_75, though its driver still runs them. */
static int newest_major(void) {
    return xd_cu_context.architecture < 75 ? OLDEST_MAJOR : driver_major;
}

static void *open_newest(const char *name, const char *root, const char *const folders[]) {
    void *library = NULL;
    for (int major = newest_major(); major >= OLDEST_MAJOR; major--)
        for (const char *const *folder = folders; *folder && !library; folder++) {
            char path[XD_PATH_SIZE + 64];
            snprintf(path, sizeof path, "%s%slib%s.so.%d", root, *folder, name, major);
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        }
    return library;
}

void *xd_open_toolkit_library(const char *name, const xd_symbol_t symbols[], size_t count,
                              xd_reason_t *reason) {
    static const char *const within[] = {"/lib64/", "/lib/", "/", NULL};
    static const char *const usual[] = {"", "/usr/local/cuda/lib64/", NULL};
    const char *chosen = xd_settings()->cuda_path;
    void *library = *chosen ? open_newest(name, chosen, within) : NULL;
    if (!library)
        library = open_newest(name, "", usual);
    if (!library)
        xd_decline(reason,
                   "no lib%s from CUDA %d up to %d, the newest for this driver and device, in "
                   "CUDA_PATH, on the library path or in /usr/local/cuda",
                   name, OLDEST_MAJOR, newest_major());
    return library && xd_find_symbols(library, symbols, count, reason) ? library : NULL;
}
