#include "jit/gpu/select/select.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/select/probe.h"
#include "jit/gpu/select/race.h"
#include "registry/base/clock.h"
#include "registry/slot.h"
#include "registry/trace/trace.h"

#include <limits.h>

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
    if (chain->options.accuracy == XD_ACCURACY_REPRODUCIBLE)
        return device->limits.exact && variant->engine == XD_ENGINE_FMA;
    if (chain->options.accuracy == XD_ACCURACY_FULL && variant->engine == XD_ENGINE_DF64)
        return variant->tier == chain->tiers.named;
    return chain->options.accuracy == XD_ACCURACY_REDUCED || !xd_variant_is_reduced(variant);
}

/* Whether it is worth a build. */
static bool suits(const xd_variant_t *variant, const xd_gemm_shape_t *s, bool required) {
    const int forced = xd_settings()->cuda_mma;
    switch (variant->engine) {
    case XD_ENGINE_BLAS: return required || xd_shape_volume(s) >= 128 * 128 * 128;
    /* Below this k, what the split loses would show beside the rounding of the sum. */
    case XD_ENGINE_F16:
        return required || xd_is_half(s->datatype) || (s->m >= 16 && s->n >= 16 && s->k >= 64);
    case XD_ENGINE_DMMA: return forced >= 0 ? forced : s->m > 32 && s->n > 32 && s->k >= 16;
    default: return true;
    }
}

bool xd_may_enter(const xd_device_t *device, const xd_variant_t *variant,
                  const xd_request_t *request) {
    return is_allowed(device, variant, request) &&
           suits(variant, &request->problem.gemm.shape, request->chain->tiers.required);
}

typedef struct {
    const xd_request_t *request;
    xd_lease_t *lease;
    xd_program_t programs[XD_MAX_VARIANTS];
    xd_times_t times[XD_MAX_VARIANTS], cpu;
    unsigned won[XD_MAX_VARIANTS];
    int count;
} field_t;

static void note_refusal(const field_t *field, const xd_variant_t *variant) {
    const xd_request_t *request = field->request;
    xd_trace_refusal(&request->problem, variant->tier->name,
                     xd_slot_cpu_kernel(request->slot)->tier->name, field->lease->reason->text);
}

/* At most one program of each tier. */
static void enter_programs(field_t *field) {
    const xd_request_t *request = field->request;
    const xd_device_t *device = field->lease->device;
    xd_chain_t *chain = request->chain;
    const xd_gemm_shape_t shape =
        xd_device_shape(request->problem.gemm.shape, !chain->options.resident);
    xd_decline(field->lease->reason, "none of its kernels has this datatype and accuracy");
    for (const xd_variant_t *variant = device->variants;
         variant->tier && (chain->tiers.pinned || !xd_exiting()); variant++) {
        const xd_variant_t *last =
            field->count ? field->programs[field->count - 1].plan.variant : NULL;
        /* The range check would make a resident call wait, and could fail it. */
        const bool needless = last && (last->tier == variant->tier ||
                                       (chain->options.resident && xd_variant_spread(variant)));
        if (needless || !xd_may_enter(device, variant, request))
            continue;
        xd_program_t *program = &field->programs[field->count];
        program->plan.variant = variant;
        if (xd_variant_works(variant, field->lease, chain) &&
            (request->problem.gemm.product.m == 0 ||
             xd_build_probed(program, variant, &shape, field->lease, chain)))
            field->won[field->count++] = UINT_MAX;
        else
            note_refusal(field, variant);
    }
}

static void race(field_t *field) {
    const xd_request_t *request = field->request;
    xd_reason_t *reason = field->lease->reason;
    const double start = xd_now();
    const bool ready =
        request->chain->options.resident || xd_time_cpu(request, &field->cpu, reason);
    for (int i = 0; i < field->count; i++) {
        if (!ready ||
            !xd_time_program(&field->programs[i], request, field->lease, &field->times[i]))
            field->won[i] = 0;
        else if (!request->chain->options.resident &&
                 !(field->won[i] = xd_heats_won(&field->times[i], &field->cpu)))
            xd_decline(reason,
                       "it is slower than the CPU: %.0f us with its transfers, against %.0f",
                       field->times[i].heat[0] / 1e3, field->cpu.heat[0] / 1e3);
        if (!field->won[i])
            note_refusal(field, field->programs[i].plan.variant);
    }
    xd_profile_add(XD_STAGE_PROBE, start);
}

static bool takes_anything(const xd_variant_t *variant) {
    return !xd_variant_spread(variant) && variant->engine != XD_ENGINE_BLAS;
}

/* Moves the fastest that is left out of the field. */
static xd_candidate_t take_fastest(field_t *field, bool must_take_anything) {
    int best = -1;
    for (int i = 0; i < field->count; i++)
        if (field->won[i] &&
            (!must_take_anything || takes_anything(field->programs[i].plan.variant)) &&
            (best < 0 || xd_time_of_item(&field->times[i]) < xd_time_of_item(&field->times[best])))
            best = i;
    if (best < 0)
        return (xd_candidate_t){.won = 0};
    const double saving = xd_time_of_item(&field->cpu) - xd_time_of_item(&field->times[best]);
    const xd_candidate_t candidate = {field->programs[best], field->won[best],
                                      saving > 0 ? saving : 0};
    field->programs[best] = (xd_program_t){.multiply = NULL};
    field->won[best] = 0;
    return candidate;
}

bool xd_select_programs(xd_route_t *route, const xd_request_t *request, xd_lease_t *lease) {
    field_t field = {.request = request, .lease = lease};
    enter_programs(&field);
    if (field.count > (request->chain->tiers.pinned ? 1 : 0) && request->problem.gemm.product.m > 0)
        race(&field);
    route->best = take_fastest(&field, false);
    if (route->best.won && !takes_anything(route->best.program.plan.variant))
        route->standby = take_fastest(&field, true);
    for (int i = 0; i < field.count; i++)
        xd_program_discard(&field.programs[i], lease->device, &lease->queue);
    return route->best.won != 0;
}
