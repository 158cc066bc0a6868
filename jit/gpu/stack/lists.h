/* Batches whose arrays of pointers or indices lie on the device. Any thread may call these
 * functions, outside a device scope. A failure fills in `reason`. */
#ifndef XD_JIT_GPU_STACK_LISTS_H
#define XD_JIT_GPU_STACK_LISTS_H

#include "registry/base/error.h"
#include "registry/problem/gemm/entry.h"

/* Sets on_device[i] to whether lists[i], which may be NULL, lies in device memory that the host
 * cannot read. `config` is one for operands on a device. */
bool xd_find_device_lists(const xd_gemm_config_t *config, const void *const lists[], int count,
                          bool on_device[], xd_reason_t *reason);

/* Queues a batch of pointers or indices, all of whose needed lists lie on the device, without
 * reading them. Items that update the same C must be consecutive. `bases` are the caller's, for a
 * batch of indices. It checks only those, and the lists' own memory. If no kernel can take the
 * batch, it declines, with XD_ERROR_UNAVAILABLE, and has queued nothing. */
bool xd_run_device_lists(const xd_batch_t *batch, const void *const bases[XD_OPERANDS],
                         xd_reason_t *reason);

#endif
