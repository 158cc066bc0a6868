/* A device's answers to <xd/explain.h>. It is open, and they run on the worker. */
#ifndef XD_JIT_GPU_SELECT_EXPLAIN_H
#define XD_JIT_GPU_SELECT_EXPLAIN_H

#include "jit/gpu/device/device.h"

/* The plan of each tier that would enter the contest. */
bool xd_gpu_describe(xd_device_t *device, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason);

/* The code of the first that is not a vendor's library, from an interface that has `list`. */
bool xd_gpu_list(xd_device_t *device, const xd_request_t *request, char **code,
                 xd_reason_t *reason);

#endif
