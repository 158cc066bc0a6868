/* The one list of tiers, and the chains that the settings and the caller's providers make of it. */
#ifndef XD_LIB_API_CHAINS_H
#define XD_LIB_API_CHAINS_H

#include "registry/tier.h"

#include <xd/backend.h>

/* Reads where chains start and what is pinned. False if the pin names no tier of this release. */
bool xd_chains_set_up(xd_reason_t *reason);

/* The chain for a type, over these providers; NULL stands for those offered, if the settings ask
 * for them. The tiles of other operations have chains of their own. */
xd_status_t xd_chain_for(const xd_gemm_backend_t *backend, xd_data_t type, bool tiles,
                         xd_chain_t **chain);

/* The chain with the number 0, which plain dispatches look for first. */
extern __attribute__((visibility("hidden"))) xd_chain_t xd_own_chain;

#endif
