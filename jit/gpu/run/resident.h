/* Validates a batch whose operands already lie on a device, before a kernel can fault on them. */
#ifndef XD_JIT_GPU_RUN_RESIDENT_H
#define XD_JIT_GPU_RUN_RESIDENT_H

#include "jit/gpu/device/device.h"

/* Checks that every matrix is aligned and lies in this device's memory, and that no C shares an
 * element with an A or a B. If not, it returns false and fills in `reason`. Any thread may call it,
 * in a device scope.
 *
 * If `names` is NULL, messages speak of items and of a, b and c. Otherwise the batch has one item,
 * and `names` holds the caller's name for each operand, or NULL for an operand that is absent. */
bool xd_check_resident(const xd_device_t *device, const xd_batch_t *batch, const char *const *names,
                       xd_reason_t *reason);

/* Likewise checks that the config's bias, if it has one, is aligned and lies on the device. */
bool xd_check_bias(const xd_device_t *device, const xd_gemm_config_t *config, xd_reason_t *reason);

#endif
