/* The object behind xd_gemm_plan_t: a schedule for the CPU, or a stack or a batch on a device. The
 * arguments of these functions have been checked. One that fails sets the last error. */
#ifndef XD_LIB_BATCH_PLAN_H
#define XD_LIB_BATCH_PLAN_H

#include "jit/gpu/stack/batch.h"
#include "jit/gpu/stack/stack.h"
#include "lib/batch/schedule.h"
#include "lib/batch/stack_run.h"

#include <xd/plan.h>

struct xd_gemm_plan_t {
    bool has_addresses;      /* it was made from pointers, and so takes no bases */
    bool needs[XD_OPERANDS]; /* some item touches the operand */
    xd_gemm_config_t config; /* of a batch */
    int64_t count;
    /* It has `stack`, `batch`, or else `schedule`. */
    xd_gpu_stack_t *stack;
    xd_gpu_batch_t *batch;
    xd_schedule_t schedule;
};

/* Stands for every base while a batch is planned. No offset from it wraps round. */
#define XD_PLAN_ORIGIN ((uintptr_t)1 << 63)

/* These two return NULL on failure. The stack's bases are ignored. The batch has its lists on the
 * host, and XD_PLAN_ORIGIN for its bases unless it is one of pointers. */
xd_gemm_plan_t *xd_plan_of_stack(const xd_stack_t *stack);
xd_gemm_plan_t *xd_plan_of_batch(const xd_batch_t *batch);

/* Runs one task's share or, with `task` NULL, everything. Only a device can fail. */
xd_status_t xd_plan_run(const xd_gemm_plan_t *plan, xd_operands_t bases, const xd_task_t *task);

/* NULL does nothing. */
void xd_plan_free(xd_gemm_plan_t *plan);

/* Queues a stack whose operands lie on a device, with no plan that outlasts the call. */
xd_status_t xd_stack_queue_once(const xd_stack_t *stack);

#endif
