/* The one list of tiers, and the chains that the settings, a descriptor's options and the caller's
 * providers make of it. */
#ifndef XD_LIB_TIERS_CHAINS_H
#define XD_LIB_TIERS_CHAINS_H

#include "jit/gpu/device/device.h"

#include <xd/backend.h>

typedef enum {
    XD_FOR_GEMM,
    XD_FOR_STACK,
    XD_FOR_TILES /* of an update */,
    XD_FOR_FFT
} xd_purpose_t;

/* What a chain is wanted for. Zero is a plain GEMM. */
typedef struct {
    const xd_gemm_backend_t *backend; /* NULL for those offered, if the settings ask for them */
    xd_accuracy_t accuracy;
    xd_placement_t placement;
    xd_purpose_t purpose;
    const xd_gemm_desc_t *fused; /* NULL unless it has steps */
    const char *tier;            /* of a device, if the call itself requires one */
    xd_entry_fn *fallback;       /* for XD_FOR_FFT: the FFT on the CPU */
} xd_call_options_t;

static inline xd_call_options_t xd_options_of(const xd_gemm_desc_t *desc, xd_purpose_t purpose) {
    const bool fused = xd_epilogue_code(xd_epilogue_kind_of(desc));
    return (xd_call_options_t){NULL, desc->accuracy, desc->placement, purpose,
                               .fused = fused ? desc : NULL};
}

/* Reads where chains start and what is pinned. False if the pin names no tier of this release. */
bool xd_chains_set_up(xd_reason_t *reason);

/* After xd_start. Fails if a pin or another option rules the wish out, or for lack of memory. */
xd_status_t xd_chain_for(xd_call_options_t options, xd_data_t type, xd_chain_t **chain);

/* Fails if the operands lie on another device than the one of a pinned tier. */
xd_status_t xd_check_device(xd_placement_t placement);

/* The device that a placement other than the host stands for. It may not be usable. */
xd_device_t *xd_device_for(xd_placement_t placement);

/* Those that every process has, by their numbers. The first are the host's, by accuracy. */
extern __attribute__((visibility("hidden"))) xd_chain_t xd_own_chains[];

#endif
