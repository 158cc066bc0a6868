/* A batch whose items differ in size, as block-sparse codes produce them. The rules of
 * <xd/batch.h> hold: a stack gives the bits of a loop over its items, for any number of tasks. */
#ifndef XD_STACK_H
#define XD_STACK_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One product of dense blocks: each leading dimension is the number of rows stored. */
typedef struct xd_gemm_item_t {
    int m, n, k;
    int64_t a, b, c; /* where each block begins, in elements from its base; not negative */
} xd_gemm_item_t;

/* Runs `count` items. The descriptor gives the datatype, transposes, scalars and options of all of
 * them; its sizes and leading dimensions are ignored. On the host, each shape warms up in
 * `registry`.
 *
 * With a placement on a device, the rules of <xd/device.h> hold. The type is f64, f32, c64 or c32,
 * `count` is below 2^31, and all the blocks of an operand lie in one buffer. The call waits for any
 * kernel that it is the first to need and, if `items` lie on the device, for a copy of them. */
XD_API xd_status_t xd_gemm_stack(const void *a, const void *b, void *c,
                                 const xd_gemm_item_t items[], int64_t count,
                                 const xd_gemm_desc_t *desc, xd_registry_t *registry);
XD_API xd_status_t xd_gemm_stack_task(const void *a, const void *b, void *c,
                                      const xd_gemm_item_t items[], int64_t count,
                                      const xd_gemm_desc_t *desc, xd_registry_t *registry, int tid,
                                      int ntasks);

#ifdef __cplusplus
}
#endif
#endif
