#include "registry/chain.h"

#include "registry/base/settings.h"

void xd_chain_open(xd_chain_t *chain, int link) {
    xd_link_t *it = &chain->tiers.links[link];
    if (!it->tried)
        it->opened = !it->tier->open || it->tier->open(it->tier, chain, &it->failure);
    it->tried = true;
}

bool xd_request_passes_gate(const xd_request_t *request, xd_reason_t *reason) {
    const double gate = xd_settings()->jit_max, intensity = xd_problem_intensity(&request->problem);
    return request->chain->tiers.pinned || intensity < gate ||
           xd_decline(reason, "intensity %.1f is not below the gate XD_GEMM_JIT_MAX=%g", intensity,
                      gate);
}

xd_status_t xd_refuse_pin(const char *reason) {
    return xd_fail(XD_ERROR_UNAVAILABLE, "XD_REQUIRE_TIER=%s cannot be honoured: %s",
                   xd_settings()->tier, reason);
}

xd_status_t xd_refuse_required(const xd_chain_t *chain, const char *reason) {
    return *xd_settings()->tier
               ? xd_refuse_pin(reason)
               : xd_fail(XD_ERROR_UNAVAILABLE, "the tier %s cannot run the call: %s",
                         chain->tiers.named->name, reason);
}

void xd_unused_entry(void) {
}
