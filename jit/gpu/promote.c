#include "jit/gpu/promote.h"

#include "jit/gpu/contest.h"
#include "jit/gpu/probe.h"
#include "jit/gpu/process.h"
#include "jit/gpu/sizes.h"
#include "registry/thread.h"

#include <stdlib.h>

/* Flops for each byte. Below this, one core is done before the operands have crossed the bus. */
enum { LEAST_INTENSITY = 4 };

bool xd_gpu_accept(const xd_request_t *request, xd_reason_t *reason) {
    const xd_product_t *product = &request->product;
    if (request->chain->pinned)
        return true;
    if (!xd_is_plain(request->shape.datatype) && !xd_is_half(request->shape.datatype))
        return false;
    if (xd_shape_volume(&request->shape) < xd_settings()->gpu_threshold || product->k == 0)
        return false;
    return xd_product_intensity(product) >= LEAST_INTENSITY ||
           xd_decline(reason, "intensity %.1f would not pay for the transfers",
                      xd_product_intensity(product));
}

bool xd_gpu_open(xd_device_t *device, const xd_chain_t *chain, xd_reason_t *reason) {
    const xd_operations_t *operations = device->operations;
    const bool any = chain->pinned || xd_settings()->gpu_software;
    if (xd_exiting() && !chain->pinned)
        return xd_decline(reason, "the process is exiting");
    if (!any && operations && operations->may_be_hardware && !operations->may_be_hardware())
        return xd_decline(reason,
                          "this machine has no GPU; XD_GPU_SOFTWARE=1 admits a software device");
    return xd_device_open(device, reason) &&
           (any || !device->software ||
            xd_decline(reason, "%.100s is a software device, which only XD_GPU_SOFTWARE=1 admits",
                       device->name));
}

typedef struct {
    xd_visit_t visit;
    xd_lease_t *lease;
} bench_t;

/* What a build needs: a visit, the lock and a lease whose time is not the program's. */
static bool open_bench(bench_t *bench, xd_device_t *device, bool awaited, xd_reason_t *reason) {
    if (!xd_may_use_drivers(reason))
        return false;
    xd_builds_lock();
    if ((awaited || !xd_exiting() || xd_decline(reason, "the process is exiting")) &&
        xd_device_enter(device, &bench->visit, reason)) {
        if ((bench->lease = xd_lease_take(device, XD_LEASE_OWN, reason))) {
            bench->lease->profiled = false;
            return true;
        }
        xd_device_leave(&bench->visit);
    }
    xd_builds_unlock();
    return false;
}

static void close_bench(const bench_t *bench, bool success) {
    xd_lease_return(bench->lease, success);
    xd_device_leave(&bench->visit);
    xd_builds_unlock();
}

bool xd_gpu_build(xd_device_t *device, const xd_request_t *request, xd_kernel_t *kernel,
                  xd_reason_t *reason) {
    xd_route_t *route = calloc(1, sizeof *route);
    if (!route)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    bench_t bench;
    bool ok = open_bench(&bench, device, request->chain->pinned, reason);
    if (ok) {
        ok = xd_hold_contest(route, request, bench.lease);
        close_bench(&bench, ok);
    }
    if (!ok) {
        free(route);
        return false;
    }
    *kernel = (xd_kernel_t){.tier = route->best.program.plan.variant->tier,
                            .call = xd_route_call,
                            .state = route,
                            .offload = xd_route_batch};
    route->device = device;
    if (request->product.m == 0)
        route->best.program.plan.variant = NULL;
    return true;
}

/* A device that cannot be entered has nothing left to give back. */
void xd_gpu_discard(xd_kernel_t *kernel) {
    xd_route_t *route = kernel->state;
    xd_visit_t visit;
    xd_reason_t ignored;
    if (!xd_exiting() && xd_device_enter(route->device, &visit, &ignored)) {
        xd_program_discard(&route->best.program, route->device, NULL);
        xd_program_discard(&route->standby.program, route->device, NULL);
        xd_device_leave(&visit);
    }
    free(route);
}

typedef struct {
    xd_device_t *device;
    const xd_tier_t *tier;
    xd_chain_t *chain;
    xd_reason_t *reason;
    bool works;
} question_t;

static void answer(void *context) {
    question_t *q = context;
    bench_t bench;
    if (!open_bench(&bench, q->device, true, q->reason))
        return;
    for (const xd_variant_t *variant = q->device->variants; variant->tier && !q->works; variant++)
        q->works = variant->tier == q->tier && xd_variant_works(variant, bench.lease, q->chain);
    close_bench(&bench, q->works);
}

bool xd_gpu_tier_works(xd_device_t *device, const char *tier, xd_chain_t *chain,
                       xd_reason_t *reason) {
    question_t question = {device, xd_device_tier(device, tier), chain, reason, false};
    if (xd_device_open(device, reason) && !xd_run_aside(answer, &question))
        return xd_give_up(reason, XD_ERROR_MEMORY, "no thread could be started for the probe");
    return question.works;
}
