#include "jit/gpu/select/route.h"

#include "jit/config.h"
#include "jit/gpu/device/process.h"
#include "jit/gpu/run/resident.h"
#include "jit/gpu/run/staging.h"
#include "jit/gpu/select/race.h"
#include "registry/base/clock.h"
#include "registry/base/stack.h"
#include "registry/trace/trace.h"

#include <float.h>

/* The program to run, and the one to try if the first declines. Either may be NULL. */
typedef struct {
    const xd_program_t *first, *second;
} choice_t;

/* The candidate's program if it is expected to beat the CPU on this batch, and else NULL. `staging`
 * is NULL if the CPU cannot take the call, and then any program that exists wins. */
static const xd_program_t *if_it_wins(const xd_gpu_candidate_t *candidate,
                                      const xd_staging_t *staging) {
    const bool wins = !staging || (xd_wins_at(candidate->won, staging->width) &&
                                   candidate->saving * (double)staging->host->count >=
                                       xd_staging_allocation_time(staging));
    return wins && candidate->program.plan.variant ? &candidate->program : NULL;
}

static choice_t choose(const xd_route_t *route, const xd_batch_t *batch,
                       const xd_staging_t *staging) {
    const xd_program_t *best = if_it_wins(&route->best, staging),
                       *standby = if_it_wins(&route->standby, staging);
    if (!best)
        return (choice_t){standby, NULL};
    /* Avoid the vendor's library where there is an alternative: it would run irregular items one by
     * one, and it overruns a small stack. */
    const bool irregular =
        batch->count > 1 && (batch->form != XD_BATCH_STRIDES || !batch->source[XD_OPERAND_C].step);
    if (best->plan.variant->engine == XD_ENGINE_BLAS &&
        ((irregular && standby) || ((standby || staging) && !xd_has_ample_stack())))
        return (choice_t){standby, NULL};
    return (choice_t){best, standby};
}

static bool multiply(choice_t choice, xd_lease_t *lease, const xd_batch_t *batch) {
    const xd_program_t *program = choice.first;
    double start = xd_now();
    bool ok = xd_program_run(program, lease, batch);
    if (!ok && choice.second && lease->reason->status == XD_ERROR_UNAVAILABLE) {
        program = choice.second;
        const xd_problem_t problem = xd_config_problem(batch->config);
        xd_trace_refusal(&problem, choice.first->plan.variant->tier->name,
                         program->plan.variant->tier->name, lease->reason->text);
        ok = xd_program_run(program, lease, batch);
    }
    xd_set_last_tier(program->plan.variant->tier->name);
    return ok && xd_lease_profile(lease, XD_STAGE_KERNEL, &start);
}

static bool run_resident(const xd_route_t *route, const xd_batch_t *batch, xd_reason_t *reason) {
    if (!xd_check_resident(route->device, batch, NULL, reason) ||
        !xd_check_bias(route->device, batch->config, reason))
        return false;
    const choice_t choice = choose(route, batch, NULL);
    xd_lease_t *lease = xd_lease_take_for(route->device, choice.first->plan.variant, reason);
    return lease && xd_lease_return(lease, multiply(choice, lease, batch));
}

static bool stage_and_run(xd_device_t *device, choice_t choice, xd_staging_t *staging, bool pinned,
                          xd_reason_t *reason) {
    double start = xd_now();
    /* Callers that would queue for a busy GPU are better off on their own cores. */
    xd_lease_t *lease = xd_lease_take(device, pinned ? XD_LEASE_OWN : XD_LEASE_IF_FREE, reason);
    bool ok = lease && xd_stage_in(staging, lease) &&
              xd_lease_profile(lease, XD_STAGE_IN, &start) &&
              multiply(choice, lease, &staging->batch);
    start = xd_now();
    ok = ok && xd_stage_out(staging, lease);
    if (ok) /* C is written, so nothing may fail the call from here on */
        xd_profile_add(XD_STAGE_OUT, start);
    if (lease)
        xd_lease_return(lease, ok);
    return ok;
}

/* The device is entered only once it has been chosen, since that wakes it. */
static bool run_staged(const xd_route_t *route, const xd_batch_t *batch, xd_reason_t *reason) {
    const bool pinned = xd_config_chain(batch->config)->tiers.pinned;
    xd_staging_t staging;
    xd_device_scope_t scope;
    fenv_t callers; /* the choice must raise no exception of the caller's */
    feholdexcept(&callers);
    bool ok = xd_staging_survey(&staging, batch, reason);
    const choice_t choice = choose(route, batch, pinned ? NULL : &staging);
    fesetenv(&callers);
    ok =
        ok && choice.first && xd_device_enter_unless_exiting(route->device, pinned, &scope, reason);
    if (ok) {
        ok = stage_and_run(route->device, choice, &staging, pinned, reason);
        xd_device_leave(&scope);
    }
    xd_staging_free(&staging);
    return ok;
}

/* Whether this thread rounds to nearest and keeps subnormal numbers, as a GPU does. */
static bool rounds_as_a_gpu(void) {
    fenv_t callers;
    feholdexcept(&callers);
    volatile double tiny = DBL_MIN;
    tiny /= 2;
    const bool same = fegetround() == FE_TONEAREST && tiny != 0;
    fesetenv(&callers);
    return same;
}

/* Tries to run a batch on the device. If it returns false and the reason's text is empty, nothing
 * went wrong: the CPU is just the better place for this call. */
static bool attempt(const xd_route_t *route, const xd_batch_t *batch, xd_reason_t *reason) {
    const xd_chain_t *chain = xd_config_chain(batch->config);
    const unsigned won = route->best.won | route->standby.won;
    if (!chain->tiers.pinned && !xd_wins_within(won, batch->count))
        return false;
    if (!chain->options.resident && !rounds_as_a_gpu() &&
        (!chain->tiers.pinned || chain->options.accuracy == XD_ACCURACY_REPRODUCIBLE))
        return xd_decline(reason,
                          "the caller has set a rounding mode, or flushes subnormal numbers");
    if (!chain->options.resident)
        return run_staged(route, batch, reason);
    xd_device_scope_t scope;
    if (!xd_device_enter_unless_exiting(route->device, chain->tiers.pinned, &scope, reason))
        return false;
    const bool ok = run_resident(route, batch, reason);
    xd_device_leave(&scope);
    return ok;
}

bool xd_fall_back(xd_slot_t *slot, const xd_problem_t *problem, const xd_device_t *device,
                  xd_reason_t *reason, xd_status_t *status) {
    const xd_chain_t *chain = slot->request.chain;
    const char *cpu = xd_slot_cpu_kernel(slot)->tier->name;
    if (reason->text[0])
        xd_trace_refusal(problem, slot->built_offload.tier->name,
                         chain->tiers.pinned ? "none" : cpu, reason->text);
    if (chain->tiers.pinned) {
        *status = chain->options.resident ? xd_fail_with(reason)
                                          : xd_refuse_required(chain, reason->text);
        return false;
    }
    if (device->lost || !xd_may_use_drivers(reason))
        xd_slot_stop_offloading(slot);
    xd_set_last_tier(cpu);
    return true;
}

bool xd_route_batch(const xd_batch_t *batch, xd_status_t *status) {
    const xd_kernel_t *kernel = &xd_config_slot(batch->config)->built_offload;
    const xd_route_t *route = kernel->state;
    xd_reason_t reason = {.text = ""};
    *status = XD_OK;
    xd_set_last_tier(kernel->tier->name);
    if (!route->best.program.plan.variant || attempt(route, batch, &reason))
        return true;
    const xd_problem_t problem = xd_config_problem(batch->config);
    return !xd_fall_back(xd_config_slot(batch->config), &problem, route->device, &reason, status);
}

xd_status_t xd_route_call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    const xd_batch_t batch = xd_batch_of_one(config, a, b, c);
    xd_status_t status;
    return xd_route_batch(&batch, &status)
               ? status
               : xd_call_entry(xd_config_cpu_kernel(config))(config, a, b, c);
}
