/* A process whose work all stays on the CPU must hold nothing on a GPU: a context takes hundreds of
 * megabytes and, in exclusive mode, the whole card. So a device that has only been probed and raced
 * goes to sleep after a tier has opened it and after each build, and its kernels then live on the
 * host. The first call that runs on it wakes it for good.
 *
 * These functions take an open device, in the process that opened it. One that returns false has
 * filled in `reason`, if it has one. */
#ifndef XD_JIT_GPU_DEVICE_SLEEP_H
#define XD_JIT_GPU_DEVICE_SLEEP_H

#include "jit/gpu/device/device.h"

/* Any thread may call this. If the device is asleep, a helper thread wakes it. */
bool xd_device_wake_for_good(xd_device_t *device, xd_reason_t *reason);

/* For a call that the CPU could take. Declines once failed attempts to wake the device have cost
 * the callers seconds, as when another process has taken the card. */
bool xd_device_is_worth_waking(const xd_device_t *device, xd_reason_t *reason);

/* These two bracket a build. Call them on a thread of xd's own, under the build lock and outside
 * any device scope. The second does nothing once the device has been woken for good. */
bool xd_device_wake(xd_device_t *device, xd_reason_t *reason);
void xd_device_sleep(xd_device_t *device);

/* Discards kernels, of which any may be NULL, without waking the device. Returns false, and does
 * nothing, if the device has been woken for good, since queued work may then be using them. */
bool xd_discard_unused_kernels(xd_device_t *device, void *const kernels[], size_t count);

#endif
