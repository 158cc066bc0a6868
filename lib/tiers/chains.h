/* Chooses a call's chain of tiers, as the settings, a descriptor's options and the caller's
 * providers ask. Chains last as long as the process, and all registries share them. After
 * xd_chains_set_up, any thread may call these functions. One that returns an xd_status_t other than
 * XD_OK has set the last error. */
#ifndef XD_LIB_TIERS_CHAINS_H
#define XD_LIB_TIERS_CHAINS_H

#include "jit/gpu/device/device.h"

#include <xd/backend.h>

typedef enum {
    XD_FOR_GEMM,
    XD_FOR_STACK /* on the host */,
    XD_FOR_TILES /* of a SYRK or SYR2K */,
    XD_FOR_FFT
} xd_purpose_t;

/* What a call asks of its chain. All zero means a GEMM on the host with no options. No pointer to
 * `backend`, `fused` or `tier` is kept after xd_chain_for returns. */
typedef struct {
    const xd_gemm_backend_t *backend; /* the caller's providers; may be NULL */
    xd_accuracy_t accuracy;
    xd_placement_t placement;
    xd_purpose_t purpose;
    const xd_gemm_desc_t *fused; /* NULL unless it has an epilogue or an imaginary scalar */
    const char *tier;            /* the name of a GPU tier that the call requires, or NULL */
    xd_entry_fn *fallback;       /* for XD_FOR_FFT: the FFT on the CPU */
} xd_call_options_t;

static inline xd_call_options_t xd_options_of(const xd_gemm_desc_t *desc, xd_purpose_t purpose) {
    const bool fused = xd_epilogue_code(xd_epilogue_kind_of(desc));
    return (xd_call_options_t){NULL, desc->accuracy, desc->placement, purpose,
                               .fused = fused ? desc : NULL};
}

/* Reads XD_REQUIRE_TIER and XD_GEMM_BACKEND, and fills in xd_own_chains. Call it once, after the
 * ISA has been selected. False, with `reason`, if XD_REQUIRE_TIER names no tier. */
bool xd_chains_set_up(xd_reason_t *reason);

/* Finds or makes the chain for `options`. Without a `backend`, it uses the providers from
 * xd_gemm_backend_offer if the settings name a provider. Call it after xd_start, and without the
 * lock of worker.h. Fails if the options conflict with a pinned tier or with each other, or if
 * there is no room for another chain. */
xd_status_t xd_chain_for(xd_call_options_t options, xd_data_t type, xd_chain_t **chain);

/* Fails if `placement` is a device, and the pinned tier is not one of that device's. */
xd_status_t xd_check_device(xd_placement_t placement);

/* The device for a placement other than the host. It is never NULL, but may not be usable. */
xd_device_t *xd_device_for(xd_placement_t placement);

/* The chains that every process has, indexed by their `number`. The one for GEMMs on the host at a
 * given xd_accuracy_t has that accuracy as its index. */
extern __attribute__((visibility("hidden"))) xd_chain_t xd_own_chains[];

#endif
