/* The generic tier: the kernels that are compiled into libxd, and that run any GEMM on the host
 * without a build. Its entry points cannot fail, and any number of threads may call them. */
#ifndef XD_LIB_TIERS_CPU_GENERIC_H
#define XD_LIB_TIERS_CPU_GENERIC_H

#include "jit/config.h"
#include "lib/cpu/driver.h"

extern const xd_tier_t xd_generic_tier;

/* These functions give the driver any block kernels that the config's CPU kernel has among its
 * entry points. So a tier that builds only block kernels can use these as its own entry points. */
xd_call_fn xd_generic_call, xd_generic_serial;
xd_batch_fn xd_generic_batch;

/* What xd_generic_call gives to xd_drive, for a caller that wants to change it first. */
xd_drive_t xd_generic_drive(const xd_gemm_config_t *config, const xd_product_t *product,
                            const void *a, const void *b, void *c);

/* xd_generic_call as a chain's `sampling_kernel`. */
xd_call_fn xd_generic_sampling;

#endif
