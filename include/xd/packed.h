/* A fixed A or B, copied once. A prepacked operand lies as the kernels read it fastest. A bound one
 * is the same, but its zeros may be skipped, and its pattern and values compiled into a kernel. */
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

/* The same, for an operand whose zeros are structural. They are skipped if its type is f64 or f32
 * and at least half of its elements are zero. An Inf or a NaN in the other operand then
 * reaches only those elements of C that it meets a nonzero for. Finite operands give the bits of
 * xd_gemm_call, but for the sign of a zero, and unless the thread flushes only subnormal inputs or
 * only results. With operands on the host, one whose zeros are skipped runs on the CPU.
 *
 * The config may be placed on the CUDA device, though not on Vulkan's. The operand to be bound may
 * then lie on the host or on that device, binding waits for its kernel, and calls follow
 * <xd/device.h>. Releasing it waits for the device.
 *
 * With beta = 0, C is written past the caches if a call's operands are larger than the cache, or if
 * the config has XD_GEMM_FLAG_STREAM. That changes only the speed; docs/operators.md says which
 * layouts allow it. */
XD_API xd_gemm_packed_t *xd_gemm_bind_a(const xd_gemm_config_t *config, const void *a);
XD_API xd_gemm_packed_t *xd_gemm_bind_b(const xd_gemm_config_t *config, const void *b);

/* 1 if the operand is bound and its zeros are skipped, which never changes. Else 0, also for NULL
 * and for a product that does not read the operand.
 */
XD_API int xd_gemm_skips_zeros(const xd_gemm_packed_t *packed);

/* Runs one product. `other` is B if A is fixed, and A if B is. On the CPU, a prepacked operand
 * gives the bits of xd_gemm_call. */
XD_API xd_status_t xd_gemm_call_packed(const xd_gemm_packed_t *packed, const void *other, void *c);

/* As xd_gemm_strided and xd_gemm_strided_task, by the rules of <xd/batch.h>, with the fixed operand
 * in every item. The flags are those that the config had when the operand was made. */
XD_API xd_status_t xd_gemm_strided_packed(const xd_gemm_packed_t *packed, const void *other,
                                          int64_t stride_other, void *c, int64_t stride_c,
                                          int64_t batchsize);
XD_API xd_status_t xd_gemm_strided_packed_task(const xd_gemm_packed_t *packed, const void *other,
                                               int64_t stride_other, void *c, int64_t stride_c,
                                               int64_t batchsize, int tid, int ntasks);

/* As xd_gemm_promote and xd_gemm_tier, for the kernel that runs this operand. */
XD_API xd_status_t xd_gemm_promote_packed(const xd_gemm_packed_t *packed);
XD_API const char *xd_gemm_tier_packed(const xd_gemm_packed_t *packed);

/* Frees a prepacked or bound operand, before or after its registry. NULL does nothing. */
XD_API void xd_gemm_release_packed(xd_gemm_packed_t *packed);

#ifdef __cplusplus
}
#endif
#endif
