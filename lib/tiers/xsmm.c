/* The tier that calls LIBXSMM's kernels. */
#include "lib/tiers/provider.h"

enum { TRANS_A = 1, TRANS_B = 2, BETA_0 = 4 };

/* The kernel's state is its function, which LIBXSMM's own registry owns. */
typedef union {
    void *state;
    xd_gemm_xfn_t function;
} held_t;

static xd_status_t call(const xd_gemm_config_t *config, const void *a, const void *b, void *c) {
    xd_gemm_xfn_t function;
    memcpy((void *)&function, (const void *)&xd_config_slot(config)->built.state, sizeof function);
    function(&(xd_gemm_param_t){.a = {a}, .b = {b}, .c = {c}});
    return XD_OK;
}

static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    if (request->problem.gemm.product.alpha != XD_SCALAR_ONE ||
        request->problem.gemm.product.beta == XD_SCALAR_OTHER)
        return xd_decline(reason, "LIBXSMM takes only alpha = 1 with beta = 0 or 1");
    return xd_provider_accepts(request, reason);
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_gemm_backend_t *backend = request->chain->context;
    const xd_gemm_shape_t *s = &request->problem.gemm.shape;
    const int type = s->datatype == XD_DATATYPE_F32;
    const xd_xgemm_shape_t shape = {s->m,   s->n, s->k, s->lda, s->ldb,
                                    s->ldc, type, type, type,   type};
    const unsigned flags = (s->transa == 'N' ? 0U : TRANS_A) | (s->transb == 'N' ? 0U : TRANS_B) |
                           (request->problem.gemm.product.beta == XD_SCALAR_ZERO ? BETA_0 : 0U);
    const held_t held = {.function = backend->xgemm_dispatch(shape, flags, 0)};
    xd_set_gemm_entries(kernel, call, call);
    kernel->state = held.state;
    return held.function || xd_decline(reason, "LIBXSMM has no kernel for it");
}

const xd_tier_t xd_xsmm_tier = {.name = "libxsmm", .accept = accept, .build = build};
