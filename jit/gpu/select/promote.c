#include "jit/gpu/select/promote.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/device/process.h"
#include "jit/gpu/device/sleep.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/select/probe.h"
#include "jit/gpu/select/select.h"
#include "registry/base/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_for_the_cpu(const xd_request_t *request, xd_reason_t *reason) {
    const xd_gemm_shape_t *shape = &request->problem.gemm.shape;
    if (shape->datatype == XD_DATATYPE_I8)
        xd_decline(reason, "no GPU tier takes %s", xd_type(shape->datatype)->name);
    else if (xd_shape_volume(shape) < xd_settings()->gpu_threshold)
        xd_decline(reason, "m n k is below XD_GEMM_GPU_THRESHOLD=%" PRId64,
                   (int64_t)xd_settings()->gpu_threshold);
    else if (request->problem.gemm.product.k == 0)
        xd_decline(reason, "there is nothing to multiply");
    else
        return false;
    return true;
}

static bool passes_gates(const xd_request_t *request, xd_reason_t *reason) {
    if (request->chain->tiers.pinned)
        return true;
    if (is_for_the_cpu(request, reason)) {
        reason->quiet = true;
        return false;
    }
    return xd_problem_intensity(&request->problem) >= XD_LEAST_INTENSITY ||
           xd_decline(reason, "intensity %.1f would not pay for the transfers",
                      xd_problem_intensity(&request->problem));
}

bool xd_gpu_accept(const xd_request_t *request, xd_reason_t *reason) {
    const bool wanted = passes_gates(request, reason);
    if (wanted)
        xd_watch_for_exit();
    return wanted;
}

static bool open_if_admitted(xd_device_t *device, bool any, xd_reason_t *reason) {
    const xd_operations_t *operations = device->operations;
    if (!any && operations && operations->may_be_hardware && !operations->may_be_hardware())
        return xd_decline(reason,
                          "this machine has no GPU; XD_GPU_SOFTWARE=1 admits a software device");
    return xd_device_open(device, reason) &&
           (any || !device->software ||
            xd_decline(reason, "%.100s is a software device, which only XD_GPU_SOFTWARE=1 admits",
                       device->name));
}

/* The build that would put the device to sleep may never come, as its job can be dropped. */
static void sleep_until_built(xd_device_t *device) {
    xd_reason_t ignored;
    if (!device->tried || !device->opened || !xd_may_use_drivers(&ignored))
        return;
    xd_builds_lock();
    xd_device_sleep(device);
    xd_builds_unlock();
}

bool xd_gpu_open(const xd_tier_t *tier, const xd_chain_t *chain, xd_reason_t *reason) {
    if (chain->tiers.pinned)
        return open_if_admitted(tier->context, true, reason);
    if (!chain->tiers.named && !xd_main_exit_waits(reason))
        return false;
    if (!xd_hold_exit())
        return xd_decline(reason, "the process is exiting");
    const bool opened = open_if_admitted(tier->context, xd_settings()->gpu_software, reason);
    sleep_until_built(tier->context);
    xd_release_exit();
    return opened;
}

bool xd_gpu_build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    xd_route_t *route = calloc(1, sizeof *route);
    if (!route)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    route->device = kernel->tier->context;
    if (!xd_select_programs(route, request, reason)) {
        free(route);
        return false;
    }
    kernel->tier = route->best.program.plan.variant->tier;
    kernel->entry[XD_ENTRY_CALL] = (xd_entry_fn *)xd_route_call;
    kernel->entry[XD_ENTRY_OFFLOAD] = (xd_entry_fn *)xd_route_batch;
    kernel->state = route;
    if (route->best.saving > 0) /* without a race against the CPU, the estimate stays */
        kernel->saving = (float)route->best.saving;
    if (request->problem.gemm.product.m == 0)
        route->best.program.plan.variant = NULL;
    return true;
}

/* If the device cannot be entered, it is lost, inherited by a fork or about to go with the process,
 * so only the host's memory is freed. */
void xd_gpu_discard(xd_kernel_t *kernel) {
    xd_route_t *route = kernel->state;
    xd_device_scope_t scope;
    xd_reason_t ignored;
    void *const kernels[] = {route->best.program.multiply, route->best.program.scan,
                             route->standby.program.multiply, route->standby.program.scan};
    if (!xd_discard_unused_kernels(route->device, kernels, XD_COUNT(kernels)) &&
        xd_device_enter_unless_exiting(route->device, false, &scope, &ignored)) {
        xd_program_discard(&route->best.program, route->device, NULL);
        xd_program_discard(&route->standby.program, route->device, NULL);
        xd_device_leave(&scope);
    }
    free(route);
}

typedef struct {
    const xd_tier_t *tier;
    xd_chain_t *chain;
} tier_query_t;

static bool any_variant_works(xd_lease_t *lease, void *context) {
    const tier_query_t *q = context;
    lease->only_asks = true;
    for (const xd_variant_t *variant = lease->device->variants; variant->tier; variant++)
        if (variant->tier == q->tier && xd_variant_works(variant, lease, q->chain))
            return true;
    return false;
}

bool xd_gpu_tier_works(xd_device_t *device, const char *tier, xd_chain_t *chain,
                       xd_reason_t *reason) {
    return xd_in_build_scope_on_new_thread(
        device, any_variant_works, &(tier_query_t){xd_device_tier(device, tier), chain}, reason);
}
