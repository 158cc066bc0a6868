/* Precision probes: no kernel is kept that has not matched the CPU on xd's own data. */
#ifndef XD_JIT_GPU_SELECT_PROBE_H
#define XD_JIT_GPU_SELECT_PROBE_H

#include "jit/gpu/gemm/program.h"

/* Both with a lease, and under the lock of builds. `chain` lends its floor and its accuracy. */

/* Whether the device has what a variant needs, and passed with it at a shape that tells a sound
 * kernel from a subtly broken one. Tried once. */
bool xd_variant_works(const xd_variant_t *variant, xd_lease_t *lease, xd_chain_t *chain);

/* Builds a program for a shape from xd_device_shape, and probes it there. Leaves it empty on
 * failure. */
bool xd_build_probed(xd_program_t *program, const xd_variant_t *variant,
                     const xd_gemm_shape_t *shape, xd_lease_t *lease, xd_chain_t *chain);

#endif
