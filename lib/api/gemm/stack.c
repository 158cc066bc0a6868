/* The entry points of mixed stacks, which check every item before any runs. */
#include "lib/api/runtime.h"
#include "lib/batch/stack_run.h"

#include <inttypes.h>

static xd_status_t check_item(const xd_stack_t *stack, const xd_gemm_item_t *item) {
    const xd_gemm_shape_t shape = xd_stack_shape(stack, item);
    const int64_t offsets[XD_OPERANDS] = {item->a, item->b, item->c};
    const int widest = xd_type_size(xd_type(shape.datatype)->sum);
    xd_status_t status = xd_shape_check(&shape);
    if (status != XD_OK)
        return status;
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        if (offsets[operand] < 0 ||
            offsets[operand] > INT64_MAX / widest - xd_shape_extent(&shape, operand))
            return xd_fail(XD_ERROR_ARGUMENT, "the offset %s is %" PRId64 ", which %s",
                           xd_operand_name(operand), offsets[operand],
                           offsets[operand] < 0 ? "must not be negative" : "overflows");
    status = xd_shape_check_operands(&shape, stack->chain->options.epilogue.imaginary_alpha,
                                     stack->bases.a, stack->bases.b, stack->bases.c);
    if (status != XD_OK || !stack->chain->tiers.pinned)
        return status;
    const xd_gemm_config_t config = xd_config_copy(stack->registry, stack->chain, &shape);
    return xd_note_config("dispatch", &config, 0);
}

/* Checks all items, and sets `cost` to a rough estimate in nanoseconds. An item with small,
 * non-negative sizes and offsets skips check_item, unless a base is NULL or the chain is pinned. */
static xd_status_t check_items(const xd_stack_t *stack, double *cost) {
    enum { PLAIN_SIZE_BITS = 12, PLAIN_OFFSET_BITS = 56, ITEM_WORK = 200, WORK_PER_NS = 16 };
    const bool plain =
        stack->bases.a && stack->bases.b && stack->bases.c && !stack->chain->tiers.pinned;
    uint64_t work = 0; /* it only picks a number of threads, so it may wrap */
    for (const xd_gemm_item_t *item = stack->items, *end = item + stack->count; item < end;
         item++) {
        work += (uint64_t)item->m * (uint64_t)item->n * (uint64_t)item->k + ITEM_WORK;
        if (plain && !((uint32_t)(item->m | item->n | item->k) >> PLAIN_SIZE_BITS |
                       (uint64_t)(item->a | item->b | item->c) >> PLAIN_OFFSET_BITS))
            continue;
        const xd_status_t status = check_item(stack, item);
        if (status != XD_OK)
            return xd_prefix_error(status, "items[%td]", item - stack->items);
    }
    *cost = (double)work / WORK_PER_NS;
    return XD_OK;
}

static xd_status_t run(xd_stack_t stack, const xd_gemm_desc_t *desc, const xd_task_t *task) {
    xd_gemm_desc_t read;
    xd_status_t status = xd_read_desc(desc, &read);
    if (status != XD_OK)
        return status;
    stack.shape = read.shape;
    stack.desc = &read;
    const xd_gemm_shape_t empty = xd_stack_shape(&stack, &(xd_gemm_item_t){0});
    if ((status = xd_admit(&empty, xd_options_of(&read, XD_FOR_STACK), &stack.chain)) != XD_OK ||
        (task && (status = xd_check_task(*task)) != XD_OK))
        return status;
    if (stack.count < 0)
        return xd_fail(XD_ERROR_ARGUMENT, "count is %" PRId64 ", but must not be negative",
                       stack.count);
    if (stack.count == 0)
        return XD_OK;
    if (!stack.items)
        return xd_fail_null("items");
    double cost = 0;
    stack.registry = xd_registry_or_default(stack.registry);
    if ((status = check_items(&stack, &cost)) != XD_OK)
        return status;
    if (task)
        xd_stack_run(&stack, task->tid, task->ntasks);
    else
        xd_run_tasks(xd_stack_run, &stack, cost, stack.count);
    return XD_OK;
}

xd_status_t xd_gemm_stack(const void *a, const void *b, void *c, const xd_gemm_item_t items[],
                          int64_t count, const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    return run(
        (xd_stack_t){.registry = registry, .bases = {a, b, c}, .items = items, .count = count},
        desc, NULL);
}

xd_status_t xd_gemm_stack_task(const void *a, const void *b, void *c, const xd_gemm_item_t items[],
                               int64_t count, const xd_gemm_desc_t *desc, xd_registry_t *registry,
                               int tid, int ntasks) {
    return run(
        (xd_stack_t){.registry = registry, .bases = {a, b, c}, .items = items, .count = count},
        desc, &(xd_task_t){tid, ntasks});
}
