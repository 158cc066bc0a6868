/* Initialisation, and the description of the devices. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/driver/driver.h"

static const model_t models[] = {
    {75, 64 << 10, 32, 16},  /* T4 */
    {80, 163 << 10, 2, 40},  /* A100 */
    {89, 99 << 10, 64, 24},  /* RTX 4090 */
    {90, 227 << 10, 2, 80},  /* H100 SXM */
    {120, 99 << 10, 64, 32}, /* RTX 5090 */
};

const model_t *model;
static int device_count;
static bool forked;
static const char *entry_point;

CUresult check_state(needs_t needs) {
    if (needs >= NEEDS_INIT && (!model || forked))
        return CUDA_ERROR_NOT_INITIALIZED;
    if (needs >= NEEDS_CONTEXT && current_device() < 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    return needs >= NEEDS_HEALTH ? sticky_error() : CUDA_SUCCESS;
}

void name_entry_point(const char *function) {
    entry_point = function;
}

CUresult admit(const char *function, needs_t needs) {
    name_entry_point(function);
    TRY((CUresult)intercept(function));
    return check_state(needs);
}

CUresult misuse(CUresult code, const char *text) {
    return fault(code, "%s: %s", entry_point, text);
}

/* The value of an environment variable: `otherwise` if it is unset, and -1 if it is not a number.
 */
static long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    if (!text || !*text)
        return otherwise;
    char *end;
    const long value = strtol(text, &end, 10);
    return *end ? -1 : value;
}

static void note_fork(void) {
    forked = true;
}

CUresult cuInit(unsigned flags) {
    ENTER(NEEDS_NOTHING);
    if (flags)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    if (model)
        return check_state(NEEDS_INIT);
    const long arch = setting("XD_EMULATE_ARCH", 90), count = setting("XD_EMULATE_DEVICES", 1);
    if (count < 0 || count > MAX_DEVICES)
        return misuse(CUDA_ERROR_INVALID_VALUE, "XD_EMULATE_DEVICES is not 0 to 8");
    if (count == 0)
        return CUDA_ERROR_NO_DEVICE;
    for (int i = 0; i < COUNT(models); i++)
        if (models[i].arch == arch)
            model = &models[i];
    if (!model)
        return misuse(CUDA_ERROR_INVALID_VALUE, "XD_EMULATE_ARCH is not 75, 80, 89, 90 or 120");
    device_count = (int)count;
    pthread_atfork(NULL, NULL, note_fork);
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    ENTER(NEEDS_NOTHING);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

bool is_device(CUdevice device) {
    return device >= 0 && device < device_count;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(NEEDS_INIT);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(NEEDS_INIT);
    if (!is_device(ordinal))
        return CUDA_ERROR_INVALID_DEVICE;
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)size, "sm_%d stand-in", model->arch);
    return CUDA_SUCCESS;
}

/* Each byte is 1 more than the device's number. */
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    memset(uuid, device + 1, sizeof *uuid);
    return CUDA_SUCCESS;
}

/* Returns -1 for an attribute that the stand-in does not know. */
static int attribute_value(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return model->arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return model->arch % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 2; /* so that small grids fill it */
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return DEFAULT_SHARED_BYTES;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return model->shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return MAX_BLOCK_THREADS;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return model->single_to_double;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default: return -1;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (attribute_value(attribute) < 0)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown attribute");
    *value = attribute_value(attribute);
    return CUDA_SUCCESS;
}
