#include "lib/api/solve/device.h"

#include "jit/gpu/solve/probe.h"
#include "jit/gpu/solve/solve.h"
#include "lib/tiers/chains.h"
#include "lib/tiers/cuda_only.h"
#include "registry/base/signals.h"
#include "registry/trace/trace.h"

/* The chain of solves on the host has the number 0. */
static xd_chain_t cuda_chain = {.number = 1};

static int solve_on_cpu(const xd_solve_problem_t *problem, void *a, int ipiv[], void *b) {
    xd_solve_item_t item = {.a = a, .b = b, .serial = true};
    item.ipiv = ipiv;
    return xd_solve_item(problem, &item);
}

static void set_up_chain(void) {
    xd_cpu_solve_fn *for_probes = solve_on_cpu;
    xd_link_cuda_only(&cuda_chain, &xd_cuda_solve_tier);
    cuda_chain.fallback.kernel.entry[XD_ENTRY_CALL] = (xd_entry_fn *)for_probes;
}

xd_status_t xd_solve_device_chain(xd_placement_t placement, const xd_problem_t *problem,
                                  xd_chain_t **chain) {
    static xd_once_t once;
    xd_status_t status = xd_check_device(placement);
    if (status == XD_OK)
        status = xd_require_cuda(xd_device_for(placement), problem, "solves");
    if (status == XD_OK && !xd_pin_admits_cuda_only(problem->solve.type))
        status = xd_refuse_pin("a solve on a device runs on cuda-f64 or cuda-f32, as its type is");
    xd_once(&once, set_up_chain);
    *chain = &cuda_chain;
    return status;
}

xd_status_t xd_solve_on_device(const char *event, const xd_solve_config_t *config,
                               const xd_solve_batch_t *batch) {
    const xd_resident_solves_t resident = {
        &config->problems[1].solve,
        .a = config->needs_a ? (xd_address_t)batch->first.a : 0,
        .ipiv = config->needs_ipiv ? (xd_address_t)batch->first.ipiv : 0,
        .b = config->needs_b ? (xd_address_t)batch->first.b : 0,
        .info = (xd_address_t)batch->info,
        .stride_a = batch->stride_a,
        .stride_b = batch->stride_b,
        .count = batch->count};
    const xd_status_t status =
        config->needs_a ? xd_note_solve(event, config, true, (uint64_t)batch->count) : XD_OK;
    if (status != XD_OK)
        return status;
    const xd_kernel_t *kernel = config->needs_a ? xd_slot_active_kernel(config->slots[1]) : NULL;
    xd_reason_t reason;
    if (kernel)
        xd_set_last_tier(kernel->tier->name);
    if (xd_gpu_run_solves(xd_cuda_solve_tier.context, kernel, &resident, &reason))
        return XD_OK;
    xd_trace_refusal(&config->problems[1], kernel ? kernel->tier->name : "cuda", "none",
                     reason.text);
    return xd_fail_with(&reason);
}
