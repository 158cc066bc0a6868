#include "lib/batch/plan.h"

#include "lib/tiers/configs.h"
#include "registry/base/memory.h"

static bool out_of_memory(xd_reason_t *reason) {
    return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a plan");
}

static bool schedule(xd_gemm_plan_t *plan, const xd_gemm_item_t items[], bool is_stack,
                     xd_reason_t *reason) {
    xd_runs_t runs;
    const bool ok = xd_runs_create(&runs, items, plan->count, reason) &&
                    (!is_stack || xd_runs_check_blocks(&runs, reason)) &&
                    (xd_schedule_create(&plan->schedule, &runs, &plan->config, is_stack) ||
                     out_of_memory(reason));
    xd_runs_free(&runs);
    return ok;
}

static xd_gemm_plan_t *begin(const xd_gemm_config_t *config, int64_t count) {
    xd_gemm_plan_t *plan = xd_calloc(1, sizeof *plan);
    if (plan)
        *plan = (xd_gemm_plan_t){.config = *config, .count = count};
    else
        xd_fail(XD_ERROR_MEMORY, "out of memory for a plan");
    return plan;
}

static xd_gemm_plan_t *end(xd_gemm_plan_t *plan, bool ok, const xd_reason_t *reason) {
    if (ok)
        return plan;
    xd_plan_free(plan);
    xd_fail_with(reason);
    return NULL;
}

/* A device's reason for declining does not say what it declines. */
static void explain_refusal(xd_reason_t *reason) {
    const xd_reason_t cause = *reason;
    if (cause.status == XD_ERROR_UNAVAILABLE)
        xd_decline(reason, "the stack cannot run on the device: %s", cause.text);
}

xd_gemm_plan_t *xd_plan_of_stack(const xd_stack_t *stack) {
    xd_gemm_config_t config = xd_stack_config(stack);
    xd_gemm_plan_t *plan = begin(&config, stack->count);
    xd_reason_t reason;
    if (!plan)
        return NULL;
    for (int64_t i = 0; i < stack->count && !plan->needs[XD_OPERAND_A]; i++) {
        xd_set_item_sizes(&config.shape, &stack->items[i]);
        for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
            plan->needs[x] |= xd_config_needs(&config, x);
    }
    if (!plan->needs[XD_OPERAND_C])
        plan->count = 0;
    if (!stack->chain->options.resident)
        return end(plan, schedule(plan, stack->items, true, &reason), &reason);
    if (!(plan->stack = xd_gpu_stack_create(&config, stack->items, plan->count, true, &reason)))
        explain_refusal(&reason);
    return end(plan, plan->stack != NULL, &reason);
}

/* The batch as a stack whose offsets count bytes. */
static bool schedule_batch(xd_gemm_plan_t *plan, const xd_batch_t *batch, uintptr_t origin,
                           xd_reason_t *reason) {
    const xd_gemm_shape_t *s = &batch->config->shape;
    xd_gemm_item_t *items = xd_calloc((size_t)plan->count + 1, sizeof *items);
    if (!items)
        return out_of_memory(reason);
    for (int64_t i = 0; i < plan->count; i++) {
        int64_t offsets[XD_OPERANDS];
        for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
            offsets[x] = plan->needs[x] ? (int64_t)(xd_batch_address(batch, x, i) - origin) : 0;
        items[i] = (xd_gemm_item_t){s->m, s->n, s->k, offsets[0], offsets[1], offsets[2]};
    }
    const bool ok = schedule(plan, items, false, reason);
    xd_free(items);
    return ok;
}

xd_gemm_plan_t *xd_plan_of_batch(const xd_batch_t *batch) {
    const xd_chain_t *chain = xd_config_chain(batch->config);
    const uintptr_t origin = batch->form == XD_BATCH_POINTERS ? 0 : XD_PLAN_ORIGIN;
    if (!chain->options.resident && chain->tiers.pinned && chain->tiers.links[0].tier->offloads) {
        xd_refuse_required(chain, "a plan for operands on the host runs only on the CPU");
        return NULL;
    }
    if (xd_note_config("dispatch", batch->config, 0) != XD_OK)
        return NULL;
    xd_gemm_plan_t *plan =
        begin(batch->config, xd_config_needs(batch->config, XD_OPERAND_C) ? batch->count : 0);
    xd_reason_t reason;
    if (!plan)
        return NULL;
    plan->has_addresses = batch->form == XD_BATCH_POINTERS;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        plan->needs[x] = plan->count > 0 && xd_config_needs(batch->config, x);
    if (!chain->options.resident)
        return end(plan, schedule_batch(plan, batch, origin, &reason), &reason);
    plan->batch = xd_gpu_batch_create(batch, origin, &reason);
    return end(plan, plan->batch != NULL, &reason);
}

xd_status_t xd_plan_run(const xd_gemm_plan_t *plan, xd_operands_t bases, const xd_task_t *task) {
    xd_reason_t reason;
    if (!plan->stack && !plan->batch) {
        xd_schedule_run(&plan->schedule, bases, task);
        return XD_OK;
    }
    if (plan->count == 0 || (task && task->tid > 0))
        return XD_OK;
    if (plan->stack)
        return xd_gpu_stack_run(plan->stack, bases, &reason) ? XD_OK : xd_fail_with(&reason);
    const xd_status_t status = xd_note_config("plan", &plan->config, (uint64_t)plan->count);
    return status || xd_gpu_batch_run(plan->batch, bases, &reason) ? status : xd_fail_with(&reason);
}

void xd_plan_free(xd_gemm_plan_t *plan) {
    if (!plan)
        return;
    xd_gpu_stack_release(plan->stack);
    xd_gpu_batch_release(plan->batch);
    xd_schedule_free(&plan->schedule);
    xd_free(plan);
}

xd_status_t xd_stack_queue_once(const xd_stack_t *stack) {
    const xd_gemm_config_t config = xd_stack_config(stack);
    xd_reason_t reason;
    xd_gpu_stack_t *ready =
        xd_gpu_stack_create(&config, stack->items, stack->count, false, &reason);
    if (!ready)
        explain_refusal(&reason);
    const bool ok = ready && xd_gpu_stack_run(ready, stack->bases, &reason);
    xd_gpu_stack_release(ready);
    return ok ? XD_OK : xd_fail_with(&reason);
}
