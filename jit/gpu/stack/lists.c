#include "jit/gpu/stack/lists.h"

#include "jit/config.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/run/resident.h"
#include "jit/gpu/stack/kernel.h"
#include "registry/base/clock.h"
#include "registry/trace/trace.h"

#include <math.h>

enum { INT_BYTES = sizeof(int), WORD_BYTES = sizeof(int64_t), MOST_BLOCKS = 1 << 30 };

/* The host cannot read the lists, so it must assume that all items of a launch update one C in
 * turn. limits->depth is what a software device can bear; on hardware, a launch may have this many
 * times as many steps. */
enum { HARDWARE_DEPTHS = 64 };

bool xd_find_device_lists(const xd_gemm_config_t *config, const void *const lists[], int count,
                          bool on_device[], xd_reason_t *reason) {
    xd_device_t *device = xd_config_device(config);
    xd_device_scope_t scope;
    if (!xd_device_open(device, reason) ||
        !xd_device_enter_unless_exiting(device, true, &scope, reason))
        return false;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        on_device[i] = false;
        if (ok && lists[i])
            ok = device->operations->is_device_only((xd_address_t)lists[i], &on_device[i], reason);
    }
    xd_device_leave(&scope);
    return ok;
}

/* One call. `launch` has all but the count of items and blocks, and the place in the lists. */
typedef struct {
    const xd_batch_t *batch;
    xd_device_t *device;
    xd_gemm_shape_t shape;
    xd_stack_tile_t tile;
    const xd_fixed_kernel_t *kernel;
    xd_launch_t launch;
    /* The list of C also stands in for that of an operand that is not needed. */
    xd_address_t lists[XD_OPERANDS];
    int64_t list_bytes, launches;
} call_t;

/* The most items in one launch; 0 if even one is too large. */
static int64_t most_items(const call_t *call) {
    const xd_limits_t *limits = &call->device->limits;
    const xd_gemm_shape_t *s = &call->shape;
    const double by_work = xd_launch_work(s->datatype, limits) / (xd_shape_volume(s) + 1);
    const int64_t steps = (int64_t)limits->depth * (call->device->software ? 1 : HARDWARE_DEPTHS);
    return xd_min(xd_min((int64_t)fmin(by_work, INT32_MAX),
                         MOST_BLOCKS / xd_stack_tile_count(call->tile, s->m, s->n)),
                  steps / ((int64_t)s->k + XD_ITEM_STEPS));
}

static bool suits(const call_t *call, xd_reason_t *reason) {
    const xd_batch_t *batch = call->batch;
    if (batch->form == XD_BATCH_POINTERS && xd_binds_memory(&call->device->limits))
        return xd_decline(reason, "a %s kernel cannot follow pointers", call->device->interface);
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if (call->lists[x] % (batch->form == XD_BATCH_POINTERS ? WORD_BYTES : INT_BYTES) != 0 ||
            batch->source[XD_OPERAND_C].step % INT_BYTES != 0)
            return xd_decline(reason, "the entries of a list are not aligned");
    return (most_items(call) > 0 &&
            XD_OPERANDS * call->list_bytes + WORD_BYTES <= call->device->limits.range) ||
           xd_decline(reason, "an item or the lists are too large for one launch");
}

/* An index may lead anywhere in the buffer of its base. */
static bool bind_operand(call_t *call, xd_operand_t operand, const void *base,
                         xd_reason_t *reason) {
    const xd_gemm_config_t *config = call->batch->config;
    xd_address_range_t *span = &call->launch.spans[operand];
    xd_reason_t cause;
    if ((uintptr_t)base % (uintptr_t)xd_element_size(config, operand) != 0)
        return xd_decline(reason, "%s is not aligned to its element", xd_operand_name(operand));
    if (!call->device->operations->locate((xd_address_t)base, span, &cause))
        return xd_give_up(reason, cause.status, "%s is %p: %s", xd_operand_name(operand), base,
                          cause.text);
    call->launch.args.addresses[operand] = (int64_t)call->batch->source[operand].base;
    return span->end - span->begin <= (uint64_t)call->device->limits.range ||
           xd_decline(reason, "the buffer of %s is larger than a binding",
                      xd_operand_name(operand));
}

static bool check_memory(call_t *call, const void *const bases[], xd_reason_t *reason) {
    const bool indexed = call->batch->form == XD_BATCH_INDICES;
    xd_address_range_t known = {0, 0};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const xd_address_range_t list = {call->lists[x],
                                         call->lists[x] + (uint64_t)call->list_bytes};
        xd_reason_t cause;
        if (!xd_config_needs(call->batch->config, x))
            continue;
        if (!xd_device_holds(call->device, list, &known, &cause))
            return xd_give_up(reason, cause.status, "%s%s is %p: %s", indexed ? "stride_" : "",
                              xd_operand_name(x), xd_pointer(list.begin), cause.text);
        if (indexed && !bind_operand(call, x, bases[x], reason))
            return false;
    }
    return xd_check_bias(call->device, call->batch->config, reason);
}

/* The lists have one binding between them, so they are copied into one buffer. */
static bool gather_lists(call_t *call, xd_lease_t *lease) {
    const size_t bytes = (size_t)call->list_bytes,
                 all = (size_t)xd_round_up(XD_OPERANDS * call->list_bytes, WORD_BYTES);
    if (!xd_lease_reserve(lease, XD_BINDING_TABLE, all))
        return false;
    const xd_address_t table = lease->buffers[XD_BINDING_TABLE].address;
    call->launch.spans[XD_BINDING_TABLE] = (xd_address_range_t){table, table + all};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        if (!lease->operations->copy(&lease->queue, table + x * bytes, call->lists[x], bytes,
                                     lease->reason))
            return false;
        call->lists[x] = table + x * bytes;
    }
    return true;
}

static bool queue(call_t *call, xd_lease_t *lease) {
    const xd_batch_t *batch = call->batch;
    const xd_gemm_shape_t *s = &call->shape;
    const int64_t step = batch->source[XD_OPERAND_C].step / INT_BYTES, most = most_items(call),
                  tiles = xd_stack_tile_count(call->tile, s->m, s->n);
    struct GemmArgs *args = &call->launch.args.gemm;
    double start = xd_now();
    if (xd_binds_memory(&call->device->limits) && !gather_lists(call, lease))
        return false;
    const xd_address_t table = call->lists[XD_OPERAND_A];
    args->table = (int64_t)table;
    args->m = s->m, args->n = s->n, args->k = s->k;
    args->lda = s->lda, args->ldb = s->ldb, args->ldc = s->ldc;
    args->groups = batch->form == XD_BATCH_POINTERS ? 0 : (int)step;
    for (int64_t first = 0; first < batch->count; first += most, call->launches++) {
        args->stride_a = first * step;
        args->stride_b = first * step + (int64_t)(call->lists[XD_OPERAND_B] - table) / INT_BYTES;
        args->stride_c = first * step + (int64_t)(call->lists[XD_OPERAND_C] - table) / INT_BYTES;
        args->items = (int)xd_min(most, batch->count - first);
        args->group_size = xd_stack_window(args->items, &call->device->limits);
        call->launch.blocks = xd_ceil_div(args->items, args->group_size) * tiles;
        if (!xd_fixed_kernel_launch(call->kernel, lease, &call->launch))
            return false;
    }
    return xd_lease_profile(lease, XD_STAGE_KERNEL, &start);
}

static bool check_and_queue(call_t *call, const void *const bases[], xd_reason_t *reason) {
    xd_device_scope_t scope;
    if (!xd_device_enter_unless_exiting(call->device, true, &scope, reason))
        return false;
    xd_lease_t *lease = check_memory(call, bases, reason)
                            ? xd_lease_take(call->device, XD_LEASE_RESIDENT, reason)
                            : NULL;
    const bool ok = lease && xd_lease_return(lease, queue(call, lease));
    xd_device_leave(&scope);
    return ok;
}

bool xd_run_device_lists(const xd_batch_t *batch, const void *const bases[XD_OPERANDS],
                         xd_reason_t *reason) {
    const xd_gemm_config_t *config = batch->config;
    if (!xd_stack_kernels_suit(config, reason))
        return false;
    call_t call = {batch, xd_config_device(config), xd_config_device_shape(config, false),
                   .launch = xd_stack_launch(config)};
    const xd_limits_t *limits = &call.device->limits;
    call.tile = xd_stack_tile(&call.shape, xd_stack_order(&call.shape, limits), limits);
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        call.lists[x] = (xd_address_t)batch->source[call.shape.k ? x : XD_OPERAND_C].list;
    call.list_bytes = (batch->count - 1) * batch->source[XD_OPERAND_C].step +
                      (batch->form == XD_BATCH_POINTERS ? WORD_BYTES : INT_BYTES);
    if (suits(&call, reason) && (call.kernel = xd_stack_kernel(config, call.tile, reason)) &&
        check_and_queue(&call, bases, reason)) {
        const char *tier = call.kernel->plan.variant->tier->name;
        xd_set_last_tier(tier);
        xd_trace_device_run("lists", config, tier, batch->count, call.launches);
        return true;
    }
    const xd_problem_t problem = xd_config_problem(config);
    if (reason->status == XD_ERROR_UNAVAILABLE)
        xd_trace_refusal(&problem, "lists", xd_config_active_kernel(config)->tier->name,
                         reason->text);
    return false;
}
