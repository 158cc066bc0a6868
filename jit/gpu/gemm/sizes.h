/* The smaller shapes that stand for a shape: in one launch, and in a probe or a timing. */
#ifndef XD_JIT_GPU_GEMM_SIZES_H
#define XD_JIT_GPU_GEMM_SIZES_H

#include "jit/gpu/device/device.h"

static inline double xd_shape_volume(const xd_gemm_shape_t *shape) {
    return (double)shape->m * shape->n * shape->k;
}

/* The extents of A, B and C together. */
double xd_shape_elements(const xd_gemm_shape_t *shape);

/* As kernels see it: k is 0 if alpha is. If `dense`, as staging lays it out. */
xd_gemm_shape_t xd_device_shape(xd_gemm_shape_t shape, bool dense);

/* The largest piece of it that the limits allow in one launch. */
xd_gemm_shape_t xd_piece_shape(xd_gemm_shape_t shape, const xd_variant_t *variant,
                               const xd_limits_t *limits);

/* The multiply-adds that they allow. */
double xd_launch_work(xd_data_t type, const xd_limits_t *limits);

/* The shape itself if it is small enough. Otherwise its largest sizes are halved, and keep their
 * remainders at every tile's edge. What the first changes, the second may; and no more. */
xd_gemm_shape_t xd_probed_shape(xd_gemm_shape_t shape);
xd_gemm_shape_t xd_timed_shape(xd_gemm_shape_t shape);

/* The most that a timing multiplies at once, and the most elements that it takes. */
enum { XD_TIMED_ELEMENTS = 1 << 23 };
#define XD_TIMED_VOLUME 0x1p31

#endif
