/* A plan's table in device memory, which its owner must release. Any thread may call these
 * functions, outside a device scope. */
#ifndef XD_JIT_GPU_STACK_TABLE_H
#define XD_JIT_GPU_STACK_TABLE_H

#include "jit/gpu/device/device.h"

/* Allocates `memory`, which must be zeroed, unless `bytes` is 0. It waits for the copy, so that any
 * stream may read the table. Call xd_device_table_release even if this fails, which fills in
 * `reason`. */
bool xd_device_table_upload(xd_device_t *device, const void *table, size_t bytes,
                            xd_memory_t *memory, xd_reason_t *reason);

/* Waits for all of the device's work, and frees the memory, if there is any. */
void xd_device_table_release(xd_device_t *device, const xd_memory_t *memory);

#endif
