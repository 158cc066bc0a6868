/* Runs a function that builds or probes kernels. The function runs in a device scope, under the
 * build lock, and with a lease whose time XD_PROFILE does not count as the program's. */
#ifndef XD_JIT_GPU_DEVICE_BUILD_SCOPE_H
#define XD_JIT_GPU_DEVICE_BUILD_SCOPE_H

#include "jit/gpu/device/lease.h"

/* The lease is valid during the call only. On failure, fills in lease->reason and returns false. */
typedef bool xd_build_scope_fn(xd_lease_t *lease, void *context);

/* Returns what `work` returns, or false with a reason if it could not run. Call on a thread of xd's
 * own, with the device open. While the process is exiting this declines, unless `awaited` says that
 * a caller is waiting and cannot fall back on the CPU. Such work wakes the device for good, unless
 * it sets lease->only_asks. Any other may leave nothing on the device but kernels. */
bool xd_in_build_scope(xd_device_t *device, bool awaited, xd_build_scope_fn *work, void *context,
                       xd_reason_t *reason);

/* Like xd_in_build_scope, but any thread may call it. It opens the device if need be, runs `work`
 * on a helper thread, and waits. */
bool xd_in_build_scope_on_new_thread(xd_device_t *device, xd_build_scope_fn *work, void *context,
                                     xd_reason_t *reason);

#endif
