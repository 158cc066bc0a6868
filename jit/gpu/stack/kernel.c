#include "jit/gpu/stack/kernel.h"

#include "jit/config.h"
#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/stack/probe.h"
#include "registry/base/clock.h"
#include "registry/trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

/* What a kernel is built and probed for. */
typedef struct {
    const xd_gemm_config_t *config;
    xd_stack_tile_t tile;
    xd_gpu_plan_t plan;
    bool reproducible;
} request_t;

typedef struct entry {
    xd_fixed_kernel_t fixed;
    /* The key, which is constant, unlike fixed.plan before the kernel is ready. */
    xd_gpu_plan_t plan;
    bool reproducible;
    struct entry *next;
} entry_t;

/* It only grows, under the build lock. The few tiles and options bound its length. */
static _Atomic(entry_t *) entries;

xd_device_t *xd_config_device(const xd_gemm_config_t *config) {
    assert(xd_config_chain(config)->options.resident);
    return xd_config_chain(config)->tiers.links[0].tier->context;
}

static void trace_refusal(const xd_gemm_config_t *config, const char *tier,
                          const xd_reason_t *reason) {
    const xd_gemm_shape_t *s = &config->shape;
    if (xd_tracing_events())
        xd_trace_line("refuse", NULL, "kernel=stack type=%s trans=%c%c refused_by=%s reason=\"%s\"",
                      xd_type(s->datatype)->name, s->transa, s->transb, tier, reason->text);
}

static bool passes_gate(const xd_gemm_config_t *config, xd_reason_t *reason) {
    const xd_chain_t *chain = xd_config_chain(config);
    const xd_data_t type = config->shape.datatype;
    xd_device_t *device = xd_config_device(config);
    if (!xd_is_plain(type) && !xd_is_complex(type))
        return xd_decline(reason, "its kernels for stacks take no %s", xd_type(type)->name);
    if (!xd_device_open(device, reason))
        return false;
    const xd_tier_t *tier = xd_fixed_kernel_plan(device, type, NULL, 1).variant->tier;
    if (chain->tiers.required && chain->tiers.named != tier)
        return xd_decline(reason, "%s is required, but only %s has a kernel for this stack",
                          chain->tiers.named->name, tier->name);
    return chain->options.accuracy != XD_ACCURACY_REPRODUCIBLE || device->limits.exact ||
           xd_decline(reason, "%s does not promise the CPU's bits, which the accuracy asks for",
                      device->interface);
}

bool xd_stack_kernels_suit(const xd_gemm_config_t *config, xd_reason_t *reason) {
    if (passes_gate(config, reason))
        return true;
    trace_refusal(config, xd_config_chain(config)->tiers.links[0].tier->name, reason);
    return false;
}

static entry_t *find(const request_t *request) {
    entry_t *entry = entries;
    while (entry &&
           (entry->plan.variant != request->plan.variant ||
            entry->reproducible != request->reproducible ||
            memcmp(entry->plan.constant, request->plan.constant, sizeof entry->plan.constant) != 0))
        entry = entry->next;
    return entry;
}

static bool probe(const xd_fixed_kernel_t *kernel, const void *context, xd_lease_t *lease) {
    const request_t *request = context;
    return xd_probe_stack_kernel(kernel, request->config, request->tile, lease);
}

static bool prepare(xd_lease_t *lease, void *context) {
    const request_t *request = context;
    entry_t *entry = find(request);
    if (!entry) {
        if (!(entry = calloc(1, sizeof *entry)))
            return xd_give_up(lease->reason, XD_ERROR_MEMORY, "out of memory");
        entry->plan = request->plan;
        entry->reproducible = request->reproducible;
        entry->next = entries;
        entries = entry;
    }
    const bool known = entry->fixed.verdict.tried;
    const double start = xd_now();
    const bool ok = xd_fixed_kernel_prepare(&entry->fixed, &request->plan, probe, request, lease);
    const xd_gemm_shape_t *s = &request->config->shape;
    if (!known)
        xd_profile_add(XD_STAGE_BUILD, start);
    if (ok && !known && xd_tracing_events())
        xd_trace_line("promote", NULL,
                      "kernel=stack type=%s trans=%c%c tile=%dx%d lanes=%d tier=%s build_us=%.0f",
                      xd_type(s->datatype)->name, s->transa, s->transb, request->tile.rows,
                      request->tile.cols, request->tile.order.lanes,
                      request->plan.variant->tier->name, (xd_now() - start) / 1e3);
    return ok;
}

const xd_fixed_kernel_t *xd_stack_kernel(const xd_gemm_config_t *config, xd_stack_tile_t tile,
                                         xd_reason_t *reason) {
    xd_device_t *device = xd_config_device(config);
    request_t request = {config, tile, xd_stack_plan(device, config, tile),
                         xd_config_chain(config)->options.accuracy == XD_ACCURACY_REPRODUCIBLE};
    const entry_t *entry = find(&request);
    if (entry && entry->fixed.ready)
        return &entry->fixed;
    if (xd_in_build_scope_on_new_thread(device, prepare, &request, reason))
        return &find(&request)->fixed;
    trace_refusal(config, request.plan.variant->tier->name, reason);
    return NULL;
}

void xd_trace_device_run(const char *event, const xd_gemm_config_t *config, const char *tier,
                         int64_t items, int64_t launches) {
    static _Atomic uint64_t events;
    const xd_gemm_shape_t *s = &config->shape;
    if (xd_tracing_events() && ++events % (uint64_t)xd_settings()->print == 0)
        xd_trace_line(event, NULL,
                      "kernel=stack type=%s trans=%c%c tier=%s items=%" PRId64 " launches=%" PRId64,
                      xd_type(s->datatype)->name, s->transa, s->transb, tier, items, launches);
}
