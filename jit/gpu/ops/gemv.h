/* GEMV, dot products and norms, on operands that lie on a device. */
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

/* Runs a call on this thread's stream, and sets the thread's last tier. A GEMV is only queued; a
 * reduction waits for its result. The first call for each type and layout also waits for the
 * kernel's build and probe. Any thread may call this. On failure it fills in `reason`. */
bool xd_gpu_run_vectors(xd_device_t *device, xd_vector_call_t *call, xd_reason_t *reason);

#endif
