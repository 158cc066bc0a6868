/* A fixed A or B, copied once into the layout that the kernels read fastest. */
#ifndef XD_PACKED_H
#define XD_PACKED_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque and local to the process. Any number of threads may call with one at once. */
typedef struct xd_gemm_packed_t xd_gemm_packed_t;

/* Pack an operand for products of this config. The result holds its own copies of the config and
 * the operand, and can be called as long as the config's registry lasts. NULL on error. */
XD_API xd_gemm_packed_t *xd_gemm_pack_a(const xd_gemm_config_t *config, const void *a);
XD_API xd_gemm_packed_t *xd_gemm_pack_b(const xd_gemm_config_t *config, const void *b);

/* On the CPU, gives the bits of xd_gemm_call. `other` is B if A was packed, and A if B was. */
XD_API xd_status_t xd_gemm_call_packed(const xd_gemm_packed_t *packed, const void *other, void *c);

/* Frees a packed operand, before or after its registry. NULL does nothing. */
XD_API void xd_gemm_release_packed(xd_gemm_packed_t *packed);

#ifdef __cplusplus
}
#endif
#endif
