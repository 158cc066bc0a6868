/* The entry points that tell what xd would do with a GEMM. */
#include <xd/explain.h>

#include "jit/cuda/tiers.h"
#include "lib/api/listing.h"
#include "lib/api/runtime.h"
#include "lib/ops/bound/packed.h"
#include "lib/ops/bound/tier.h"
#include "lib/tiers/cpu/llvm.h"

static xd_status_t read_request(const xd_gemm_desc_t *desc, xd_request_t *request) {
    xd_gemm_desc_t read;
    xd_status_t status = xd_read_desc(desc, &read);
    if (status == XD_OK)
        status = xd_admit(&read.shape, xd_options_of(&read, XD_FOR_GEMM), &request->chain);
    if (status == XD_OK)
        request->problem = xd_gemm_problem(&read.shape, &request->chain->options);
    return status;
}

xd_status_t xd_gemm_explain(const xd_gemm_desc_t *desc, xd_explanation_t *explanation) {
    if (!explanation)
        return xd_fail_null("explanation");
    xd_request_t request;
    const xd_status_t status = read_request(desc, &request);
    return status ? status : xd_explain_problem(request.chain, &request.problem, explanation);
}

static xd_request_t request_of(const xd_gemm_packed_t *packed) {
    if (packed->form == XD_PACKED_RESIDENT)
        return packed->resident->slot->request;
    return packed->form == XD_PACKED_TABLE
               ? (xd_request_t){packed->bound->problem, packed->bound->chain, NULL}
               : (xd_request_t){xd_config_problem(&packed->config),
                                xd_config_chain(&packed->config), NULL};
}

xd_status_t xd_gemm_explain_packed(const xd_gemm_packed_t *packed, xd_explanation_t *explanation) {
    if (!packed || !explanation)
        return xd_fail_null(packed ? "explanation" : "packed");
    const xd_request_t request = request_of(packed);
    return xd_explain_problem(request.chain, &request.problem, explanation);
}

typedef struct {
    const xd_slot_t *slot;
    xd_candidates_t *candidates;
} inquiry_t;

static void find_candidates(void *context) {
    const inquiry_t *inquiry = context;
    xd_llvm_candidates(inquiry->slot, inquiry->candidates);
}

xd_status_t xd_gemm_candidates(const xd_gemm_config_t *config, xd_candidates_t *candidates) {
    const xd_status_t status = xd_check_config("config", config);
    if (status != XD_OK)
        return status;
    if (!candidates)
        return xd_fail_null("candidates");
    memset(candidates, 0, sizeof *candidates);
    inquiry_t inquiry = {xd_config_slot(xd_config_target(config)), candidates};
    xd_reason_t reason;
    return !inquiry.slot || xd_worker_call(find_candidates, &inquiry, &reason)
               ? XD_OK
               : xd_fail_with(&reason);
}

static xd_status_t check_listing(xd_listing_t listing) {
    if ((unsigned)listing <= XD_LISTING_PTX)
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "listing is %d, but must be one of XD_LISTING_IR, _ASSEMBLY and _PTX",
                   (int)listing);
}

static char *make_listing(xd_request_t request, xd_listing_t listing) {
    const bool sparse = request.problem.kind == &xd_bound_kind;
    const bool resident = sparse && request.chain->options.resident;
    if (sparse && resident != (listing == XD_LISTING_PTX)) {
        xd_fail(XD_ERROR_UNAVAILABLE, "this operand's kernel runs only on %s",
                resident ? "the device, and is listed as XD_LISTING_PTX" : "the CPU");
        return NULL;
    }
    const xd_tier_t *tier = resident                    ? request.chain->tiers.links[0].tier
                            : sparse                    ? &xd_sparse_llvm_tier
                            : listing == XD_LISTING_PTX ? &xd_cuda_tier
                                                        : &xd_llvm_tier;
    return xd_list_kernel(tier, &request, 1, listing);
}

char *xd_gemm_listing(const xd_gemm_desc_t *desc, xd_listing_t listing) {
    xd_request_t request = {.slot = NULL};
    return check_listing(listing) == XD_OK && read_request(desc, &request) == XD_OK
               ? make_listing(request, listing)
               : NULL;
}

char *xd_gemm_listing_packed(const xd_gemm_packed_t *packed, xd_listing_t listing) {
    if (!packed)
        xd_fail_null("packed");
    return packed && check_listing(listing) == XD_OK ? make_listing(request_of(packed), listing)
                                                     : NULL;
}
