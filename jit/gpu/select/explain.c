#include "jit/gpu/select/explain.h"

#include "jit/gpu/device/build_scope.h"
#include "jit/gpu/gemm/sizes.h"
#include "jit/gpu/select/select.h"

typedef struct {
    const xd_request_t *request;
    FILE *out;   /* receives the plans, if `code` is NULL */
    char **code; /* receives a listing, unless it is NULL */
} query_t;

static void describe(const xd_gpu_plan_t *plan, FILE *out) {
    static const char *const engines[] = {[XD_ENGINE_FMA] = "FMA",
                                          [XD_ENGINE_DF64] = "pairs of f32",
                                          [XD_ENGINE_F16] = "matrix instructions",
                                          [XD_ENGINE_DMMA] = "matrix instructions"};
    if (plan->variant->engine == XD_ENGINE_BLAS)
        fputs("the vendor's own", out);
    else
        fprintf(out, "%s on tiles of %d x %d x %d, %d to a block of %d threads",
                engines[plan->variant->engine], xd_tile_lines(plan, XD_OPERAND_A),
                xd_tile_lines(plan, XD_OPERAND_B), plan->constant[XD_GPU_BK],
                plan->constant[XD_GPU_SLOTS], plan->threads);
}

static bool explain_variants(xd_lease_t *lease, void *context) {
    const query_t *q = context;
    const xd_device_t *device = lease->device;
    lease->only_asks = true;
    const xd_gemm_shape_t shape =
        xd_request_device_shape(q->request, !q->request->chain->options.resident);
    if (q->request->problem.gemm.product.m == 0)
        return xd_decline(lease->reason, "the product leaves C as it is");
    xd_decline_all_variants(q->request, lease->reason);
    const xd_tier_t *last = NULL;
    for (const xd_variant_t *variant = device->variants; variant->tier; variant++) {
        if (variant->tier == last || !xd_is_eligible(device, variant, q->request) ||
            (q->code && variant->engine == XD_ENGINE_BLAS) ||
            !lease->operations->supports(variant, lease->reason))
            continue;
        xd_gpu_plan_t plan = xd_gpu_plan(&shape, variant, &device->limits);
        xd_plan_epilogue(&plan, q->request->chain->options.epilogue);
        if (q->code)
            return lease->operations->list(&plan, q->code, lease->reason);
        fprintf(q->out, "%s%s: ", last ? "; " : "", variant->tier->name);
        describe(&plan, q->out);
        last = variant->tier;
    }
    return last != NULL;
}

bool xd_gpu_describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason) {
    return xd_in_build_scope(tier->context, true, explain_variants, &(query_t){request, out, NULL},
                             reason);
}

bool xd_gpu_list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason) {
    (void)listing;
    return xd_in_build_scope(tier->context, true, explain_variants, &(query_t){request, NULL, code},
                             reason);
}
