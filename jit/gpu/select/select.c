#include "jit/gpu/select/select.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/device/process.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/select/probe.h"
#include "jit/gpu/select/race.h"
#include "registry/base/clock.h"
#include "registry/slot.h"
#include "registry/trace/trace.h"

#include <limits.h>

static bool has_bias_or_activation(const xd_chain_t *chain) {
    return chain->options.epilogue.bias != XD_BIAS_NONE ||
           chain->options.epilogue.activation != XD_ACTIVATION_NONE;
}

void xd_decline_all_variants(const xd_request_t *request, xd_reason_t *reason) {
    xd_decline(reason, "none of its kernels has this datatype and accuracy%s",
               has_bias_or_activation(request->chain) ? ", and applies a bias or an activation"
                                                      : "");
}

/* Whether the settings and the descriptor allow a variant. */
static bool is_allowed(const xd_device_t *device, const xd_variant_t *variant,
                       const xd_request_t *request) {
    const xd_chain_t *chain = request->chain;
    for (const xd_variant_t *later = variant; later->tier; later++)
        if (later->tier == chain->tiers.named && later->tier != variant->tier)
            return false;
    if (variant->type != request->problem.gemm.shape.datatype ||
        variant->output != chain->options.epilogue.output ||
        (chain->tiers.required && variant->tier != chain->tiers.named))
        return false;
    if (has_bias_or_activation(chain) &&
        (variant->engine == XD_ENGINE_BLAS || variant->engine == XD_ENGINE_DF64))
        return false;
    if (chain->options.accuracy == XD_ACCURACY_REPRODUCIBLE)
        return device->limits.exact && variant->engine == XD_ENGINE_FMA;
    if (chain->options.accuracy == XD_ACCURACY_FULL && variant->engine == XD_ENGINE_DF64)
        return variant->tier == chain->tiers.named;
    return chain->options.accuracy == XD_ACCURACY_REDUCED || !xd_variant_is_reduced(variant);
}

/* Whether a variant is worth building for this shape. */
static bool suits(const xd_variant_t *variant, const xd_gemm_shape_t *s, bool required) {
    const int forced = xd_settings()->cuda_mma;
    switch (variant->engine) {
    case XD_ENGINE_BLAS: return required || xd_shape_volume(s) >= 128 * 128 * 128;
    /* Below k = 64, the error of splitting f32 into two f16 would show beside the sum's own
     * rounding. */
    case XD_ENGINE_F16:
        return required || xd_is_half(s->datatype) || (s->m >= 16 && s->n >= 16 && s->k >= 64);
    case XD_ENGINE_DMMA: return forced >= 0 ? forced : s->m > 32 && s->n > 32 && s->k >= 16;
    default: return true;
    }
}

bool xd_is_eligible(const xd_device_t *device, const xd_variant_t *variant,
                    const xd_request_t *request) {
    return is_allowed(device, variant, request) &&
           suits(variant, &request->problem.gemm.shape, request->chain->tiers.required);
}

/* The programs that have passed their probes. won[i] is a mask as from xd_sizes_won: all ones until
 * the program is timed against the CPU, and 0 once it has lost, failed or been taken. */
typedef struct {
    const xd_request_t *request;
    xd_route_t *route;
    xd_lease_t *lease;
    xd_program_t programs[XD_MAX_VARIANTS];
    xd_times_t times[XD_MAX_VARIANTS], cpu;
    unsigned won[XD_MAX_VARIANTS];
    int count;
} candidates_t;

static void note_refusal(const candidates_t *all, const xd_variant_t *variant) {
    const xd_request_t *request = all->request;
    xd_trace_refusal(&request->problem, variant->tier->name,
                     xd_slot_cpu_kernel(request->slot)->tier->name, all->lease->reason->text);
}

/* Builds and probes the eligible variants, and keeps at most one program of each tier. */
static void build_candidates(candidates_t *all) {
    const xd_request_t *request = all->request;
    const xd_device_t *device = all->lease->device;
    xd_chain_t *chain = request->chain;
    const xd_gemm_shape_t shape = xd_request_device_shape(request, !chain->options.resident);
    xd_decline_all_variants(request, all->lease->reason);
    for (const xd_variant_t *variant = device->variants;
         variant->tier && (chain->tiers.pinned || !xd_exiting()); variant++) {
        const xd_variant_t *last = all->count ? all->programs[all->count - 1].plan.variant : NULL;
        /* A tier needs only one program. For operands on the device, a variant with a limited range
         * is built only as a last resort, because its scan makes the call wait, and could fail
         * it. */
        const bool needless = last && (last->tier == variant->tier ||
                                       (chain->options.resident && xd_variant_spread(variant)));
        if (needless || !xd_is_eligible(device, variant, request))
            continue;
        xd_program_t *program = &all->programs[all->count];
        program->plan.variant = variant;
        if (xd_variant_works(variant, all->lease, chain) &&
            (request->problem.gemm.product.m == 0 ||
             xd_build_probed(program, variant, &shape, all->lease, chain)))
            all->won[all->count++] = UINT_MAX;
        else
            note_refusal(all, variant);
    }
}

static void race(candidates_t *all) {
    const xd_request_t *request = all->request;
    xd_reason_t *reason = all->lease->reason;
    const double start = xd_now();
    const bool ready = request->chain->options.resident || xd_time_cpu(request, &all->cpu, reason);
    for (int i = 0; i < all->count; i++) {
        if (!ready || !xd_time_program(&all->programs[i], request, all->lease, &all->times[i]))
            all->won[i] = 0;
        else if (!request->chain->options.resident &&
                 !(all->won[i] = xd_sizes_won(&all->times[i], &all->cpu)))
            xd_decline(reason,
                       "it is slower than the CPU: %.0f us with its transfers, against %.0f",
                       all->times[i].ns[0] / 1e3, all->cpu.ns[0] / 1e3);
        if (!all->won[i])
            note_refusal(all, all->programs[i].plan.variant);
    }
    xd_profile_add(XD_STAGE_PROBE, start);
}

static bool takes_anything(const xd_variant_t *variant) {
    return !xd_variant_spread(variant) && variant->engine != XD_ENGINE_BLAS;
}

/* Removes the fastest remaining program from `all`, and returns it; or an empty candidate. */
static xd_gpu_candidate_t take_fastest(candidates_t *all, bool must_take_anything) {
    int best = -1;
    for (int i = 0; i < all->count; i++)
        if (all->won[i] && (!must_take_anything || takes_anything(all->programs[i].plan.variant)) &&
            (best < 0 || xd_time_of_item(&all->times[i]) < xd_time_of_item(&all->times[best])))
            best = i;
    if (best < 0)
        return (xd_gpu_candidate_t){.won = 0};
    const double saving = xd_time_of_item(&all->cpu) - xd_time_of_item(&all->times[best]);
    const xd_gpu_candidate_t candidate = {all->programs[best], all->won[best],
                                          saving > 0 ? saving : 0};
    all->programs[best] = (xd_program_t){.multiply = NULL};
    all->won[best] = 0;
    return candidate;
}

static bool select_in_scope(xd_lease_t *lease, void *context) {
    candidates_t *all = context;
    all->lease = lease;
    build_candidates(all);
    if (all->count > (all->request->chain->tiers.pinned ? 1 : 0) &&
        all->request->problem.gemm.product.m > 0)
        race(all);
    all->route->best = take_fastest(all, false);
    if (all->route->best.won && !takes_anything(all->route->best.program.plan.variant))
        all->route->standby = take_fastest(all, true);
    for (int i = 0; i < all->count; i++)
        xd_program_discard(&all->programs[i], lease->device, &lease->queue);
    return all->route->best.won != 0;
}

bool xd_select_programs(xd_route_t *route, const xd_request_t *request, xd_reason_t *reason) {
    candidates_t all = {.request = request, .route = route};
    return xd_in_build_scope(route->device, request->chain->tiers.pinned, select_in_scope, &all,
                             reason);
}
