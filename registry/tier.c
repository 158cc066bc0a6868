#include "registry/tier.h"

#include "registry/base/settings.h"

xd_request_t xd_request(xd_chain_t *chain, const xd_gemm_shape_t *shape) {
    const xd_dot_id_t dot = xd_is_plain(shape->datatype)
                                ? XD_DOT_NONE
                                : xd_dot_choose(chain->isa, shape->datatype, chain->accuracy);
    xd_request_t request = {xd_product_with(shape, chain->epilogue, dot), *shape, chain, NULL};
    if (chain->sequential)
        request.product.order = (xd_order_t){XD_KC, 1};
    return request;
}

void xd_chain_open(xd_chain_t *chain, int link) {
    xd_link_t *it = &chain->links[link];
    if (!it->tried)
        it->opened = !it->tier->open || it->tier->open(chain, &it->failure);
    it->tried = true;
}

bool xd_request_passes_gate(const xd_request_t *request, xd_reason_t *reason) {
    const double gate = xd_settings()->jit_max, intensity = xd_product_intensity(&request->product);
    return request->chain->pinned || intensity < gate ||
           xd_decline(reason, "intensity %.1f is not below the gate XD_GEMM_JIT_MAX=%g", intensity,
                      gate);
}
