/* Shapes that are derived from a caller's: the part that one launch takes, and the smaller shapes
 * that are probed and timed in its place. These are pure functions, and cannot fail. */
#ifndef XD_JIT_GPU_GEMM_SIZES_H
#define XD_JIT_GPU_GEMM_SIZES_H

#include "jit/gpu/device/device.h"

static inline double xd_shape_volume(const xd_gemm_shape_t *shape) {
    return (double)shape->m * shape->n * shape->k;
}

/* The elements that A, B and C span together, gaps between columns included. */
double xd_shape_elements(const xd_gemm_shape_t *shape);

/* The device shape of a config or a request, which is its shape as kernels see it: k is 0 if alpha
 * is, imaginary part included. If `dense`, the operands have no gaps between columns, as after
 * staging. */
xd_gemm_shape_t xd_config_device_shape(const xd_gemm_config_t *config, bool dense);
xd_gemm_shape_t xd_request_device_shape(const xd_request_t *request, bool dense);

/* The bytes of a config's bias; 0 if it has none. */
size_t xd_bias_bytes(const xd_gemm_config_t *config);

/* The largest part of a shape that the limits allow in one launch. */
xd_gemm_shape_t xd_piece_shape(xd_gemm_shape_t shape, const xd_variant_t *variant,
                               const xd_limits_t *limits);

/* The multiply-adds of this type that the limits allow in one launch. */
double xd_launch_work(xd_data_t type, const xd_limits_t *limits);

/* The shape at which a kernel is probed. If the shape is too large, its largest sizes are roughly
 * halved, in a way that keeps their remainders modulo every tile's size. */
xd_gemm_shape_t xd_probed_shape(xd_gemm_shape_t shape);
/* The shape at which a kernel is timed: likewise, with larger bounds. It may shrink only the sizes
 * that xd_probed_shape shrinks, because plan.c fixes the others at compile time. */
xd_gemm_shape_t xd_timed_shape(xd_gemm_shape_t shape);

/* The most elements, and the most multiply-adds, in one timed batch. */
enum { XD_TIMED_ELEMENTS = 1 << 23 };
#define XD_TIMED_VOLUME 0x1p31

#endif
