/* Runs a batch of one config, whose arguments have been checked. The batch stays the caller's and
 * is only read, so any number of threads may run their tasks of it at once. */
#ifndef XD_LIB_BATCH_BATCH_RUN_H
#define XD_LIB_BATCH_BATCH_RUN_H

#include "jit/config.h"
#include "lib/batch/tasks.h"
#include "lib/threads/threads.h"

/* Runs one task's share on this thread or, with `task` NULL, all items on as many threads as are
 * worthwhile. Task 0 runs all of a batch whose operands lie on a device. Fails, and sets the last
 * error, if a pinned tier has no kernel or a GPU fails. */
xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task);

#endif
