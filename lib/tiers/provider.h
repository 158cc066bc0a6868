/* Tiers over the callbacks of an xd_gemm_backend_t, which is their chain's context. */
#ifndef XD_LIB_TIERS_PROVIDER_H
#define XD_LIB_TIERS_PROVIDER_H

#include "jit/config.h"

#include <xd/backend.h>

extern const xd_tier_t xd_mkl_tier, xd_xsmm_tier, xd_blas_tier;

/* Whether the backend has the tier's callbacks for this type. */
bool xd_provides(const xd_gemm_backend_t *backend, const xd_tier_t *tier, xd_data_t type);

/* The BLAS tier's entry point, which needs no build and so can be a chain's floor. */
xd_call_fn xd_blas_call;

/* The `accept` of the two that generate code. */
bool xd_provider_accepts(const xd_request_t *request, xd_reason_t *reason);

/* NULL if the process has no function of this name. */
void (*xd_process_function(const char *name))(void);

#endif
