/* A batch whose operands lie on a device, made ready to run on its config's own kernel. Its
 * segments are cut, and their tables uploaded, once.
 *
 * Any thread may call these functions, outside a device scope, and several may run one batch at
 * once. A failure fills in `reason`. */
#ifndef XD_JIT_GPU_STACK_BATCH_H
#define XD_JIT_GPU_STACK_BATCH_H

#include "registry/base/error.h"
#include "registry/problem/gemm/entry.h"

typedef struct xd_gpu_batch xd_gpu_batch_t;

/* Takes a batch whose lists lie on the host, and keeps none of its arrays. The addresses in a batch
 * of pointers are real, and are checked now. In any other batch, `origin` stands for each of the
 * bases that the runs will supply. NULL on failure. */
xd_gpu_batch_t *xd_gpu_batch_create(const xd_batch_t *batch, uintptr_t origin, xd_reason_t *reason);

/* Checks the bases, which are NULL for a batch of pointers, queues the batch on this thread's
 * stream, and sets the thread's last tier. */
bool xd_gpu_batch_run(xd_gpu_batch_t *batch, xd_operands_t bases, xd_reason_t *reason);

/* Waits for the device first. NULL does nothing. */
void xd_gpu_batch_release(xd_gpu_batch_t *batch);

#endif
