/* Precision probes: a kernel is kept only if it matches the CPU on operands that xd generates. Call
 * these functions in a build scope. `chain` supplies the CPU kernel to compare with, which is its
 * fallback. A function that returns false has filled in lease->reason. */
#ifndef XD_JIT_GPU_SELECT_PROBE_H
#define XD_JIT_GPU_SELECT_PROBE_H

#include "jit/gpu/gemm/program.h"
#include "jit/gpu/run/sample.h"

/* Whether the device supports a variant, and the variant passes a probe at a fixed shape that
 * exposes subtle faults. The device remembers the verdict. */
bool xd_variant_works(const xd_variant_t *variant, xd_lease_t *lease, xd_chain_t *chain);

/* Builds a program for a shape from xd_request_device_shape, and probes it at that shape's
 * xd_probed_shape, to the chain's accuracy. The caller owns the program, which is empty on
 * failure. */
bool xd_build_probed(xd_program_t *program, const xd_variant_t *variant,
                     const xd_gemm_shape_t *shape, xd_lease_t *lease, xd_chain_t *chain);

/* Whether the device's copy of a sample's C, to which a kernel of `variant` has added sums of up to
 * `k` steps, matches the host's, to the accuracy of the sample's chain. */
bool xd_matches_sample(const xd_sample_t *sample, const xd_variant_t *variant, int k,
                       xd_lease_t *lease);

#endif
