/* GEMV and the reductions, on operands that lie on a device. */
#ifndef XD_JIT_GPU_OPS_GEMV_H
#define XD_JIT_GPU_OPS_GEMV_H

#include "jit/gpu/device/device.h"
#include "registry/problem/vector.h"

typedef enum { XD_GPU_GEMV, XD_GPU_DOT, XD_GPU_NORM } xd_vector_operation_t;

typedef struct {
    xd_vector_operation_t operation;
    xd_gemv_t gemv;           /* a reduction is a single row, with no y; a norm has no x either */
    const xd_batch_t *blocks; /* the operands once more, for xd_check_resident */
    const char *const *names;
    double result; /* of a reduction */
} xd_vector_call_t;

/* The first call of its kind waits for the kernel's build and probe. Sets the last tier. */
bool xd_gpu_run_vectors(xd_device_t *device, xd_vector_call_t *call, xd_reason_t *reason);

#endif
