/* The chains that are made when a call first needs them. They last as long as the process. Any
 * thread may call these functions. */
#ifndef XD_LIB_TIERS_CUSTOM_CHAINS_H
#define XD_LIB_TIERS_CUSTOM_CHAINS_H

#include "lib/tiers/links.h"

/* xd_own_chains has a chain for each accuracy on the host, then on CUDA, then on Vulkan. Two more
 * are for the tiles of SYRK and SYR2K, which stay on the CPU: XD_TILE_CHAIN for default and reduced
 * accuracy, and XD_REPRODUCIBLE_TILE_CHAIN for reproducible and full. The numbers of custom chains
 * follow theirs. */
enum {
    XD_ACCURACIES = XD_ACCURACY_FULL + 1,
    XD_TILE_CHAIN = 3 * XD_ACCURACIES,
    XD_REPRODUCIBLE_TILE_CHAIN = XD_TILE_CHAIN + XD_ACCURACY_REPRODUCIBLE,
    XD_OWN_CHAINS = XD_REPRODUCIBLE_TILE_CHAIN + 1,
};

/* What identifies a chain that is made on demand: for providers, for an epilogue, for a tier that
 * the call requires, or for FFTs. */
typedef struct {
    xd_gemm_backend_t backend;
    xd_data_t type;
    bool tiles;
    xd_epilogue_kind_t epilogue;
    xd_accuracy_t accuracy;
    int device;            /* on which its operands lie; 0 for the host */
    int required;          /* the device of `tier` */
    const xd_tier_t *tier; /* NULL unless the call requires one */
    xd_entry_fn *fft;      /* NULL for GEMMs; else the fallback of a chain of FFTs */
} xd_recipe_t;

/* Finds or makes the chain of a recipe. Call it without the lock of worker.h. On failure it sets
 * the last error. */
xd_status_t xd_custom_chain(const xd_recipe_t *recipe, xd_chain_t **chain);

/* Whether there is an epilogue, and the GPU tiers can fuse it. */
bool xd_suits_devices(xd_epilogue_kind_t epilogue);

#endif
