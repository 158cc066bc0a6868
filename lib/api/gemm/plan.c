/* The entry points that run and release a plan. Those that make one are beside the calls that they
 * stand for, in batch.c and stack.c. */
#include "lib/batch/plan.h"

static xd_status_t run(const xd_gemm_plan_t *plan, xd_operands_t bases, const xd_task_t *task) {
    const void *const given[XD_OPERANDS] = {bases.a, bases.b, bases.c};
    if (!plan)
        return xd_fail_null("plan");
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        if (plan->has_addresses && given[x])
            return xd_fail(XD_ERROR_ARGUMENT,
                           "%s is %p, but must be NULL, since the plan was made from pointers",
                           xd_operand_name(x), given[x]);
        if (!plan->has_addresses && plan->needs[x] && !given[x])
            return xd_fail_null(xd_operand_name(x));
    }
    const xd_status_t status = task ? xd_check_task(*task) : XD_OK;
    return status ? status : xd_plan_run(plan, bases, task);
}

xd_status_t xd_gemm_plan_run(const xd_gemm_plan_t *plan, const void *a, const void *b, void *c) {
    return run(plan, (xd_operands_t){a, b, c}, NULL);
}

xd_status_t xd_gemm_plan_run_task(const xd_gemm_plan_t *plan, const void *a, const void *b, void *c,
                                  int tid, int ntasks) {
    return run(plan, (xd_operands_t){a, b, c}, &(xd_task_t){tid, ntasks});
}

void xd_gemm_plan_release(xd_gemm_plan_t *plan) {
    xd_plan_free(plan);
}
