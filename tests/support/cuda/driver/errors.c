/* The errors that the stand-in gives, and others that are worth injecting. */
#include "tests/support/cuda/control.h"

#define NAMED(code) code, #code

static const struct {
    CUresult code;
    const char *name, *text;
} errors[] = {
    {NAMED(CUDA_SUCCESS), "success"},
    {NAMED(CUDA_ERROR_INVALID_VALUE), "an argument is invalid"},
    {NAMED(CUDA_ERROR_OUT_OF_MEMORY), "out of memory"},
    {NAMED(CUDA_ERROR_NOT_INITIALIZED), "the driver is not initialised"},
    {NAMED(CUDA_ERROR_DEINITIALIZED), "the driver is shutting down"},
    {NAMED(CUDA_ERROR_STUB_LIBRARY), "the driver is a stub"},
    {NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE), "the device is unavailable"},
    {NAMED(CUDA_ERROR_NO_DEVICE), "there is no device"},
    {NAMED(CUDA_ERROR_INVALID_DEVICE), "there is no such device"},
    {NAMED(CUDA_ERROR_INVALID_IMAGE), "the image is invalid"},
    {NAMED(CUDA_ERROR_INVALID_CONTEXT), "the context is invalid"},
    {NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU), "the image is for another architecture"},
    {NAMED(CUDA_ERROR_ECC_UNCORRECTABLE), "memory is corrupt"},
    {NAMED(CUDA_ERROR_INVALID_PTX), "the PTX is invalid"},
    {NAMED(CUDA_ERROR_OPERATING_SYSTEM), "a system call failed"},
    {NAMED(CUDA_ERROR_INVALID_HANDLE), "a handle is invalid"},
    {NAMED(CUDA_ERROR_NOT_FOUND), "there is no such name"},
    {NAMED(CUDA_ERROR_NOT_READY), "work is pending"},
    {NAMED(CUDA_ERROR_ILLEGAL_ADDRESS), "a kernel used an illegal address"},
    {NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES), "a launch needs too many resources"},
    {NAMED(CUDA_ERROR_LAUNCH_TIMEOUT), "a kernel ran for too long"},
    {NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED), "the context is destroyed"},
    {NAMED(CUDA_ERROR_ASSERT), "a kernel failed an assertion"},
    {NAMED(CUDA_ERROR_HARDWARE_STACK_ERROR), "a kernel broke its stack"},
    {NAMED(CUDA_ERROR_ILLEGAL_INSTRUCTION), "a kernel used an illegal instruction"},
    {NAMED(CUDA_ERROR_MISALIGNED_ADDRESS), "a kernel used a misaligned address"},
    {NAMED(CUDA_ERROR_INVALID_ADDRESS_SPACE), "a kernel used the wrong address space"},
    {NAMED(CUDA_ERROR_INVALID_PC), "a kernel left its code"},
    {NAMED(CUDA_ERROR_LAUNCH_FAILED), "a kernel failed"},
    {NAMED(CUDA_ERROR_NOT_PERMITTED), "not permitted"},
    {NAMED(CUDA_ERROR_NOT_SUPPORTED), "not supported"},
    {NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH), "the driver does not match its kernel module"},
    {NAMED(CUDA_ERROR_UNKNOWN), "unknown error"},
};

static CUresult spell(CUresult code, bool by_name, const char **text) {
    *text = NULL;
    for (int i = 0; i < COUNT(errors); i++)
        if (errors[i].code == code)
            *text = by_name ? errors[i].name : errors[i].text;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
    return spell(code, true, name);
}

CUresult cuGetErrorString(CUresult code, const char **text) {
    return spell(code, false, text);
}
