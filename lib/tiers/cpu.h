/* The two CPU tiers, which share the driver and give the same bits. */
#ifndef XD_LIB_TIERS_CPU_H
#define XD_LIB_TIERS_CPU_H

#include "lib/cpu/driver.h"

extern const xd_tier_t xd_generic_tier, xd_llvm_tier;

/* The generic kernel's entry points, for any config. */
xd_call_fn xd_generic_call;
xd_batch_fn xd_generic_batch;

/* A job for a config's large product, with the generated leaves of its slot, if it has any. */
xd_job_t xd_cpu_job(const xd_gemm_config_t *config, const xd_product_t *product, const void *a,
                    const void *b, void *c);

/* None, unless the kernel is the LLVM tier's for a product that goes through the driver. */
xd_block_kernels_t xd_llvm_leaves(const xd_kernel_t *kernel);

#endif
