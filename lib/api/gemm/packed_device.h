/* Binding for a config that is placed on a device. */
#ifndef XD_LIB_API_GEMM_PACKED_DEVICE_H
#define XD_LIB_API_GEMM_PACKED_DEVICE_H

#include "lib/ops/bound/packed.h"

/* Sets `form`, and `resident` or `device_copy`, of an operand that has only its config and its
 * `operand` so far, or none of them if the product does not read it. `from` lies on the host or on
 * the device. On failure it sets the last error, and the caller still releases `packed`. */
xd_status_t xd_bind_on_device(xd_gemm_packed_t *packed, const void *from);

#endif
