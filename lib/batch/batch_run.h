/* Runs a checked batch of one config. */
#ifndef XD_LIB_BATCH_BATCH_RUN_H
#define XD_LIB_BATCH_BATCH_RUN_H

#include "lib/batch/tasks.h"

/* One task's share or, with `task` NULL, all of it on as many threads as pay. */
xd_status_t xd_batch_run(const xd_batch_t *batch, const xd_task_t *task);

#endif
