/* A registry owns configs and the kernels generated for them. Any number of threads may share one.
 * Wherever a registry is asked for, NULL is the default one, which lasts as long as the process. */
#ifndef XD_REGISTRY_H
#define XD_REGISTRY_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xd_registry_t xd_registry_t;

/* Returns an empty registry, or NULL if memory is exhausted. */
XD_API xd_registry_t *xd_registry_create(void);

/* Returns once every shape that is hot now has settled, as for xd_gemm_promote, whether or not its
 * kernel would pay, and has the loop over batches if a batch has wanted it. For shapes that
 * xd_gemm_promote has promoted, it also times the candidate plans, and leaves each shape on its
 * fastest kernel, which may be the generic one. */
XD_API void xd_registry_wait(xd_registry_t *registry);

/* Frees a registry with its kernels, and invalidates its configs and their copies. No other thread
 * may be using any of them; promotions may be under way. NULL does nothing. */
XD_API void xd_gemm_release_registry(xd_registry_t *registry);

#ifdef __cplusplus
}
#endif
#endif
