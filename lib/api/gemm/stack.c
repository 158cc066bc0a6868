/* The entry points of mixed stacks, which check every item before any runs. */
#include "lib/api/gemm/lists.h"
#include "lib/api/runtime.h"
#include "lib/batch/plan.h"

#include <inttypes.h>
#include <limits.h>

/* Whether each shape needs the consent of a pinned tier. A device's kernels take any shape. */
static bool dispatches(const xd_stack_t *stack) {
    return stack->chain->tiers.pinned && !stack->chain->options.resident;
}

static xd_status_t check_item(const xd_stack_t *stack, const xd_gemm_item_t *item) {
    const xd_gemm_shape_t shape = xd_item_shape(stack->shape, item);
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
    if (status != XD_OK || !dispatches(stack))
        return status;
    const xd_gemm_config_t config = xd_config_copy(stack->registry, stack->chain, &shape);
    return xd_note_config("dispatch", &config, 0);
}

/* Checks all items, and sets `cost` to a rough estimate in nanoseconds. An item with small,
 * non-negative sizes and offsets skips check_item, unless a base is NULL or it must dispatch. */
static xd_status_t check_items(const xd_stack_t *stack, double *cost) {
    enum { PLAIN_SIZE_BITS = 12, PLAIN_OFFSET_BITS = 56, ITEM_WORK = 200, WORK_PER_NS = 16 };
    const bool plain = stack->bases.a && stack->bases.b && stack->bases.c && !dispatches(stack);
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

/* Checks all but the items, and completes `stack`, which will point to `read`. */
static xd_status_t admit(xd_stack_t *stack, const xd_gemm_desc_t *desc, xd_gemm_desc_t *read,
                         const xd_task_t *task) {
    xd_status_t status = xd_read_desc(desc, read);
    if (status != XD_OK)
        return status;
    stack->shape = read->shape;
    stack->desc = read;
    stack->registry = xd_registry_or_default(stack->registry);
    const xd_gemm_shape_t empty = xd_item_shape(stack->shape, &(xd_gemm_item_t){0});
    const xd_purpose_t purpose = read->placement == XD_PLACEMENT_HOST ? XD_FOR_STACK : XD_FOR_GEMM;
    if ((status = xd_admit(&empty, xd_options_of(read, purpose), &stack->chain)) != XD_OK ||
        (task && (status = xd_check_task(*task)) != XD_OK))
        return status;
    if (stack->count < 0)
        return xd_fail(XD_ERROR_ARGUMENT, "count is %" PRId64 ", but must not be negative",
                       stack->count);
    return stack->count == 0 || stack->items ? XD_OK : xd_fail_null("items");
}

static xd_status_t check_sortable(int64_t count) {
    return count <= INT_MAX
               ? XD_OK
               : xd_fail(XD_ERROR_ARGUMENT,
                         "count is %" PRId64 ", but must be below 2^31 for a plan or a device",
                         count);
}

/* Checks the items of a stack with a placement, after a copy into `lists` if they lie on the
 * device. The caller frees `lists`. */
static xd_status_t fetch_and_check_items(xd_stack_t *stack, xd_lists_t *lists) {
    static const char *const names[] = {"items"};
    const xd_gemm_config_t config = xd_stack_config(stack);
    double cost;
    *lists = (xd_lists_t){names, .at = {stack->items}};
    xd_status_t status = xd_lists_locate(lists, &config);
    if (status == XD_OK)
        status = xd_lists_fetch(lists, (size_t)stack->count * sizeof *stack->items);
    stack->items = lists->at[0];
    return status ? status : check_items(stack, &cost);
}

static xd_status_t run_on_device(xd_stack_t *stack) {
    xd_lists_t lists = {.names = NULL};
    xd_status_t status = check_sortable(stack->count);
    if (status == XD_OK)
        status = fetch_and_check_items(stack, &lists);
    if (status == XD_OK)
        status = xd_stack_queue_once(stack);
    xd_lists_free(&lists);
    return status;
}

static xd_status_t run(xd_stack_t stack, const xd_gemm_desc_t *desc, const xd_task_t *task) {
    xd_gemm_desc_t read;
    double cost = 0;
    xd_status_t status = admit(&stack, desc, &read, task);
    if (status != XD_OK || stack.count == 0)
        return status;
    if (stack.chain->options.resident)
        return task && task->tid > 0 ? XD_OK : run_on_device(&stack);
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

xd_gemm_plan_t *xd_gemm_plan_stack(const xd_gemm_item_t items[], int64_t count,
                                   const xd_gemm_desc_t *desc, xd_registry_t *registry) {
    void *const origin = xd_pointer(XD_PLAN_ORIGIN);
    xd_stack_t stack = {
        .registry = registry, .bases = {origin, origin, origin}, .items = items, .count = count};
    xd_gemm_desc_t read;
    xd_lists_t lists = {.names = NULL};
    double cost;
    xd_status_t status = admit(&stack, desc, &read, NULL);
    if (status == XD_OK && count > 0 && (status = check_sortable(count)) == XD_OK)
        status = stack.chain->options.resident ? fetch_and_check_items(&stack, &lists)
                                               : check_items(&stack, &cost);
    xd_gemm_plan_t *plan = status ? NULL : xd_plan_of_stack(&stack);
    xd_lists_free(&lists);
    return plan;
}
