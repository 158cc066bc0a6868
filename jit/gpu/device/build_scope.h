/* What a build or a probe needs: a visit, the lock of builds, and a lease whose time is not the
 * program's. */
#ifndef XD_JIT_GPU_DEVICE_BUILD_SCOPE_H
#define XD_JIT_GPU_DEVICE_BUILD_SCOPE_H

#include "jit/gpu/device/lease.h"

typedef bool xd_build_scope_fn(xd_lease_t *lease, void *context);

/* On a thread of xd's own, for an open device. Unless `awaited`, it declines during an exit. */
bool xd_in_build_scope(xd_device_t *device, bool awaited, xd_build_scope_fn *work, void *context,
                       xd_reason_t *reason);

/* From any thread, which waits. It opens the device. */
bool xd_in_build_scope_aside(xd_device_t *device, xd_build_scope_fn *work, void *context,
                             xd_reason_t *reason);

#endif
