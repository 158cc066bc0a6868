/* The tiers that call a provider: another library, reached through the callbacks of the
 * xd_gemm_backend_t that is their chain's `context`. The chain owns that copy of the backend. Their
 * contract is that of registry/tier.h, and any thread may call the functions below. */
#ifndef XD_LIB_TIERS_PROVIDER_H
#define XD_LIB_TIERS_PROVIDER_H

#include "jit/config.h"

#include <xd/backend.h>

extern const xd_tier_t xd_mkl_tier, xd_xsmm_tier, xd_blas_tier;

/* Whether `backend`, which must not be NULL, has the tier's callbacks for this type. */
bool xd_provides(const xd_gemm_backend_t *backend, const xd_tier_t *tier, xd_data_t type);

/* The BLAS tier's entry point, which needs no build and so can be a chain's fallback. */
xd_call_fn xd_blas_call;

/* The `accept` of xd_mkl_tier, and the last part of that of xd_xsmm_tier. */
bool xd_provider_accepts(const xd_request_t *request, xd_reason_t *reason);

/* Looks a function up in the process. NULL if there is none of this name, or if the one found
 * belongs to xd's drop-in BLAS. */
void (*xd_process_function(const char *name))(void);

#endif
