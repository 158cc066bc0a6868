/* Many products of one config. A batch gives the bits of a loop over xd_gemm_call, on the CPU and
 * under reproducible accuracy.
 *
 * The items' C blocks are identical or disjoint, and overlap no A or B. A negative `batchsize`
 * means its absolute value. All arguments are checked before any C is written, except for the
 * contents of arrays that lie on a device; see <xd/device.h>.
 *
 * The plain forms use several threads for a large batch. A _task form runs share `tid` of `ntasks`
 * on the calling thread; the shares may run at once or in any order. A C block belongs to one task,
 * by a pure function of its address and `ntasks`, and is updated in batch order without locks.
 * With XD_GEMM_FLAG_NOLOCK, which says that no C repeats, tasks take contiguous chunks instead.
 * Separate batches that run at once are not serialised. A _task form on host operands stays on the
 * CPU. */
#ifndef XD_BATCH_H
#define XD_BATCH_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Item i is a[i], b[i], c[i]. */
XD_API xd_status_t xd_gemm_batch(const void *a[], const void *b[], void *c[], int batchsize,
                                 const xd_gemm_config_t *config);
XD_API xd_status_t xd_gemm_batch_task(const void *a[], const void *b[], void *c[], int batchsize,
                                      const xd_gemm_config_t *config, int tid, int ntasks);

/* Item i lies at (index i - index_base) elements from each base. `index_stride` is the distance in
 * bytes from one index to the next: sizeof(int) for plain arrays. With `index_stride` 0, item i
 * lies at i * stride[0] elements, and `index_base` is ignored. */
XD_API xd_status_t xd_gemm_index(const void *a, const int stride_a[], const void *b,
                                 const int stride_b[], void *c, const int stride_c[],
                                 int index_stride, int index_base, int batchsize,
                                 const xd_gemm_config_t *config);
XD_API xd_status_t xd_gemm_index_task(const void *a, const int stride_a[], const void *b,
                                      const int stride_b[], void *c, const int stride_c[],
                                      int index_stride, int index_base, int batchsize,
                                      const xd_gemm_config_t *config, int tid, int ntasks);

/* Item i lies at i * stride elements from each base. A stride may be zero or negative. */
XD_API xd_status_t xd_gemm_strided(const void *a, int64_t stride_a, const void *b, int64_t stride_b,
                                   void *c, int64_t stride_c, int64_t batchsize,
                                   const xd_gemm_config_t *config);
XD_API xd_status_t xd_gemm_strided_task(const void *a, int64_t stride_a, const void *b,
                                        int64_t stride_b, void *c, int64_t stride_c,
                                        int64_t batchsize, const xd_gemm_config_t *config, int tid,
                                        int ntasks);

#ifdef __cplusplus
}
#endif
#endif
