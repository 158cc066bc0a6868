/* A stack whose operands lie on a device, made ready to run.
 *
 * Any thread may call these functions, outside a device scope, and several may run one stack at
 * once. A failure fills in `reason`. `config` is one for operands on the device, and its sizes are
 * ignored. The items have been checked one by one. */
#ifndef XD_JIT_GPU_STACK_STACK_H
#define XD_JIT_GPU_STACK_STACK_H

#include "registry/base/error.h"
#include "registry/problem/gemm/entry.h"

#include <xd/stack.h>

typedef struct xd_gpu_stack xd_gpu_stack_t;

/* Sorts the items, and waits for the kernels that they need. If `lasting`, the stack has a copy of
 * the items and uploads its table now. Otherwise it borrows them, and each run uploads the table.
 * NULL on failure. */
xd_gpu_stack_t *xd_gpu_stack_create(const xd_gemm_config_t *config, const xd_gemm_item_t items[],
                                    int64_t count, bool lasting, xd_reason_t *reason);

/* Checks the bases, queues the stack on this thread's stream, and sets the thread's last tier. */
bool xd_gpu_stack_run(xd_gpu_stack_t *stack, xd_operands_t bases, xd_reason_t *reason);

/* A lasting stack waits for the device first. NULL does nothing. */
void xd_gpu_stack_release(xd_gpu_stack_t *stack);

#endif
