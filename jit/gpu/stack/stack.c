#include "jit/gpu/stack/stack.h"

#include "jit/config.h"
#include "jit/gpu/stack/footprint.h"
#include "jit/gpu/stack/kernel.h"
#include "jit/gpu/stack/layout.h"
#include "jit/gpu/stack/table.h"
#include "registry/base/clock.h"

#include <stdlib.h>

struct xd_gpu_stack {
    xd_device_t *device;
    xd_gemm_config_t config; /* with the largest m and n, which give the length of a bias */
    xd_gemm_item_t *copy;    /* of the items, if the stack is lasting */
    xd_runs_t runs;
    xd_stack_layout_t layout;
    xd_footprint_t footprint;
    xd_memory_t table; /* on the device, if the stack is lasting */
};

static xd_gemm_config_t with_largest_c(xd_gemm_config_t config, const xd_gemm_item_t items[],
                                       int64_t count) {
    config.shape.m = config.shape.n = 0;
    for (int64_t i = 0; i < count; i++)
        if (items[i].m && items[i].n) {
            config.shape.m = (int)xd_max(config.shape.m, items[i].m);
            config.shape.n = (int)xd_max(config.shape.n, items[i].n);
        }
    return config;
}

static bool find_kernels(xd_gpu_stack_t *stack, xd_reason_t *reason) {
    for (int i = 0; i < stack->layout.launch_count; i++) {
        xd_stack_launch_t *launch = &stack->layout.launches[i];
        if (!(launch->kernel = xd_stack_kernel(&stack->config, launch->tile, reason)))
            return false;
    }
    return true;
}

static bool make_lasting(xd_gpu_stack_t *stack, xd_reason_t *reason) {
    const size_t count = (size_t)stack->runs.item_count;
    if (!(stack->copy = calloc(count + 1, sizeof *stack->copy)))
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a copy of the items");
    if (count)
        stack->runs.items = memcpy(stack->copy, stack->runs.items, count * sizeof *stack->copy);
    const bool ok = xd_device_table_upload(stack->device, stack->layout.table,
                                           stack->layout.table_bytes, &stack->table, reason);
    free(stack->layout.table);
    stack->layout.table = NULL;
    return ok;
}

xd_gpu_stack_t *xd_gpu_stack_create(const xd_gemm_config_t *config, const xd_gemm_item_t items[],
                                    int64_t count, bool lasting, xd_reason_t *reason) {
    xd_gpu_stack_t *stack = calloc(1, sizeof *stack);
    if (!stack) {
        xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a stack");
        return NULL;
    }
    stack->device = xd_config_device(config);
    stack->config = with_largest_c(*config, items, count);
    if (!xd_stack_kernels_suit(config, reason) ||
        !xd_runs_create(&stack->runs, items, count, reason) ||
        !xd_runs_check_blocks(&stack->runs, reason) ||
        !xd_stack_lay_out(&stack->layout, &stack->runs, config, &stack->device->limits, NULL,
                          reason) ||
        !find_kernels(stack, reason) || (lasting && !make_lasting(stack, reason))) {
        xd_gpu_stack_release(stack);
        return NULL;
    }
    xd_footprint_init(&stack->footprint, &stack->config, stack->layout.hulls);
    return stack;
}

/* Whether the bytes from `begin` to just before `end`, counted from C's base, meet a block of C. */
static bool meets_c(const xd_gpu_stack_t *stack, int64_t begin, int64_t end) {
    const xd_interval_t *blocks = stack->runs.blocks;
    const int64_t size = xd_element_size(&stack->config, XD_OPERAND_C);
    int low = 0;
    for (int high = stack->runs.count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (blocks[middle].end * size <= begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low < stack->runs.count && blocks[low].begin * size < end;
}

static bool is_apart(const void *context, xd_operand_t operand,
                     const xd_address_t bases[XD_OPERANDS], xd_reason_t *reason) {
    const xd_gpu_stack_t *stack = context;
    const int64_t size = xd_element_size(&stack->config, operand),
                  base = (int64_t)(bases[operand] - bases[XD_OPERAND_C]);
    for (int i = 0; i < stack->runs.item_count; i++) {
        const xd_gemm_item_t *item = &stack->runs.items[i];
        if (!item->m || !item->n || !item->k)
            continue;
        const int64_t begin = base + xd_item_offset(item, operand) * size;
        if (meets_c(stack, begin, begin + xd_item_elements(item, operand) * size))
            return xd_give_up(reason, XD_ERROR_ARGUMENT,
                              "%s of items[%d] overlaps c, but must share no element with it",
                              xd_operand_name(operand), i);
    }
    return true;
}

bool xd_gpu_stack_run(xd_gpu_stack_t *stack, xd_operands_t operands, xd_reason_t *reason) {
    const xd_address_t bases[] = {(xd_address_t)operands.a, (xd_address_t)operands.b,
                                  (xd_address_t)operands.c};
    const xd_stack_layout_t *layout = &stack->layout;
    xd_device_scope_t scope;
    if (layout->launch_count == 0)
        return true;
    if (!xd_device_enter_unless_exiting(stack->device, true, &scope, reason))
        return false;
    xd_lease_t *lease =
        xd_check_footprint(&stack->footprint, stack->device, bases, is_apart, stack, reason)
            ? xd_lease_take(stack->device, XD_LEASE_RESIDENT, reason)
            : NULL;
    double start = xd_now();
    const bool ok =
        lease && xd_lease_return(lease, xd_stack_queue(layout, &stack->config, bases,
                                                       stack->table.address, lease) &&
                                            xd_lease_profile(lease, XD_STAGE_KERNEL, &start));
    xd_device_leave(&scope);
    if (!ok)
        return false;
    const char *tier = layout->launches->kernel->plan.variant->tier->name;
    xd_set_last_tier(tier);
    xd_trace_device_run(stack->copy ? "plan" : "stack", &stack->config, tier,
                        stack->runs.item_count, layout->launch_count);
    return true;
}

void xd_gpu_stack_release(xd_gpu_stack_t *stack) {
    if (!stack)
        return;
    xd_device_table_release(stack->device, &stack->table);
    xd_stack_layout_free(&stack->layout);
    xd_runs_free(&stack->runs);
    free(stack->copy);
    free(stack);
}
