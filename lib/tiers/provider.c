#include "lib/tiers/provider.h"

#include <dlfcn.h>

bool xd_provides(const xd_gemm_backend_t *backend, const xd_tier_t *tier, xd_data_t type) {
    const bool f64 = type == XD_DATATYPE_F64;
    if (!xd_is_plain(type))
        return false;
    if (tier == &xd_mkl_tier)
        return f64 ? backend->jit_create_dgemm && backend->jit_get_dgemm
                   : backend->jit_create_sgemm && backend->jit_get_sgemm;
    if (tier == &xd_blas_tier)
        return f64 ? backend->dgemm_blas != NULL : backend->sgemm_blas != NULL;
    return backend->xgemm_dispatch != NULL;
}

bool xd_provider_accepts(const xd_request_t *request, xd_reason_t *reason) {
    if (!xd_shape_needs(&request->problem.gemm.shape, false, XD_OPERAND_A))
        return xd_decline(reason, "there is nothing to multiply");
    return xd_request_passes_gate(request, reason);
}

void (*xd_process_function(const char *name))(void) {
    void *address = dlsym(RTLD_DEFAULT, name);
    /* A function of the drop-in BLAS would only call xd again. */
    void *mark = dlsym(RTLD_DEFAULT, "xd_blas_mark");
    Dl_info home, drop_in;
    if (mark && dladdr(address, &home) && dladdr(mark, &drop_in) &&
        home.dli_fbase == drop_in.dli_fbase)
        return NULL;
    void (*function)(void);
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}
