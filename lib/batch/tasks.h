/* One share of a batch or a stack; lib/cpu/owners.h says which items it has. There is no state
 * here, so any thread may call these functions. */
#ifndef XD_LIB_BATCH_TASKS_H
#define XD_LIB_BATCH_TASKS_H

#include "registry/base/error.h"
#include "registry/problem/gemm/entry.h"

typedef struct {
    int tid, ntasks;
} xd_task_t;

/* Checks a caller's `tid` and `ntasks`, and sets the last error if they are invalid. */
static inline xd_status_t xd_check_task(xd_task_t task) {
    if (task.ntasks < 1)
        return xd_fail(XD_ERROR_ARGUMENT, "ntasks is %d, but must be at least 1", task.ntasks);
    if (task.tid < 0 || task.tid >= task.ntasks)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "tid is %d, but must be from 0 to ntasks - 1, which is %d", task.tid,
                       task.ntasks - 1);
    return XD_OK;
}

/* The uses that a task reports of a batch of `count` items: an equal share, whichever items it
 * runs. The shares add up to the batch. With `task` NULL, it is all of them. */
static inline uint64_t xd_share_of(int64_t count, const xd_task_t *task) {
    return (uint64_t)(task ? xd_part_start(count, task->tid + 1, task->ntasks) -
                                 xd_part_start(count, task->tid, task->ntasks)
                           : count);
}

#endif
