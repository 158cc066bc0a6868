/* Primary contexts, which are the only ones, and each thread's stack of them. */
#include "tests/support/cuda/driver/capture.h"
#include "tests/support/cuda/heap.h"

enum { MAX_DEPTH = 64 };

static struct CUctx_st {
    long references;
    unsigned long long id;
} contexts[MAX_DEVICES];

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext context_of(int device) {
    return &contexts[device];
}

int current_device(void) {
    return depth && stack[depth - 1]->references ? (int)(stack[depth - 1] - contexts) : -1;
}

static CUresult check_context(CUcontext context) {
    for (int device = 0; is_device(device); device++)
        if (context == context_of(device) && context->references)
            return CUDA_SUCCESS;
    return misuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(NEEDS_HEALTH);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    *context = context_of(device);
    contexts[device].references++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    *flags = 0;
    *active = contexts[device].references > 0;
    return CUDA_SUCCESS;
}

static void reset(int device) {
    finish_device(device);
    destroy_objects(device);
    heap_free_all(device);
    contexts[device].id++;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    TRY(check_context(context_of(device)));
    if (--contexts[device].references == 0)
        reset(device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    ENTER(NEEDS_INIT);
    if (!is_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    reset(device);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    ENTER(NEEDS_INIT);
    TRY(check_context(context));
    *id = context->id * MAX_DEVICES + (unsigned long long)(context - contexts);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    ENTER(NEEDS_INIT);
    TRY(check_context(context));
    if (depth == MAX_DEPTH)
        return misuse(CUDA_ERROR_INVALID_VALUE, "contexts are pushed and never popped");
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER(NEEDS_INIT);
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    if (context)
        *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER(NEEDS_INIT);
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER(NEEDS_INIT);
    if (context)
        TRY(check_context(context));
    if (depth)
        depth--;
    if (context)
        stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_no_capture(current_device()));
    return finish_device(current_device());
}
