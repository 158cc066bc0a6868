/* The checks of a batch whose operands lie on a device. */
#ifndef XD_JIT_GPU_RUN_RESIDENT_H
#define XD_JIT_GPU_RUN_RESIDENT_H

#include "jit/gpu/device/device.h"

/* During a visit. Every block is aligned and lies within this device's memory, and no element of a
 * C is one of an A or a B. `names` are the caller's for the operands of a single item, with NULL
 * for one that it lacks; or NULL. */
bool xd_check_resident(const xd_device_t *device, const xd_batch_t *batch, const char *const *names,
                       xd_reason_t *reason);

#endif
